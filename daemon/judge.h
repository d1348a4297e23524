/*
 * Runs the rules on each sweep, and keeps what they need from one sweep to the next. It reads no
 * clock and does no I/O, so a week of sweeps can be judged in a test.
 */
#pragma once

#include "api/view.h"
#include "daemon/rounds.h"
#include "store/store.h"

#define RULE_STORAGE_FAILING "storage-failing"

struct judge;

/*
 * Carries on from what the store holds, and gives its last snapshot, if it has one, for the
 * sweeper. With no store it starts from nothing.
 */
struct judge *judge_new(struct store *store, const struct config *config, const struct moment *now,
                        struct snapshot **remembered, GError **error);
void judge_free(struct judge *judge); /* accepts NULL */

struct judge_case {
    const struct config *config;
    const struct snapshot *snapshot; /* NULL if the sweep failed */
    const char *blindness;           /* then, why */
    const char *storage_failure;     /* NULL while the database can be written */
    int64_t wall_us, steady_us;
    const struct round *round; /* of the tables, if one has ended since the last sweep */
};

/* Returns what is to be stored. */
struct store_batch *judge_sweep(struct judge *judge, const struct judge_case *sweep);

struct baseline_view *judge_baseline(struct judge *judge);

/* Gives the view new references to the snapshot, findings and alerts as they stand. */
void judge_fill_view(const struct judge *judge, struct view *view);

/* These three are borrowed. The last snapshot may be stale, and the fresh one is then NULL. */
struct desk *judge_desk(const struct judge *judge);
const struct snapshot *judge_last_snapshot(const struct judge *judge);
const struct snapshot *judge_fresh_snapshot(const struct judge *judge);
