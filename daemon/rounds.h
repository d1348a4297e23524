/*
 * Rounds of reading the forwarding and P_Key tables, fitted between the sweeps of one fabric. They
 * are rare while nothing happens, prompt after a change, and repeated while a fault is unconfirmed.
 * All calls are the sweeping thread's; the analysis runs on a thread of its own.
 */
#pragma once

#include "api/view.h"

/* What one round found. */
struct round {
    struct route_view view;
    struct table_changes changes; /* since the round before */
    int64_t began_us;             /* steady */
};

void round_free(struct round *round); /* accepts NULL */

struct rounds;

/* Borrows both. */
struct rounds *rounds_new(struct sweeper *sweeper, struct mad_transport *clock);
void rounds_free(struct rounds *rounds);

/* After each sweep that worked: reads tables, if that is due, until the watcher says to stop. */
void rounds_work(struct rounds *rounds, const struct snapshot *fabric, const struct config *config,
                 struct mad_watcher watcher);

/* After a sweep that failed: what was read around that time cannot be trusted. */
void rounds_abandon(struct rounds *rounds);

/* The round that has ended since the last call, or NULL. Only `wait` makes it block. */
struct round *rounds_take(struct rounds *rounds, bool wait);
