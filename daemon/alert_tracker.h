/*
 * Turns findings into alerts. A finding above info fires; an alert resolves once its fault has been
 * seen to be gone for a quiet period. What cannot be seen neither fires nor resolves.
 */
#pragma once

#include "store/store.h"

enum { ALERT_TRACKER_MAX_RESOLVED = 1000 };

struct alert_tracker;

/* Carries on from an earlier run's alerts, whose quiet periods start again at `steady_us`. */
struct alert_tracker *alert_tracker_new(const GPtrArray *alerts, int64_t steady_us);
void alert_tracker_free(struct alert_tracker *tracker);

struct alert_observation {
    const GPtrArray *findings;
    const struct snapshot *snapshot; /* NULL while we are blind */
    int64_t steady_us;
    int64_t resolve_after_us;
};

/* Adds the alerts that changed, and an event for each that fired or resolved, to the batch. */
void alert_tracker_observe(struct alert_tracker *tracker,
                           const struct alert_observation *observation, struct store_batch *batch);

/* A new list, newest first. */
GPtrArray *alert_tracker_list(const struct alert_tracker *tracker);
