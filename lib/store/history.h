/* Reads counter history back, within the caller's transaction. */
#pragma once

#include "store/layout.h"

/* The sweeps after `from_us`, through to `to_us`: what the counters rose by between the two. */
struct time_range {
    int64_t from_us, to_us;
};

/* Which rows together hold a range: roll-ups for its middle, and finer ones towards its ends. */
struct history_plan {
    /* As asked, but cut to what is kept, and widened where only whole periods are left. */
    struct time_range range;
    enum resolution finest; /* that is kept for all of the range */
    GArray *pieces;         /* private */
};

/* Uses nothing coarser than `coarsest`, or than the finest if that is coarser. */
void history_plan(struct history_plan *plan, struct database *database, struct time_range range,
                  enum resolution coarsest);
void history_plan_clear(struct history_plan *plan);

typedef struct history_plan HistoryPlan;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HistoryPlan, history_plan_clear)

/* Adds up the wanted columns for one chunk of series. */
void history_read_chunk(struct database *database, const struct history_plan *plan, uint32_t chunk,
                        uint64_t wanted_columns, struct rollup *totals);

/* One counter of one port, in a sweep or a period. */
struct history_point {
    int64_t at_us;    /* of the sweep, or of the period's end */
    bool follows_gap; /* sweeps are missing before this one */
    bool known;
    uint64_t increase, span_ms;
    uint64_t peak; /* as rollup_peak() codes it */
};

typedef void history_visitor(void *context, const struct history_point *point);

/* Visits the plan's sweeps and periods in order, whether or not they read the port. */
void history_read_counter(struct database *database, const struct history_plan *plan,
                          uint32_t series, enum counter counter, history_visitor *visit,
                          void *context);
