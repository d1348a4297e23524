/* All the subnet's rules that one snapshot can answer, and the verdict on the subnet manager. */
#pragma once

#include "model/finding.h"

#define RULE_SM_STALLED "sm-stalled"

/* One finding a port or link, as seen at this moment: see settling.h and fold.h. */
void subnet_check(const struct snapshot *fabric, GPtrArray *findings);

/*
 * Appends sm-stalled if a master answers, but has left work undone past the deadline: links that
 * the settled findings call inactive, or routes that end at dead ports.
 */
void subnet_check_stalled(const struct snapshot *fabric, bool routes_are_stale,
                          GPtrArray *findings);
