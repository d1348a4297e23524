/* The health half of a check. */
#pragma once

#include "analysis/marks.h"
#include "analysis/selection.h"
#include "checks/health/counters.h"

struct health_case {
    const struct snapshot *fabric;
    unsigned reports; /* a mask of enum report */
    const struct thresholds *thresholds;
    const struct marks *marks; /* from which increases are measured; empty to judge totals */
    bool needs_counters;       /* if not, a source without any is only remarked on */
};

/*
 * Whether the subnet manager is doing its job. Advice on its set-up is left to `fabwatch sm`. The
 * findings are not yet folded, so that each can be given time to pass.
 */
void health_judge_subnet(const struct snapshot *fabric, GPtrArray *findings);

/* The counters and the links. */
void health_judge(const struct health_case *health, GPtrArray *findings);
