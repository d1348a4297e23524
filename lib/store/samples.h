/* Writes counter deltas, their roll-ups and last readings, within the caller's transaction. */
#pragma once

#include "model/snapshot.h"
#include "store/database.h"

struct samples;

/* Reads where writing left off. After a rollback, free it and load another. */
struct samples *samples_load(struct database *database);
void samples_free(struct samples *samples); /* accepts NULL */

/* `at_us` must be later than every sweep stored. The interval is the policy's. */
void samples_write(struct samples *samples, const struct snapshot *snapshot, int64_t at_us,
                   int64_t interval_us);

/* A running daemon's sweeps that lie further apart than this have a gap between them. */
int64_t samples_longest_step_us(int64_t interval_us);

/* Gives the snapshot's ports their last readings. */
void samples_recall(const struct samples *samples, struct snapshot *snapshot);
