/* Where counter history lies in the tables that schema/001.sql describes, and work on one row or
 * period. */
#pragma once

#include "store/database.h"
#include "store/policy.h"
#include "store/rollup.h"

/* A chunk is BLOCK_ROWS series with adjacent ids. */
enum { LAYOUT_SERIES_BITS = 24, LAYOUT_CHUNK_BITS = 18, LAYOUT_PERIOD_BITS = 36 };

/* The length of a resolution's periods; 1 for sweeps, as any time can bound those. */
extern const int64_t layout_period_us[RESOLUTION_COUNT];

/* A period runs from just after its start through to its end, as the deltas within it do. */
static inline int64_t layout_period_of(enum resolution resolution, int64_t at_us)
{
    return (at_us - 1) / layout_period_us[resolution];
}

static inline uint32_t layout_chunks_for(uint32_t series_count)
{
    return (series_count + BLOCK_ROWS - 1) / BLOCK_ROWS;
}

static inline int64_t layout_open_id(unsigned position, uint32_t chunk)
{
    return (int64_t)position << LAYOUT_CHUNK_BITS | chunk;
}

static inline int64_t layout_block_id(int64_t block, uint32_t series)
{
    return block << LAYOUT_SERIES_BITS | series;
}

/* The finest come last, because SQLite fills pages best at the end of a table. */
static inline int64_t layout_rollup_id(enum resolution resolution, int64_t period, uint32_t chunk)
{
    int64_t section = RESOLUTION_COUNT - 1 - resolution;
    return ((section << LAYOUT_PERIOD_BITS) + period) << LAYOUT_CHUNK_BITS | chunk;
}

/* The first period from this one on that has a roll-up; INT64_MAX if there is none. */
int64_t layout_next_period(struct database *database, enum resolution resolution, int64_t period);

/* Borrowed from the row. */
struct packed layout_column_blob(sqlite3_stmt *row, int column);

/* Each reads the wanted columns of one row. Where there is no row, nothing is known. */
void layout_read_open(struct database *database, int64_t id, uint64_t wanted, struct block *ports);
void layout_read_closed(struct database *database, int64_t id, uint64_t wanted,
                        struct block *sweeps);
void layout_read_rollup(struct database *database, int64_t id, uint64_t wanted,
                        struct rollup *rollup);

void layout_add_to_rollup(struct database *database, int64_t id, const struct rollup *more);
void layout_drop_periods(struct database *database, enum resolution resolution, int64_t first,
                         int64_t end);

/* Topology has a horizon too. */
enum { HORIZON_TOPOLOGY = RESOLUTION_COUNT };

/* The time after which nothing of a resolution has been dropped; 0 if nothing ever was. */
int64_t layout_horizon(struct database *database, unsigned kind);
void layout_raise_horizon(struct database *database, unsigned kind, int64_t at_us);
