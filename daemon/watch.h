/*
 * The thread that sweeps one fabric on a schedule. Sweeps never overlap: one that overruns delays
 * the next. It cannot be the event loop's job, because a umad descriptor under ibsim cannot be
 * polled with others, and because a window of MADs must be refilled within microseconds.
 */
#pragma once

#include "daemon/rounds.h"

struct sweep_report {
    struct snapshot *snapshot; /* NULL if it failed */
    char *failure;
    int64_t started_at_us; /* monotonic */
    struct sweep_stats stats;
    struct round *round; /* NULL unless one has ended since the last report */
};

void sweep_report_free(struct sweep_report *report);

struct watch;

/*
 * Takes over the transport. `notify` is called on the watch's thread whenever there is a report to
 * take. `remembered` may be NULL.
 */
struct watch *watch_start(struct mad_transport *transport, const struct config *config,
                          const struct snapshot *remembered, void (*notify)(void *data),
                          void *data);

/* Ends the sweep in progress and waits for the thread. Accepts NULL. */
void watch_stop(struct watch *watch);

/* Takes effect from the next sweep. */
void watch_configure(struct watch *watch, const struct config *config);

/* Before the next sweep, forgets the lost links of these ports, given as struct port_key. */
void watch_forget_links(struct watch *watch, const GArray *ports);

/* The oldest report not yet taken, or NULL. The caller frees it. */
struct sweep_report *watch_take_report(struct watch *watch);
