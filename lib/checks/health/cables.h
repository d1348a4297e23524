/* Cables by their record of errors: link-flapping, bit error rates, and the ranking of the worst.
 */
#pragma once

#include "checks/health/error_window.h"
#include "checks/health/rulebook.h"

#define RULE_LINK_FLAPPING "link-flapping"

#define CABLES_SHORT_WINDOW_US (5 * G_TIME_SPAN_MINUTE)
#define CABLES_LONG_WINDOW_US ERROR_WINDOW_US

void cables_check_flapping(const struct snapshot *fabric, const struct error_window *window,
                           const struct rulebook *book, GPtrArray *findings);

struct cable_record {
    uint32_t port; /* the end that receives more errors */
    /* Over the long window, at both ends. */
    uint64_t flaps, recoveries, errors;
    /*
     * Symbol errors, or else damaged packets, for each bit that the link could carry, in its worse
     * direction. Each is at least one wrong bit, so this is a floor. NAN if the rate is unknown.
     */
    double short_bit_error_rate, long_bit_error_rate;
};

/*
 * The cables with anything on their record, as an array of struct cable_record: by flaps, then
 * recoveries, then error rate. `watched_us` is how long the fabric has been watched.
 */
GArray *cables_rank(const struct snapshot *fabric, const struct error_window *window,
                    int64_t watched_us);
