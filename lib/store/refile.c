#include "store/refile.h"

#include "store/layout.h"
#include "store/samples.h"

#include <inttypes.h>

/* It bounds the roll-ups that one transaction rewrites, and the harm if the clock is wrong now. */
static const int64_t LONGEST_STRETCH_US = G_TIME_SPAN_DAY;

static const int64_t LEAST_STEP_US = G_TIME_SPAN_MINUTE;

/* Each moves the times after ?1 back by ?2. */
static const char *const MOVES[] = {
    "UPDATE fabric SET swept_at = swept_at - ?2 WHERE swept_at > ?1",
    "UPDATE sweep SET at = at - ?2 WHERE at > ?1",
    "UPDATE node SET since = since - ?2 WHERE since > ?1",
    "UPDATE node SET until = until - ?2 WHERE until > ?1",
    "UPDATE port SET since = since - ?2 WHERE since > ?1",
    "UPDATE port SET until = until - ?2 WHERE until > ?1",
    "UPDATE replacement SET at = at - ?2 WHERE at > ?1",
    "UPDATE horizon SET kept_after = kept_after - ?2 WHERE kept_after > ?1",
    "UPDATE event SET at = at - ?2 WHERE at > ?1",
    "UPDATE alert SET started_at = started_at - ?2 WHERE started_at > ?1",
    "UPDATE alert SET resolved_at = resolved_at - ?2 WHERE resolved_at > ?1",
};

struct stretch {
    int64_t before_us; /* the last sweep before the gap */
    int64_t first_us, last_us;
};

static bool has_finer_rollups_since(struct database *database, int64_t at_us)
{
    for (enum resolution resolution = RESOLUTION_HOUR; resolution < RESOLUTION_COUNT; resolution++)
        if (layout_horizon(database, resolution - 1) >
            layout_period_of(resolution, at_us) * layout_period_us[resolution])
            return false;
    return true;
}

/* 0 if the stretch is to stay where it is. */
static int64_t choose_shift_us(struct database *database, struct stretch ahead, int64_t step_us)
{
    if (!ahead.before_us || ahead.last_us - ahead.first_us > LONGEST_STRETCH_US ||
        !has_finer_rollups_since(database, ahead.before_us))
        return 0;
    int64_t period_us = layout_period_us[RESOLUTION_FIVE_MINUTES];
    int64_t needed = (step_us + period_us / 2) / period_us;
    int64_t room = (ahead.first_us - ahead.before_us - 1) / period_us;
    return room < step_us / period_us ? 0 : MIN(needed, room) * period_us;
}

static void move_error_increases(struct database *database, int64_t after_us, int64_t shift_us)
{
    for (int64_t minute_us = after_us;
         (minute_us = database_integer(
              database, "SELECT min(minute_at) FROM error_increase WHERE minute_at > ?", "i",
              minute_us));) {
        database_run(database,
                     "INSERT INTO error_increase SELECT minute_at - ?2, guid, number, counter, "
                     "amount FROM error_increase WHERE minute_at = ?1 "
                     "ON CONFLICT (minute_at, guid, number, counter) "
                     "DO UPDATE SET amount = amount + excluded.amount",
                     "ii", minute_us, shift_us);
        database_run(database, "DELETE FROM error_increase WHERE minute_at = ?", "i", minute_us);
    }
}

static void add_period(struct database *database, enum resolution from, int64_t period,
                       enum resolution to, int64_t shift_us)
{
    int64_t target = layout_period_of(to, (period + 1) * layout_period_us[from] - shift_us);
    uint32_t chunks =
        layout_chunks_for(database_integer(database, "SELECT max(id) + 1 FROM series", ""));
    for (uint32_t chunk = 0; chunk < chunks; chunk++) {
        struct rollup part;
        layout_read_rollup(database, layout_rollup_id(from, period, chunk), ALL_COLUMNS, &part);
        layout_add_to_rollup(database, layout_rollup_id(to, target, chunk), &part);
    }
}

static void move_rollups(struct database *database, struct stretch ahead, int64_t shift_us)
{
    const enum resolution finest = RESOLUTION_FIVE_MINUTES;
    for (int64_t period = layout_period_of(finest, ahead.first_us);
         (period = layout_next_period(database, finest, period)) != INT64_MAX; period++) {
        add_period(database, finest, period, finest, shift_us);
        layout_drop_periods(database, finest, period, period + 1);
    }
    for (enum resolution resolution = finest + 1; resolution < RESOLUTION_COUNT; resolution++) {
        int64_t first = layout_period_of(resolution, ahead.before_us);
        layout_drop_periods(database, resolution, first,
                            layout_period_of(resolution, ahead.last_us) + 1);
        for (int64_t period =
                 first * layout_period_us[resolution] / layout_period_us[resolution - 1];
             (period = layout_next_period(database, resolution - 1, period)) != INT64_MAX; period++)
            add_period(database, resolution - 1, period, resolution, 0);
    }
}

static int64_t step_back_us(struct clock_setting last, const struct snapshot *sweep)
{
    return last.wall_minus_steady_us - (sweep->taken_at_us - sweep->steady_us);
}

struct clock_setting refile_setting_after(struct clock_setting last, const struct snapshot *sweep)
{
    bool holds = last.since_us && ABS(step_back_us(last, sweep)) < LEAST_STEP_US;
    return (struct clock_setting){sweep->taken_at_us - sweep->steady_us,
                                  holds ? last.since_us : sweep->taken_at_us};
}

bool refile_if_put_right(struct database *database, struct clock_setting last,
                         const struct snapshot *sweep, int64_t interval_us)
{
    if (!last.since_us || step_back_us(last, sweep) < LEAST_STEP_US)
        return false;
    int64_t first_us = last.since_us - last.since_us % G_TIME_SPAN_MILLISECOND;
    struct stretch ahead = {
        database_integer(database, "SELECT max(at) FROM sweep WHERE at < ?", "i", first_us),
        first_us,
        database_integer(database, "SELECT max(at) FROM sweep", ""),
    };
    /* If it is not there, it was filed late, and earlier sweeps lie beyond it. */
    bool is_in_place =
        database_integer(database, "SELECT 1 FROM sweep WHERE at = ?", "i", first_us);
    int64_t shift_us =
        is_in_place ? choose_shift_us(database, ahead, step_back_us(last, sweep)) : 0;
    if (!shift_us)
        return false;

    /* Events can come a little before the first sweep. */
    int64_t after_us = first_us - shift_us / 2;
    if (first_us - shift_us - ahead.before_us <= samples_longest_step_us(interval_us))
        database_run(database, "UPDATE sweep SET follows_gap = 0 WHERE at = ?", "i", first_us);
    for (size_t i = 0; i < G_N_ELEMENTS(MOVES); i++)
        database_run(database, MOVES[i], "ii", after_us, shift_us);
    move_error_increases(database, after_us, shift_us);
    move_rollups(database, ahead, shift_us);
    g_message("%s: the clock was ahead, so the history stored meanwhile moves back by %" PRId64
              " minutes",
              database_path(database), shift_us / G_TIME_SPAN_MINUTE);
    return true;
}
