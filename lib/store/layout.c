#include "store/layout.h"

const int64_t layout_period_us[RESOLUTION_COUNT] = {1, 5 * G_TIME_SPAN_MINUTE, G_TIME_SPAN_HOUR,
                                                    G_TIME_SPAN_DAY};

int64_t layout_next_period(struct database *database, enum resolution resolution, int64_t period)
{
    int64_t periods = INT64_C(1) << LAYOUT_PERIOD_BITS;
    sqlite3_stmt *row = database_query(
        database, "SELECT id FROM rollup WHERE id >= ? AND id < ? ORDER BY id LIMIT 1", "ii",
        layout_rollup_id(resolution, period, 0), layout_rollup_id(resolution, periods, 0));
    int64_t next = INT64_MAX;
    while (database_next(database, row))
        next = (sqlite3_column_int64(row, 0) >> LAYOUT_CHUNK_BITS) % periods;
    return next;
}

struct packed layout_column_blob(sqlite3_stmt *row, int column)
{
    const uint8_t *bytes = sqlite3_column_blob(row, column);
    return (struct packed){bytes, bytes ? bytes + sqlite3_column_bytes(row, column) : NULL};
}

static void read_block(struct database *database, sqlite3_stmt *row, const char *table,
                       uint64_t wanted, struct block *block)
{
    block_clear(block, 0);
    while (database_next(database, row)) {
        struct packed in = layout_column_blob(row, 0);
        codec_get_block(&in, block, wanted);
        if (in.failed)
            database_report_damage(database, table);
    }
}

void layout_read_open(struct database *database, int64_t id, uint64_t wanted, struct block *ports)
{
    read_block(database,
               database_query(database, "SELECT data FROM open_sample WHERE id = ?", "i", id),
               "open_sample", wanted, ports);
}

void layout_read_closed(struct database *database, int64_t id, uint64_t wanted,
                        struct block *sweeps)
{
    read_block(database,
               database_query(database, "SELECT data FROM sample_block WHERE id = ?", "i", id),
               "sample_block", wanted, sweeps);
}

void layout_read_rollup(struct database *database, int64_t id, uint64_t wanted,
                        struct rollup *rollup)
{
    rollup_clear(rollup);
    sqlite3_stmt *row = database_query(database, "SELECT data FROM rollup WHERE id = ?", "i", id);
    while (database_next(database, row)) {
        struct packed in = layout_column_blob(row, 0);
        rollup_unpack(&in, rollup, wanted);
        if (in.failed)
            database_report_damage(database, "rollup");
    }
}

void layout_add_to_rollup(struct database *database, int64_t id, const struct rollup *more)
{
    struct rollup sum;
    layout_read_rollup(database, id, ALL_COLUMNS, &sum);
    rollup_add(&sum, more);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    rollup_pack(bytes, &sum);
    database_run(database, "REPLACE INTO rollup VALUES (?, ?)", "ib", id, bytes);
}

void layout_drop_periods(struct database *database, enum resolution resolution, int64_t first,
                         int64_t end)
{
    database_run(database, "DELETE FROM rollup WHERE id >= ? AND id < ?", "ii",
                 layout_rollup_id(resolution, first, 0), layout_rollup_id(resolution, end, 0));
}

int64_t layout_horizon(struct database *database, unsigned kind)
{
    return database_integer(database, "SELECT kept_after FROM horizon WHERE kind = ?", "u", kind);
}

void layout_raise_horizon(struct database *database, unsigned kind, int64_t at_us)
{
    database_run(database, "REPLACE INTO horizon VALUES (?, ?)", "ui", kind,
                 MAX(at_us, layout_horizon(database, kind)));
}
