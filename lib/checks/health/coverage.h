/* monitor-blind and counters-unreachable: what we should be able to read, and cannot. */
#pragma once

#include "model/finding.h"

#define RULE_COUNTERS_UNREACHABLE "counters-unreachable"
#define RULE_MONITOR_BLIND "monitor-blind"

/* The finding for a sweep that failed. */
void coverage_report_blind(const char *cause, GPtrArray *findings);

/* One finding a device, or a single one when so many are affected that they must share a cause. */
void coverage_check(const struct snapshot *fabric, GPtrArray *findings);

/* Whether this snapshot lacks the data to say that an earlier finding's fault is gone. */
bool coverage_hides(const struct snapshot *fabric, const struct finding *finding);
