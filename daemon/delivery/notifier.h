/*
 * Decides what to tell each receiver, by comparing the alerts that fire with what it has been told.
 * So an ended silence, a new receiver and an outbox that was full all catch up by the same rule,
 * and nothing is resolved that was never announced. It reads no clock and does no I/O.
 */
#pragma once

#include "api/view.h"
#include "daemon/delivery/message.h"
#include "daemon/delivery/outbox.h"

#define RULE_DELIVERY_FAILING "delivery-failing"

struct notifier;

/* Takes over the outboxes. */
struct notifier *notifier_new(struct outboxes *outboxes);
void notifier_free(struct notifier *notifier);

struct notifier_round {
    const GPtrArray *receivers; /* may be NULL */
    const struct alert_origin *origin;
    struct store_batch *batch;
    int64_t steady_us;
};

/* `is_first`: these alerts were there before we ever looked. */
void notifier_reconcile(struct notifier *notifier, const struct notifier_round *round,
                        const GPtrArray *alerts, bool is_first);

/* Sends a message as it is, to every receiver that takes its kind and has room. */
void notifier_announce(struct notifier *notifier, const struct notifier_round *round,
                       const struct message *message);

/* Appends a finding if a receiver has been failing for some time, or its outbox is full. */
void notifier_check(struct notifier *notifier, const GPtrArray *receivers, int64_t steady_us,
                    GPtrArray *findings);

struct outbox *notifier_outbox(struct notifier *notifier, const char *receiver);

/* An array of struct receiver_status, for the view. */
GArray *notifier_statuses(struct notifier *notifier, const GPtrArray *receivers);
