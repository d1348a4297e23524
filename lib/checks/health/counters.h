/* counter-threshold and counter-saturated. */
#pragma once

#include "checks/health/error_window.h"
#include "checks/health/rulebook.h"

#define RULE_COUNTER_THRESHOLD "counter-threshold"
#define RULE_COUNTER_SATURATED "counter-saturated"

enum { THRESHOLD_OFF = -1, THRESHOLD_BY_RATE = -2 };

struct thresholds {
    int64_t window_us;
    /* An increase above this is a finding. THRESHOLD_BY_RATE is for symbol errors. */
    int64_t limits[COUNTER_COUNT];
    double symbol_errors_per_bit;
    uint64_t insisted; /* COUNTER_BITs: a warning, even if the counter does not point at its link */
    /* Omni-Path's gauges, which are judged as they stand. */
    int64_t min_link_quality, max_lanes_down;

    const struct rulebook *book; /* may be NULL */
};

struct thresholds thresholds_default(void);

/* The limits that Omni-Path's own tools ship with. */
struct thresholds thresholds_omni_path(void);

/* Whether they would catch anything on this kind of fabric. */
bool thresholds_apply_to(const struct thresholds *thresholds, enum fabric_kind kind);

/* One finding a link, whichever of its ends and counters are over. */
void counters_check_thresholds(const struct snapshot *fabric, const struct error_window *window,
                               const struct thresholds *thresholds, GPtrArray *findings);

/* The same for increases over another period, which is worded as "since the last check". */
void counters_check_increases(const struct snapshot *fabric, const struct error_window *increases,
                              const struct thresholds *thresholds, const char *period,
                              GPtrArray *findings);

/* One finding for each port with an error counter that can count no further. */
void counters_check_saturated(const struct snapshot *fabric, GPtrArray *findings);
