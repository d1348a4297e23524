/*
 * Tells systemd that the daemon is ready, what it sees, and that it is making progress. The
 * watchdog is fed from the event loop, and only while the sweeps of every fabric keep ending, so it
 * starves if either hangs. Outside systemd nothing is sent.
 */
#pragma once

#include <event2/event.h>
#include <glib.h>

struct service;

/* Borrows the loop and the monitors. */
struct service *service_start(struct event_base *loop, const GPtrArray *monitors);
void service_stop(struct service *service);
