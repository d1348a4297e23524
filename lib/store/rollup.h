/* What up to 64 ports did over many sweeps: each column's sum, and its peak rate in one sweep. */
#pragma once

#include "store/codec.h"

struct rollup {
    struct block sums;  /* they stop at 2^64 - 1 */
    struct block peaks; /* as rollup_peak() codes them; known where the sums are */
};

/* A rate, as the top of a float: it keeps 13 significant bits, and orders as a number does. */
uint64_t rollup_peak(uint64_t ticks, uint64_t span_ms);
double rollup_peak_per_second(uint64_t peak);

void rollup_clear(struct rollup *rollup);

/* One sweep of the same ports. */
void rollup_add_sweep(struct rollup *rollup, const struct block *ports);

/* Some sweeps of one of its ports: those with a bit in `sweep_rows`. */
void rollup_add_port(struct rollup *rollup, unsigned row, const struct block *sweeps,
                     uint64_t sweep_rows);

void rollup_add(struct rollup *rollup, const struct rollup *other);

/* Packed, it is the two blocks. */
void rollup_pack(GByteArray *out, const struct rollup *rollup);
void rollup_unpack(struct packed *in, struct rollup *rollup, uint64_t wanted_columns);
