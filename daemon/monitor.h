/*
 * All that is done for one fabric. On the event loop it takes each sweep from the watch, has it
 * judged, publishes the result and hands it to the recorder and the courier. It also notices a
 * sweep that hangs. Fabrics share nothing but the loop and the server.
 */
#pragma once

#include "api/server.h"

#include <event2/event.h>

struct monitor_setup {
    struct event_base *loop;
    struct server *server;
    const char *database_path;
    bool demo;
    const char *demo_file; /* or NULL */
};

struct monitor;

struct monitor *monitor_start(const struct config *config, const struct monitor_setup *setup,
                              GError **error);

/* The server must have stopped. */
void monitor_stop(struct monitor *monitor);

/* Borrowed. For the loop's thread. */
const struct config *monitor_config(const struct monitor *monitor);

/*
 * Whether the next sweep is later than `grace_us`. A sweep that fails has ended, so a monitor that
 * is blind but still trying is not stuck. For the loop's thread.
 */
bool monitor_is_stuck(const struct monitor *monitor, int64_t grace_us);

/* Appends what it sees, in one line. */
void monitor_describe(struct monitor *monitor, GString *out);

/* NULL stands for a reload that was refused. */
void monitor_configure(struct monitor *monitor, const struct config *config);

/* From one of the server's threads. `action` is a struct action. */
bool monitor_apply(struct monitor *monitor, const void *action, struct change *change,
                   GError **error);
