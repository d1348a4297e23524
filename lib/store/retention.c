#include "store/retention.h"

#include "store/layout.h"

enum { STEPS_AT_ONCE = 4, ROWS_A_STEP = 2000 };

/* The rest of the cap is for the open block, which is stored twice over while it closes. */
static const double SHARE_OF_CAP = 0.95;

/* In a full database, each resolution keeps this much for as long as a coarser one has more. */
static const int64_t FLOORS_US[RESOLUTION_COUNT] = {6 * G_TIME_SPAN_HOUR, 2 * G_TIME_SPAN_DAY,
                                                    14 * G_TIME_SPAN_DAY, 60 * G_TIME_SPAN_DAY};

/* After that only the newest events are spared: they may not have been read yet. */
static const int64_t LAST_FLOORS_US[RESOLUTION_COUNT] = {[RESOLUTION_DAY] = G_TIME_SPAN_HOUR};

/* The rules read error_increase back after a restart, for a window of up to a day. */
static const int64_t MIN_INCREASES_US = G_TIME_SPAN_DAY + G_TIME_SPAN_MINUTE;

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
    database_run(database, "DELETE FROM rollup WHERE id >= ? AND id < ?", "ii",
                 layout_rollup_id(resolution, period, 0),
                 layout_rollup_id(resolution, period + 1, 0));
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

/* One piece, of the finest data that is older than its limit. */
static bool drop_one(struct database *database, const int64_t keep_us[RESOLUTION_COUNT],
                     int64_t now_us)
{
    int64_t age_us = keep_us[RESOLUTION_SWEEP];
    if (drop_block(database, now_us - age_us))
        return true;
    for (enum resolution resolution = RESOLUTION_FIVE_MINUTES; resolution < RESOLUTION_COUNT;
         resolution++) {
        age_us = MAX(age_us, keep_us[resolution]);
        if (drop_period(database, resolution, now_us - age_us) ||
            (resolution == RESOLUTION_FIVE_MINUTES &&
             drop_increases(database, now_us - MAX(age_us, MIN_INCREASES_US))))
            return true;
    }
    return drop_journal(database, now_us - age_us);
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

static bool make_room(struct database *database, double max_bytes, int64_t now_us)
{
    struct size size = measure(database);
    return size.file_bytes - size.free_bytes > max_bytes * SHARE_OF_CAP &&
           (drop_one(database, FLOORS_US, now_us) || drop_one(database, LAST_FLOORS_US, now_us));
}

void retention_apply(struct database *database, const struct store_policy *policy, int64_t now_us)
{
    double max_bytes = policy->max_gib * (1 << 30);
    for (unsigned step = 0; step < STEPS_AT_ONCE; step++)
        if (!drop_one(database, policy->keep_us, now_us) && !make_room(database, max_bytes, now_us))
            break;
    /* Giving pages back means moving others, so those that will soon be used again are kept. */
    struct size size = measure(database);
    if (size.file_bytes > max_bytes || size.free_bytes > MAX(size.file_bytes / 4.0, max_bytes / 64))
        database_run(database, "PRAGMA incremental_vacuum(2048)", "");
}
