#include "store/block.h"

#include <string.h>

void block_clear(struct block *block, unsigned rows)
{
    block->rows = rows;
    block->filled = 0;
    memset(block->known, 0, sizeof block->known);
}

uint64_t *block_column(struct block *block, unsigned column)
{
    if (!(block->filled & COLUMN_BIT(column)))
        memset(block->value[column], 0, sizeof block->value[column]);
    block->filled |= COLUMN_BIT(column);
    return block->value[column];
}

uint64_t block_known_rows(const struct block *block)
{
    uint64_t rows = 0;
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        rows |= block->known[column];
    return rows;
}

static void set_value(struct block *block, unsigned column, unsigned row, uint64_t value)
{
    block->known[column] |= UINT64_C(1) << row;
    if (value)
        block_column(block, column)[row] = value;
}

static bool hides_link_errors(const struct reading *reading)
{
    if (!memchr(reading->state, COUNTER_SATURATED, sizeof reading->state))
        return false;
    FOR_EACH_BIT (counter, reading_in_state(reading, COUNTER_SATURATED))
        if (counter_table[counter].kind == COUNTER_KIND_LINK_ERROR)
            return true;
    return false;
}

static void add_reading(struct block *block, unsigned row, const struct snapshot *snapshot,
                        uint32_t port)
{
    const struct reading *reading = &snapshot->readings[port];
    FOR_EACH_BIT (counter, reading->has_delta)
        set_value(block, counter, row, reading_delta(reading, counter));
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        if (reading->interval_us[group])
            set_value(block, COLUMN_TRAFFIC_MS + group, row,
                      (reading->interval_us[group] + 500) / 1000);
    uint64_t ticks_per_ms = rate_gbps(snapshot_link_rate(snapshot, port)) * 1e6 / 8 /
                            counter_table[COUNTER_TRANSMIT_DATA].scale;
    if (ticks_per_ms && block_knows(block, COLUMN_TRAFFIC_MS, row))
        set_value(block, COLUMN_CAPACITY, row,
                  ticks_per_ms * block_value(block, COLUMN_TRAFFIC_MS, row));
    if (hides_link_errors(reading))
        set_value(block, COLUMN_SATURATED, row, 1);
}

void block_from_readings(struct block *block, const struct snapshot *snapshot,
                         const uint32_t *ports, unsigned count)
{
    block_clear(block, count);
    for (unsigned row = 0; row < count; row++)
        if (ports[row] != NO_INDEX)
            add_reading(block, row, snapshot, ports[row]);
}

void block_from_rows(struct block *block, const struct block *blocks, unsigned count, unsigned row)
{
    block_clear(block, count);
    for (unsigned from = 0; from < count; from++) {
        for (unsigned column = 0; column < COLUMN_COUNT; column++)
            block->known[column] |= (blocks[from].known[column] >> row & 1) << from;
        FOR_EACH_BIT (column, blocks[from].filled)
            block_column(block, column)[from] = blocks[from].value[column][row];
    }
}
