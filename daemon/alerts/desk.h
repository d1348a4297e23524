/*
 * The on-call desk of one fabric: its alerts, the silences and marks that operators have set, and
 * who has been told what. It reads no clock and does no I/O after it is made.
 */
#pragma once

#include "daemon/alerts/tracker.h"
#include "daemon/delivery/notifier.h"

struct desk {
    struct tracker *tracker;
    struct notifier *notifier;
    /* Oldest first. Views share these two lists, so a change makes a new list. */
    GPtrArray *silences, *marks;
    GPtrArray *alerts; /* as of the last settling */
    struct alert_origin origin;
    int64_t steady_us; /* of the last sweep */
};

/* Reads the rest of what it knew within the caller's transaction. `database` may be NULL. */
struct desk *desk_new(struct database *database, const GPtrArray *alerts, int64_t steady_us);
void desk_free(struct desk *desk);

/* `is_first`: the fabric has never been swept before. */
void desk_observe(struct desk *desk, const struct config *config,
                  const struct observation *observation, bool is_first, struct store_batch *batch);

/* Each of these takes over what it is given, and tells the receivers whatever follows. */
void desk_add_silence(struct desk *desk, const struct config *config, struct silence *silence,
                      struct store_batch *batch);
void desk_set_mark(struct desk *desk, struct mark *mark, struct store_batch *batch);

/* `fabric` is NULL while it cannot be seen. Returns the silence as ended; borrowed. */
const struct silence *desk_end_silence(struct desk *desk, const struct config *config,
                                       unsigned index, const struct snapshot *fabric,
                                       struct store_batch *batch);

/* Returns false if there is no such mark. */
bool desk_delete_mark(struct desk *desk, const char *name, struct store_batch *batch);

/* Sends every receiver an alert that fires and then resolves. */
void desk_send_test(struct desk *desk, const struct config *config, struct store_batch *batch);

void desk_fill_view(const struct desk *desk, struct view *view);
