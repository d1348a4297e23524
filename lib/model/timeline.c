#include "model/timeline.h"

#include <glib.h>
#include <string.h>

static int64_t length_of(struct timeline_gap gap)
{
    return gap.to_us - gap.from_us;
}

static void add_gap(struct timeline *timeline, struct timeline_gap gap)
{
    struct timeline_gap *gaps = timeline->gaps;
    if (timeline->gap_count == TIMELINE_MAX_GAPS) {
        unsigned shortest = 0;
        for (unsigned i = 1; i < TIMELINE_MAX_GAPS; i++)
            if (length_of(gaps[i]) < length_of(gaps[shortest]))
                shortest = i;
        if (length_of(gap) < length_of(gaps[shortest]))
            return;
        timeline->gap_count--;
        memmove(gaps + shortest, gaps + shortest + 1,
                (timeline->gap_count - shortest) * sizeof gap);
    }
    gaps[timeline->gap_count++] = gap;
}

static void cut_gaps_after(struct timeline *timeline, int64_t end_us)
{
    while (timeline->gap_count && timeline->gaps[timeline->gap_count - 1].from_us >= end_us)
        timeline->gap_count--;
    if (timeline->gap_count) {
        struct timeline_gap *last = &timeline->gaps[timeline->gap_count - 1];
        last->to_us = MIN(last->to_us, end_us);
    }
}

void timeline_move(struct timeline *timeline, int64_t end_us, int64_t longest_step_us)
{
    if (end_us < timeline->end_us)
        cut_gaps_after(timeline, end_us);
    else if (timeline->end_us && end_us - timeline->end_us > longest_step_us)
        add_gap(timeline, (struct timeline_gap){timeline->end_us + longest_step_us, end_us});
    timeline->end_us = end_us;
}

int64_t timeline_ago(const struct timeline *timeline, int64_t age_us)
{
    int64_t at_us = timeline->end_us - age_us;
    for (unsigned i = timeline->gap_count; i-- && at_us < timeline->gaps[i].to_us;)
        at_us -= length_of(timeline->gaps[i]);
    return at_us;
}
