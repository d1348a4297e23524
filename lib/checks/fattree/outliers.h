/* Findings about a whole switch that is unlike its fellows, where no one cable is to blame. */
#pragma once

#include "checks/fattree/layout.h"
#include "checks/fattree/pattern.h"

/*
 * Returns the lowers of a group without those that seem to have fewer uplinks on purpose, such as
 * a management switch. Each of those gets a finding of severity info.
 */
GArray *outliers_set_apart(const struct tier *tier, const GArray *lowers, const int *uplinks,
                           const double *load, GPtrArray *findings);

/* Uppers that most lowers lack links to, and groups that have no pattern. */
void outliers_judge_uppers(const struct pattern *pattern, GPtrArray *findings);

/* A switch with no link left to the rank above. */
void outliers_judge_cut_off(const struct layout *layout, uint32_t vertex, GPtrArray *findings);
