/*
 * The packed forms of counters in the database. These are stored formats: a change needs a
 * migration. Numbers are LEB128 varints, masks have a bit for each enum counter, and counts are in
 * hardware ticks. Decoders check every length, and mark the input failed instead of reading past
 * it.
 */
#pragma once

#include "model/reading.h"

#include <glib.h>

enum { CODEC_BLOCK_SWEEPS = 64 };

struct packed {
    const uint8_t *at, *end;
    bool failed;
};

/* One port in one sweep. */
struct deltas {
    uint64_t known; /* COUNTER_BITs */
    uint64_t value[COUNTER_COUNT];
};

/* The known mask, the mask of those that are not zero, and each of those. */
void codec_put_deltas(GByteArray *out, const struct deltas *deltas);
void codec_get_deltas(struct packed *in, struct deltas *deltas);

/*
 * What a restart needs: the masks of totals, wide and unsupported counters, each group's wall time,
 * then raw values and total minus raw, each as above. `wall_minus_steady_us` converts the times.
 */
void codec_put_reading(GByteArray *out, const struct reading *reading,
                       int64_t wall_minus_steady_us);
void codec_get_reading(struct packed *in, struct reading *reading, int64_t wall_minus_steady_us);

/*
 * One port through `count` sweeps, a column for each counter: the masks of counters ever known,
 * sometimes unknown and ever nonzero; for each that is sometimes unknown, the sweeps in which it is
 * known; then for each nonzero one, a ratio, a base, a width, and that many bits a known sweep.
 * A value is base + bits + reference * ratio / 2^24, where packets refer to data, multicast packets
 * to packets, and unicast packets to the difference of those two. An idle port takes six bytes.
 */
void codec_put_block(GByteArray *out, const struct deltas *sweeps, unsigned count);
void codec_get_block(struct packed *in, struct deltas *sweeps, unsigned count);
