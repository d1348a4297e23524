/* Cabling plans in a check. */
#pragma once

#include "model/finding.h"

/*
 * The files that names stand for, with each %P replaced by the port. Those that are absent are left
 * out unless they are `required`. The caller frees the list.
 */
char **plans_find(char *const *names, const char *port, bool required);

/*
 * Appends the changes from a plan or a baseline, but not those that `faults` tell of too: as a
 * plan's finding, or as a slow link. `findings` may be `faults`.
 */
void plans_add_other_changes(GPtrArray *findings, const GPtrArray *faults,
                             const GPtrArray *changes);
