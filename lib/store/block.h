/*
 * Counter deltas as a table of up to 64 rows: either 64 ports at one time, or one port through up
 * to 64 sweeps. Counts are in hardware ticks.
 */
#pragma once

#include "model/snapshot.h"

enum { BLOCK_ROWS = 64 };

/* The columns are the counters, and then these. The database holds the numbers. */
enum {
    COLUMN_TRAFFIC_MS = COUNTER_COUNT, /* the time that each group's deltas span */
    COLUMN_HEALTH_MS,
    COLUMN_CAPACITY,  /* the data ticks that the link could have carried in the traffic's span */
    COLUMN_SATURATED, /* 1 if a counter of link errors could count no further */
    COLUMN_COUNT
};

#define COLUMN_BIT(column) (UINT64_C(1) << (column))
#define ALL_COLUMNS (COLUMN_BIT(COLUMN_COUNT) - 1)

/* Runs its body with `index` at each bit that is set in `mask`, lowest first. */
#define FOR_EACH_BIT(index, mask)                                                                  \
    for (uint64_t index##_left = (mask), index;                                                    \
         index##_left && ((index) = __builtin_ctzll(index##_left), true);                          \
         index##_left &= index##_left - 1)

struct block {
    unsigned rows;
    uint64_t filled;              /* the columns whose values may be read; the rest are all zero */
    uint64_t known[COLUMN_COUNT]; /* a bit for each row. A value that is not known is zero. */
    uint64_t value[COLUMN_COUNT][BLOCK_ROWS];
};

/* Leaves every value unknown. */
void block_clear(struct block *block, unsigned rows);

/* A column's values, for writing. */
uint64_t *block_column(struct block *block, unsigned column);

static inline uint64_t block_value(const struct block *block, unsigned column, unsigned row)
{
    return block->filled & COLUMN_BIT(column) ? block->value[column][row] : 0;
}

static inline bool block_knows(const struct block *block, unsigned column, unsigned row)
{
    return block->known[column] >> row & 1;
}

/* The rows in which anything is known. */
uint64_t block_known_rows(const struct block *block);

/* The column that holds the time which this one spans. */
static inline unsigned block_span_column(unsigned column)
{
    return column < COUNTER_COUNT ? COLUMN_TRAFFIC_MS + reading_group(column) : COLUMN_TRAFFIC_MS;
}

/* The last sweep of these ports, a row each. A port may be NO_INDEX. */
void block_from_readings(struct block *block, const struct snapshot *snapshot,
                         const uint32_t *ports, unsigned count);

/* One row of each of `count` blocks, as the rows of another. */
void block_from_rows(struct block *block, const struct block *blocks, unsigned count, unsigned row);
