/* Writes counter deltas and last readings, within the caller's transaction. */
#pragma once

#include "model/snapshot.h"
#include "store/codec.h"
#include "store/database.h"

/* The layout that schema/001.sql describes. */
enum { SAMPLES_CHUNK_SERIES = 256, SAMPLES_SERIES_BITS = 24 };

static inline int64_t samples_block_id(int64_t block, uint32_t series)
{
    return block << SAMPLES_SERIES_BITS | series;
}

static inline int64_t samples_open_id(uint32_t chunk, unsigned position)
{
    return (int64_t)chunk * CODEC_BLOCK_SWEEPS + position;
}

struct packed samples_column_blob(sqlite3_stmt *row, int column);

struct samples;

/* Reads where writing left off. After a rollback, free it and load another. */
struct samples *samples_load(struct database *database);
void samples_free(struct samples *samples); /* accepts NULL */

/* `at_us` must be later than every sweep stored. */
void samples_write(struct samples *samples, const struct snapshot *snapshot, int64_t at_us);

/* Gives the snapshot's ports their last readings. */
void samples_recall(const struct samples *samples, struct snapshot *snapshot);

/* Returns false if no closed block is left. */
bool samples_drop_oldest_block(struct samples *samples);
