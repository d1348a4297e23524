/*
 * Stored times only go forward, so a clock that ran ahead would make all later sweeps late. When it
 * is seen to step back, and the sweeps that it stamped follow a gap as long as the step, they are
 * moved into that gap: by whole five minutes, so that blocks and their sums stay as they are.
 */
#pragma once

#include "model/snapshot.h"
#include "store/database.h"

/* How the wall clock has stood to the steady one in this run. All zeros before the first sweep. */
struct clock_setting {
    int64_t wall_minus_steady_us;
    int64_t since_us; /* when the first sweep at this setting was taken */
};

struct clock_setting refile_setting_after(struct clock_setting last, const struct snapshot *sweep);

/* Before the sweep is stored. Returns whether anything was moved. */
bool refile_if_put_right(struct database *database, struct clock_setting last,
                         const struct snapshot *sweep, int64_t interval_us);
