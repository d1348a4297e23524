/* Checks each sweep against the configured cabling plans, afresh only when something has changed.
 */
#pragma once

#include "checks/plan/audit.h"
#include "config/config.h"

/* Starts as zeros. */
struct plan_judge {
    struct audit *audit;   /* NULL without a plan, or while we cannot see */
    struct config *config; /* with which it was made */
};

/* `before` is the snapshot of the last call. `now` is NULL if the sweep failed. */
void plan_judge_sweep(struct plan_judge *judge, const struct config *config,
                      const struct snapshot *before, const struct snapshot *now,
                      GPtrArray *findings);

void plan_judge_clear(struct plan_judge *judge);
