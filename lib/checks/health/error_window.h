/* How much each error counter has risen lately. Ports without errors take no room. */
#pragma once

#include "model/snapshot.h"

struct error_increase {
    struct port_key port;
    enum counter counter;
    uint64_t amount;
};

/*
 * The errors that are news in this sweep, as an array of struct error_increase. It leaves out what
 * a link logs in going down or coming up, and takes only the window's share of a delta that spans
 * more. `before` may be NULL. `also` has the COUNTER_BITs of other counters to treat as errors.
 */
GArray *error_increases(const struct snapshot *before, const struct snapshot *now,
                        int64_t window_us, uint64_t also);

struct error_window;

struct error_window *error_window_new(void);
void error_window_free(struct error_window *window);

/* Times are on a steady clock, and must not go back. */
void error_window_add(struct error_window *window, const struct error_increase *increase,
                      int64_t at_us, int64_t window_us);
void error_window_expire(struct error_window *window, int64_t now_us, int64_t window_us);

/* Returns false, leaving `sums` alone, if the port has had no errors. */
bool error_window_sum(const struct error_window *window, struct port_key port,
                      uint64_t sums[COUNTER_COUNT]);
