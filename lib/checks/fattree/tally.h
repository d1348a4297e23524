/* Finds the most common of some counts of ports. */
#pragma once

#include "model/port.h"

struct tally {
    uint32_t times[NODE_MAX_PORTS + 1];
    unsigned mode; /* the most common count so far; the larger on a tie */
};

static inline void tally_add(struct tally *tally, unsigned count, uint32_t times)
{
    uint32_t now = tally->times[count] += times, best = tally->times[tally->mode];
    if (times && (now > best || (now == best && count > tally->mode)))
        tally->mode = count;
}

/* Half of the usual or less, and short by more than one: a design, perhaps, and not a fault. */
static inline bool tally_is_far_below(const struct tally *tally, unsigned count)
{
    return 2 * count <= tally->mode && count + 1 < tally->mode;
}
