/*
 * The wall time through which a fabric was watched. Ages that decide what is dropped are measured
 * along it, since a clock that jumps ahead cannot be told from a long time switched off.
 */
#pragma once

#include <stdint.h>

/* Past this many, the shortest counts as watched. */
enum { TIMELINE_MAX_GAPS = 16 };

/* All zeros is one on which nothing was watched. It may be copied by assignment. */
struct timeline {
    int64_t end_us;
    unsigned gap_count;
    struct timeline_gap {
        int64_t from_us, to_us;
    } gaps[TIMELINE_MAX_GAPS]; /* oldest first */
};

/* Moves its end, even backwards. A step ahead counts for at most `longest_step_us`. */
void timeline_move(struct timeline *timeline, int64_t end_us, int64_t longest_step_us);

/* The wall time since which this much has been watched. */
int64_t timeline_ago(const struct timeline *timeline, int64_t age_us);
