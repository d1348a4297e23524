/*
 * Sends each receiver its outbox, in order and one body at a time, with libcurl on the event loop.
 * A body leaves the outbox only when it has been accepted, so it arrives at least once. A receiver
 * that hangs or fails holds up nothing but its own queue.
 */
#pragma once

#include "daemon/delivery/notifier.h"

#include <event2/event.h>

struct courier_client {
    GMutex *lock; /* taken around all of the courier's work; it guards the notifier */
    struct notifier *notifier;
    const struct alert_origin *origin;
    /* Both are called with the lock held. `progressed` takes over a batch to store, or NULL. */
    bool (*is_well)(void *data);
    void (*progressed)(void *data, struct store_batch *batch);
    void *data;
};

struct courier;

struct courier *courier_new(struct event_base *loop, const struct courier_client *client);
void courier_free(struct courier *courier); /* accepts NULL */

/* On the loop's thread, with the lock held. Transfers under way start again. */
void courier_configure(struct courier *courier, const struct config *config);

/* From any thread: an outbox may have something new. */
void courier_wake(struct courier *courier);
