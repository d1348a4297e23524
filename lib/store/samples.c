#include "store/samples.h"

#include "store/layout.h"
#include "store/series.h"

/* A sweep may be this much later than two intervals, and only be slow. */
static const int64_t LATENESS_US = 2 * G_TIME_SPAN_SECOND;

struct samples {
    struct database *database;
    GArray *series;  /* struct port_key, by id */
    int64_t block;   /* the open one */
    unsigned sweeps; /* in it */
    int64_t last_at_us;
    bool is_resuming; /* nothing has been written since the start, or since a failure */
    GByteArray *scratch;
};

struct samples *samples_load(struct database *database)
{
    struct samples *samples = g_new(struct samples, 1);
    *samples = (struct samples){database, series_list(database, INT64_MAX), .is_resuming = true,
                                .scratch = g_byte_array_new()};
    sqlite3_stmt *row = database_query(
        database, "SELECT at, block, position FROM sweep ORDER BY at DESC LIMIT 1", "");
    while (database_next(database, row)) {
        samples->last_at_us = sqlite3_column_int64(row, 0);
        samples->block = sqlite3_column_int64(row, 1);
        samples->sweeps = sqlite3_column_int(row, 2) + 1U;
    }
    if (samples->sweeps > BLOCK_ROWS) {
        database_report_damage(database, "sweep");
        samples->sweeps = 0;
    }
    return samples;
}

void samples_free(struct samples *samples)
{
    if (!samples)
        return;
    g_array_unref(samples->series);
    g_byte_array_unref(samples->scratch);
    g_free(samples);
}

static uint32_t chunk_count(const struct samples *samples)
{
    return layout_chunks_for(samples->series->len);
}

static unsigned chunk_rows(const struct samples *samples, uint32_t chunk)
{
    return MIN(samples->series->len - chunk * BLOCK_ROWS, BLOCK_ROWS);
}

static GByteArray *scratch(struct samples *samples)
{
    return g_byte_array_set_size(samples->scratch, 0);
}

static GByteArray *pack_block(struct samples *samples, const struct block *block)
{
    codec_put_block(scratch(samples), block);
    return samples->scratch;
}

/* Every resolution takes in each block as it closes, so none is ever behind another. */
static void roll_up(struct samples *samples, uint32_t chunk, const struct block *sweeps)
{
    struct rollup closing;
    rollup_clear(&closing);
    for (unsigned position = 0; position < samples->sweeps; position++)
        rollup_add_sweep(&closing, &sweeps[position]);
    for (enum resolution resolution = RESOLUTION_FIVE_MINUTES; resolution < RESOLUTION_COUNT;
         resolution++) {
        int64_t id =
            layout_rollup_id(resolution, layout_period_of(resolution, samples->last_at_us), chunk);
        layout_add_to_rollup(samples->database, id, &closing);
    }
}

/* Turns one chunk's rows by sweep into rows by port. Only that chunk is ever in memory. */
static void close_chunk(struct samples *samples, uint32_t chunk, struct block *sweeps)
{
    uint64_t rows_read = 0;
    for (unsigned position = 0; position < samples->sweeps; position++) {
        layout_read_open(samples->database, layout_open_id(position, chunk), ALL_COLUMNS,
                         &sweeps[position]);
        rows_read |= block_known_rows(&sweeps[position]);
    }
    FOR_EACH_BIT (row, rows_read) {
        struct block port;
        block_from_rows(&port, sweeps, samples->sweeps, row);
        database_run(samples->database, "INSERT INTO sample_block VALUES (?, ?)", "ib",
                     layout_block_id(samples->block, chunk * BLOCK_ROWS + row),
                     pack_block(samples, &port));
    }
    roll_up(samples, chunk, sweeps);
}

static void close_block(struct samples *samples)
{
    g_autofree struct block *sweeps = g_new(struct block, samples->sweeps);
    for (uint32_t chunk = 0; chunk < chunk_count(samples); chunk++)
        close_chunk(samples, chunk, sweeps);
    database_run(samples->database, "DELETE FROM open_sample", "");
    samples->block++;
    samples->sweeps = 0;
}

static void write_chunk(struct samples *samples, const struct snapshot *snapshot, uint32_t chunk,
                        const uint32_t *ports)
{
    static const struct reading never_read;
    struct block deltas;
    block_from_readings(&deltas, snapshot, ports, chunk_rows(samples, chunk));
    database_run(samples->database, "INSERT INTO open_sample VALUES (?, ?)", "ib",
                 layout_open_id(samples->sweeps, chunk), pack_block(samples, &deltas));

    GByteArray *readings = scratch(samples);
    for (unsigned row = 0; row < deltas.rows; row++)
        codec_put_reading(readings,
                          ports[row] == NO_INDEX ? &never_read : &snapshot->readings[ports[row]],
                          snapshot->taken_at_us - snapshot->steady_us);
    database_run(samples->database, "INSERT INTO last_reading VALUES (?, ?)", "ub", chunk,
                 readings);
}

int64_t samples_longest_step_us(int64_t interval_us)
{
    return 2 * interval_us + LATENESS_US;
}

static bool follows_gap(const struct samples *samples, int64_t at_us, int64_t interval_us)
{
    int64_t longest_us =
        samples->is_resuming ? interval_us * 3 / 2 : samples_longest_step_us(interval_us);
    return samples->last_at_us && at_us - samples->last_at_us > longest_us;
}

static bool ends_block(const struct samples *samples, int64_t at_us)
{
    return samples->sweeps == BLOCK_ROWS ||
           (samples->sweeps && layout_period_of(RESOLUTION_FIVE_MINUTES, at_us) !=
                                   layout_period_of(RESOLUTION_FIVE_MINUTES, samples->last_at_us));
}

void samples_write(struct samples *samples, const struct snapshot *snapshot, int64_t at_us,
                   int64_t interval_us)
{
    struct database *database = samples->database;
    if (!samples->last_at_us)
        layout_raise_horizon(database, RESOLUTION_DAY, at_us - G_TIME_SPAN_MILLISECOND);
    if (ends_block(samples, at_us))
        close_block(samples);
    g_autofree uint32_t *ports = series_update(database, samples->series, snapshot, at_us);
    database_run(database, "DELETE FROM last_reading", "");
    for (uint32_t chunk = 0; chunk < chunk_count(samples); chunk++)
        write_chunk(samples, snapshot, chunk, ports + chunk * BLOCK_ROWS);
    database_run(database, "INSERT INTO sweep VALUES (?, ?, ?, ?)", "iiuu", at_us, samples->block,
                 samples->sweeps++, follows_gap(samples, at_us, interval_us));
    samples->last_at_us = at_us;
    samples->is_resuming = false;
}

void samples_recall(const struct samples *samples, struct snapshot *snapshot)
{
    struct database *database = samples->database;
    g_autofree uint32_t *ports = series_ports(samples->series, snapshot);
    snapshot_add_readings(snapshot);
    sqlite3_stmt *row = database_query(
        database, "SELECT chunk, data FROM last_reading WHERE chunk >= 0 AND chunk < ?", "u",
        chunk_count(samples));
    while (database_next(database, row)) {
        uint32_t chunk = sqlite3_column_int(row, 0);
        struct packed in = layout_column_blob(row, 1);
        for (unsigned i = 0; i < chunk_rows(samples, chunk); i++) {
            g_auto(Reading) reading = {0};
            codec_get_reading(&in, &reading, snapshot->taken_at_us - snapshot->steady_us);
            if (ports[chunk * BLOCK_ROWS + i] != NO_INDEX)
                snapshot->readings[ports[chunk * BLOCK_ROWS + i]] = reading_copy(&reading);
        }
        if (in.failed)
            database_report_damage(database, "last_reading");
    }
}
