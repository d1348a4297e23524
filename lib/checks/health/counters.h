/* counter-threshold and counter-saturated. */
#pragma once

#include "checks/health/error_window.h"
#include "model/finding.h"

#define RULE_COUNTER_THRESHOLD "counter-threshold"
#define RULE_COUNTER_SATURATED "counter-saturated"

enum { THRESHOLD_OFF = -1, THRESHOLD_BY_RATE = -2 };

struct thresholds {
    int64_t window_us;
    /* An increase above this is a finding. THRESHOLD_BY_RATE is for symbol errors. */
    int64_t limits[COUNTER_COUNT];
    double symbol_errors_per_bit;
};

struct thresholds thresholds_default(void);

/* One finding a link, whichever of its ends and counters are over. */
void counters_check_thresholds(const struct snapshot *fabric, const struct error_window *window,
                               const struct thresholds *thresholds, GPtrArray *findings);

/* One finding for each port with an error counter that can count no further. */
void counters_check_saturated(const struct snapshot *fabric, GPtrArray *findings);
