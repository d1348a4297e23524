/*
 * The life cycle of alerts. A cause fires once it has lasted long enough to be believed, and its
 * alert resolves once it has been seen to be gone for a quiet period. What cannot be seen neither
 * fires nor resolves.
 */
#pragma once

#include "checks/health/rulebook.h"
#include "store/store.h"

enum { TRACKER_MAX_RESOLVED = 1000 };

struct tracker;

/* Carries on from an earlier run's alerts, whose quiet periods start again at `steady_us`. */
struct tracker *tracker_new(const GPtrArray *alerts, int64_t steady_us);
void tracker_free(struct tracker *tracker);

struct observation {
    const GPtrArray *findings;
    const struct rulebook *book; /* its fabric is NULL while we are blind */
    int64_t steady_us;
    int64_t resolve_after_us, reboot_grace_us, converge_time_us;
    int64_t changed_at_us; /* when the topology was last seen to change, on the steady clock */
};

/* Adds the alerts that changed, and an event for each that fired or resolved, to the batch. */
void tracker_observe(struct tracker *tracker, const struct observation *observation,
                     struct store_batch *batch);

/* A new list, newest first, in which each alert shows the silences that cover it. */
GPtrArray *tracker_list(const struct tracker *tracker, const GPtrArray *silences);

/* Borrowed; NULL if there is none. */
const struct alert *tracker_find(const struct tracker *tracker, const char *id);
