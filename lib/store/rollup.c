#include "store/rollup.h"

#include <string.h>

enum { DROPPED_BITS = 11 };

/* The others are not counts, and have no rate. */
#define PEAKED_COLUMNS ((COUNTER_BIT(COUNTER_COUNT) - 1) | COLUMN_BIT(COLUMN_CAPACITY))

uint64_t rollup_peak(uint64_t ticks, uint64_t span_ms)
{
    float rate = span_ms ? (float)ticks * 1000 / (float)span_ms : 0;
    uint32_t bits;
    memcpy(&bits, &rate, sizeof bits);
    return (bits + (1U << DROPPED_BITS) / 2) >> DROPPED_BITS;
}

double rollup_peak_per_second(uint64_t peak)
{
    uint32_t bits = peak << DROPPED_BITS;
    float rate;
    memcpy(&rate, &bits, sizeof rate);
    return rate;
}

void rollup_clear(struct rollup *rollup)
{
    block_clear(&rollup->sums, BLOCK_ROWS);
    block_clear(&rollup->peaks, BLOCK_ROWS);
}

static void add_known(struct rollup *rollup, unsigned column, uint64_t rows)
{
    rollup->peaks.known[column] = rollup->sums.known[column] |= rows;
}

static void add_sums(struct rollup *rollup, const struct block *ports)
{
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        add_known(rollup, column, ports->known[column]);
    FOR_EACH_BIT (column, ports->filled) {
        uint64_t *sums = block_column(&rollup->sums, column);
        for (unsigned row = 0; row < BLOCK_ROWS; row++)
            sums[row] = counter_sum(sums[row], ports->value[column][row]);
    }
}

void rollup_add_sweep(struct rollup *rollup, const struct block *ports)
{
    add_sums(rollup, ports);
    FOR_EACH_BIT (column, ports->filled & PEAKED_COLUMNS) {
        uint64_t *peaks = block_column(&rollup->peaks, column);
        unsigned span = block_span_column(column);
        FOR_EACH_BIT (row, ports->known[column]) {
            uint64_t peak = rollup_peak(ports->value[column][row], block_value(ports, span, row));
            peaks[row] = MAX(peaks[row], peak);
        }
    }
}

void rollup_add_port(struct rollup *rollup, unsigned row, const struct block *sweeps,
                     uint64_t sweep_rows)
{
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        add_known(rollup, column, (uint64_t)((sweeps->known[column] & sweep_rows) != 0) << row);
    FOR_EACH_BIT (column, sweeps->filled) {
        uint64_t sum = block_value(&rollup->sums, column, row);
        FOR_EACH_BIT (sweep, sweep_rows)
            sum = counter_sum(sum, sweeps->value[column][sweep]);
        block_column(&rollup->sums, column)[row] = sum;
    }
    FOR_EACH_BIT (column, sweeps->filled & PEAKED_COLUMNS) {
        uint64_t highest = block_value(&rollup->peaks, column, row);
        unsigned span = block_span_column(column);
        FOR_EACH_BIT (sweep, sweep_rows) {
            uint64_t peak =
                rollup_peak(sweeps->value[column][sweep], block_value(sweeps, span, sweep));
            highest = MAX(highest, peak);
        }
        block_column(&rollup->peaks, column)[row] = highest;
    }
}

void rollup_add(struct rollup *rollup, const struct rollup *other)
{
    add_sums(rollup, &other->sums);
    FOR_EACH_BIT (column, other->peaks.filled) {
        uint64_t *peaks = block_column(&rollup->peaks, column);
        for (unsigned row = 0; row < BLOCK_ROWS; row++)
            peaks[row] = MAX(peaks[row], other->peaks.value[column][row]);
    }
}

void rollup_pack(GByteArray *out, const struct rollup *rollup)
{
    codec_put_block(out, &rollup->sums);
    codec_put_block(out, &rollup->peaks);
}

void rollup_unpack(struct packed *in, struct rollup *rollup, uint64_t wanted_columns)
{
    codec_get_block(in, &rollup->sums, wanted_columns);
    codec_get_block(in, &rollup->peaks, wanted_columns);
}
