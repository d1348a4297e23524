/*
 * How much each error counter has risen lately. Ports without errors take no room, and older
 * increases are kept more coarsely. Times are on a steady clock, and must not go back.
 */
#pragma once

#include "model/snapshot.h"

/* The longest span that can be asked about. */
#define ERROR_WINDOW_US G_TIME_SPAN_DAY

struct error_increase {
    struct port_key port;
    enum counter counter;
    uint64_t amount;
};

struct error_window;

struct error_window *error_window_new(void);
void error_window_free(struct error_window *window);

/* `span_us` is the time over which it built up, if that was more than one sweep; else 0. */
void error_window_add(struct error_window *window, const struct error_increase *increase,
                      int64_t at_us, int64_t span_us);

/* Moves the present, from which spans are counted back. It is 0 at first. */
void error_window_advance(struct error_window *window, int64_t now_us);

bool error_window_has(const struct error_window *window, struct port_key port);
uint64_t error_window_sum(const struct error_window *window, struct port_key port,
                          enum counter counter, int64_t span_us);
