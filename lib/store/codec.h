/*
 * The packed forms of counters in the database. These are stored formats: a change needs a
 * migration. Numbers are LEB128 varints, and counts are in hardware ticks. Decoders check every
 * length, and mark the input failed instead of reading past it.
 */
#pragma once

#include "store/block.h"

struct packed {
    const uint8_t *at, *end;
    bool failed;
};

/*
 * What a restart needs: the masks of totals, wide and unsupported counters, each group's wall time,
 * then raw values and total minus raw, each as a mask of those that are not zero and each of those.
 * `wall_minus_steady_us` converts the times.
 */
void codec_put_reading(GByteArray *out, const struct reading *reading,
                       int64_t wall_minus_steady_us);
void codec_get_reading(struct packed *in, struct reading *reading, int64_t wall_minus_steady_us);

/*
 * The number of rows; the masks of columns ever known, sometimes unknown and ever nonzero; for each
 * that is sometimes unknown, the rows in which it is known; then for each nonzero one, a ratio, a
 * base, a width, and that many bits a known row. A value is base + bits + reference * ratio / 2^24,
 * where packets refer to data, multicast packets to packets, unicast packets to the difference of
 * those two, and the other span and the capacity to the traffic's span. A counter that stood still
 * takes no room.
 */
void codec_put_block(GByteArray *out, const struct block *block);

/* Only the values of the `wanted` columns are sure to be there. After a failure none is known. */
void codec_get_block(struct packed *in, struct block *block, uint64_t wanted);
