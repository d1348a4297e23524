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

void health_judge(const struct health_case *health, GPtrArray *findings);
