#include "store/retention.h"

#include "store/layout.h"

enum { STEPS_AT_ONCE = 4, ROWS_A_STEP = 2000 };

/* The rest of the cap is for the open block, which is stored twice over while it closes. */
static const double SHARE_OF_CAP = 0.95;

/* In a full database, each resolution keeps this much for as long as a coarser one has more. */
static const int64_t FLOORS_US[RESOLUTION_COUNT] = {6 * G_TIME_SPAN_HOUR, 2 * G_TIME_SPAN_DAY,
                                                    14 * G_TIME_SPAN_DAY, 60 * G_TIME_SPAN_DAY};

/* After that only the newest events are spared: they may not have been read yet. */
static const int64_t LAST_FLOOR_US = G_TIME_SPAN_HOUR;

/* A time with no sweep ages history by no more than this, or than two intervals. */
static const int64_t LONGEST_STEP_US = G_TIME_SPAN_HOUR;

/* The rules read error_increase back after a restart, for a window of up to a day. */
static const int64_t MIN_INCREASES_US = G_TIME_SPAN_DAY + G_TIME_SPAN_MINUTE;

/* Where the sweeps have been dropped, each day that has a roll-up counts in full. */
static void read_days(struct database *database, struct timeline *watched, int64_t longest_step_us)
{
    int64_t horizon_us = layout_horizon(database, RESOLUTION_SWEEP);
    int64_t last_day = layout_period_of(RESOLUTION_DAY, horizon_us);
    for (int64_t day = 0;
         horizon_us && (day = layout_next_period(database, RESOLUTION_DAY, day)) <= last_day;
         day++) {
        timeline_move(watched, day * G_TIME_SPAN_DAY, longest_step_us);
        timeline_move(watched, MIN((day + 1) * G_TIME_SPAN_DAY, horizon_us), G_TIME_SPAN_DAY);
    }
}

void retention_read_timeline(struct database *database, struct timeline *watched,
                             int64_t longest_step_us)
{
    if (!watched->end_us)
        read_days(database, watched, longest_step_us);
    sqlite3_stmt *row = database_query(database, "SELECT at FROM sweep WHERE at > ? ORDER BY at",
                                       "i", watched->end_us);
    while (database_next(database, row))
        timeline_move(watched, sqlite3_column_int64(row, 0), longest_step_us);
}

/* The wall times up to which each kind of data may go. The journal goes with the days. */
struct cutoffs {
    int64_t history_us[RESOLUTION_COUNT], increases_us;
};

static struct cutoffs cutoffs_for(const struct timeline *watched,
                                  const int64_t keep_us[RESOLUTION_COUNT])
{
    struct cutoffs cutoffs;
    int64_t age_us = 0;
    for (enum resolution resolution = 0; resolution < RESOLUTION_COUNT; resolution++) {
        age_us = MAX(age_us, keep_us[resolution]);
        cutoffs.history_us[resolution] = timeline_ago(watched, age_us);
    }
    cutoffs.increases_us =
        MIN(cutoffs.history_us[RESOLUTION_FIVE_MINUTES], timeline_ago(watched, MIN_INCREASES_US));
    return cutoffs;
}

/* Each drop function takes the oldest piece that ends by `before_us`, and says if there was one. */

static bool drop_block(struct database *database, int64_t before_us)
{
    int64_t block = database_integer(database, "SELECT min(block) FROM sweep", "");
    int64_t end_us = database_integer(
        database,
        "SELECT max(at) FROM sweep WHERE block = ?1 AND ?1 < (SELECT max(block) FROM sweep)", "i",
        block);
    if (!end_us || end_us > before_us)
        return false;
    database_run(database, "DELETE FROM sample_block WHERE id < ?", "i",
                 layout_block_id(block + 1, 0));
    database_run(database, "DELETE FROM sweep WHERE block = ?", "i", block);
    layout_raise_horizon(database, RESOLUTION_SWEEP, end_us);
    return true;
}

static bool drop_period(struct database *database, enum resolution resolution, int64_t before_us)
{
    /* It stays while it holds any sweep that is kept, so that coarser always reaches further. */
    before_us = MIN(before_us, database_integer(database, "SELECT min(at) - 1 FROM sweep", ""));
    int64_t period = layout_next_period(database, resolution, 0);
    if (period >= before_us / layout_period_us[resolution])
        return false;
    layout_drop_periods(database, resolution, period, period + 1);
    layout_raise_horizon(database, resolution, (period + 1) * layout_period_us[resolution]);
    return true;
}

static bool drop_rows(struct database *database, const char *sql, int64_t before_us)
{
    database_run(database, sql, "iu", before_us, ROWS_A_STEP);
    return database_integer(database, "SELECT changes()", "");
}

static bool drop_increases(struct database *database, int64_t before_us)
{
    return drop_rows(database,
                     "DELETE FROM error_increase WHERE minute_at <= (SELECT max(minute_at) FROM "
                     "(SELECT minute_at FROM error_increase WHERE minute_at <= ? "
                     "ORDER BY minute_at LIMIT ?))",
                     before_us);
}

static bool drop_topology(struct database *database, int64_t before_us)
{
    int64_t end_us = database_integer(
        database,
        "SELECT max(until) FROM (SELECT until FROM port WHERE until <= ?1 "
        "UNION ALL SELECT until FROM node WHERE until <= ?1 ORDER BY until LIMIT ?2)",
        "iu", before_us, ROWS_A_STEP);
    if (!end_us)
        return false;
    database_run(database, "DELETE FROM port WHERE until <= ?", "i", end_us);
    database_run(database, "DELETE FROM node WHERE until <= ?", "i", end_us);
    layout_raise_horizon(database, HORIZON_TOPOLOGY, end_us);
    return true;
}

static bool drop_journal(struct database *database, int64_t before_us)
{
    bool events = drop_rows(database,
                            "DELETE FROM event WHERE id IN "
                            "(SELECT id FROM event WHERE at <= ? ORDER BY at LIMIT ?)",
                            before_us);
    bool alerts = drop_rows(database,
                            "DELETE FROM alert WHERE id IN "
                            "(SELECT id FROM alert WHERE resolved_at <= ? LIMIT ?)",
                            before_us);
    return drop_topology(database, before_us) || events || alerts;
}

/* One piece, of the finest data that is past its cutoff. */
static bool drop_one(struct database *database, const struct cutoffs *cutoffs)
{
    const int64_t *before_us = cutoffs->history_us;
    return drop_block(database, before_us[RESOLUTION_SWEEP]) ||
           drop_period(database, RESOLUTION_FIVE_MINUTES, before_us[RESOLUTION_FIVE_MINUTES]) ||
           drop_increases(database, cutoffs->increases_us) ||
           drop_period(database, RESOLUTION_HOUR, before_us[RESOLUTION_HOUR]) ||
           drop_period(database, RESOLUTION_DAY, before_us[RESOLUTION_DAY]) ||
           drop_journal(database, before_us[RESOLUTION_DAY]);
}

struct size {
    int64_t file_bytes, free_bytes;
};

static struct size measure(struct database *database)
{
    int64_t page_bytes = database_integer(database, "PRAGMA page_size", "");
    return (struct size){database_integer(database, "PRAGMA page_count", "") * page_bytes,
                         database_integer(database, "PRAGMA freelist_count", "") * page_bytes};
}

static bool make_room(struct database *database, double max_bytes, const struct timeline *watched,
                      int64_t now_us)
{
    struct size size = measure(database);
    if (size.file_bytes - size.free_bytes <= max_bytes * SHARE_OF_CAP)
        return false;
    struct cutoffs floors = cutoffs_for(watched, FLOORS_US);
    /* Once the clock is set back, sweeps are filed a millisecond apart and would never age. */
    if (watched->end_us - now_us > FLOORS_US[RESOLUTION_SWEEP])
        floors.history_us[RESOLUTION_SWEEP] = watched->end_us;
    struct cutoffs last = cutoffs_for(watched, (int64_t[RESOLUTION_COUNT]){0});
    last.history_us[RESOLUTION_DAY] = now_us - LAST_FLOOR_US;
    return drop_one(database, &floors) || drop_one(database, &last);
}

void retention_apply(struct database *database, const struct store_policy *policy,
                     struct timeline *watched, int64_t now_us)
{
    retention_read_timeline(database, watched, MAX(LONGEST_STEP_US, 2 * policy->interval_us));
    struct cutoffs cutoffs = cutoffs_for(watched, policy->keep_us);
    double max_bytes = policy->max_gib * (1 << 30);
    for (unsigned step = 0; step < STEPS_AT_ONCE; step++)
        if (!drop_one(database, &cutoffs) && !make_room(database, max_bytes, watched, now_us))
            break;
    /* Giving pages back means moving others, so those that will soon be used again are kept. */
    struct size size = measure(database);
    if (size.file_bytes > max_bytes || size.free_bytes > MAX(size.file_bytes / 4.0, max_bytes / 64))
        database_run(database, "PRAGMA incremental_vacuum(2048)", "");
}
