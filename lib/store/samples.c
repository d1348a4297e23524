#include "store/samples.h"

static const int64_t BLOCK_PERIOD_US = 5 * G_TIME_SPAN_MINUTE;

struct samples {
    struct database *database;
    GArray *series;    /* struct port_key, by id */
    GHashTable *known; /* the same keys, as a set */
    int64_t block;     /* the open one */
    unsigned sweeps;   /* in it */
    int64_t last_at_us;
};

struct packed samples_column_blob(sqlite3_stmt *row, int column)
{
    const uint8_t *bytes = sqlite3_column_blob(row, column);
    return (struct packed){bytes, bytes ? bytes + sqlite3_column_bytes(row, column) : NULL};
}

static void remember_series(struct samples *samples, struct port_key key)
{
    struct port_key *copy = g_memdup2(&key, sizeof key);
    g_array_append_val(samples->series, key);
    g_hash_table_add(samples->known, copy);
}

struct samples *samples_load(struct database *database)
{
    struct samples *samples = g_new(struct samples, 1);
    *samples = (struct samples){database, g_array_new(FALSE, FALSE, sizeof(struct port_key)),
                                port_key_table_new(g_free)};
    sqlite3_stmt *row = database_query(database, "SELECT guid, number FROM series ORDER BY id", "");
    while (database_next(database, row))
        remember_series(
            samples, (struct port_key){sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1)});

    row = database_query(database, "SELECT at, block, position FROM sweep ORDER BY at DESC LIMIT 1",
                         "");
    while (database_next(database, row)) {
        samples->last_at_us = sqlite3_column_int64(row, 0);
        samples->block = sqlite3_column_int64(row, 1);
        samples->sweeps = sqlite3_column_int(row, 2) + 1U;
    }
    if (samples->sweeps > CODEC_BLOCK_SWEEPS) {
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
    g_hash_table_unref(samples->known);
    g_free(samples);
}

static uint32_t chunk_count(const struct samples *samples)
{
    return (samples->series->len + SAMPLES_CHUNK_SERIES - 1) / SAMPLES_CHUNK_SERIES;
}

static uint32_t chunk_end(const struct samples *samples, uint32_t chunk)
{
    return MIN((chunk + 1) * SAMPLES_CHUNK_SERIES, samples->series->len);
}

/* Turns one chunk's rows by sweep into rows by port. Only that chunk is ever in memory. */
static void close_chunk(struct samples *samples, uint32_t chunk, GByteArray *block)
{
    struct database *database = samples->database;
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    struct packed rows[CODEC_BLOCK_SWEEPS] = {0};
    sqlite3_stmt *row =
        database_query(database, "SELECT id - ?1, data FROM open_sample WHERE id >= ?1 AND id < ?2",
                       "ii", samples_open_id(chunk, 0), samples_open_id(chunk + 1, 0));
    while (database_next(database, row)) {
        size_t length = sqlite3_column_bytes(row, 1);
        uint8_t *copy = g_memdup2(sqlite3_column_blob(row, 1), length);
        g_ptr_array_add(copies, copy);
        rows[sqlite3_column_int(row, 0)] = (struct packed){copy, copy ? copy + length : NULL};
    }

    for (uint32_t series = chunk * SAMPLES_CHUNK_SERIES; series < chunk_end(samples, chunk);
         series++) {
        struct deltas sweeps[CODEC_BLOCK_SWEEPS];
        uint64_t any_known = 0;
        for (unsigned position = 0; position < samples->sweeps; position++) {
            /* A row ends early where the series had not yet begun. */
            codec_get_deltas(&rows[position], &sweeps[position]);
            if (rows[position].failed)
                sweeps[position] = (struct deltas){0};
            any_known |= sweeps[position].known;
        }
        if (!any_known)
            continue;
        codec_put_block(g_byte_array_set_size(block, 0), sweeps, samples->sweeps);
        database_run(database, "INSERT INTO sample_block VALUES (?, ?)", "ib",
                     samples_block_id(samples->block, series), block);
    }
}

static void close_block(struct samples *samples)
{
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    for (uint32_t chunk = 0; chunk < chunk_count(samples); chunk++)
        close_chunk(samples, chunk, scratch);
    database_run(samples->database, "DELETE FROM open_sample", "");
    samples->block++;
    samples->sweeps = 0;
}

static void add_new_series(struct samples *samples, const struct snapshot *snapshot)
{
    for (uint32_t port = 0; port < snapshot->known_port_count; port++) {
        struct port_key key = snapshot_port_key(snapshot, port);
        if (!snapshot->readings[port].has_total || g_hash_table_contains(samples->known, &key) ||
            samples->series->len >= 1U << SAMPLES_SERIES_BITS)
            continue;
        database_run(samples->database, "INSERT INTO series VALUES (?, ?, ?)", "uiu",
                     samples->series->len, key.guid, key.number);
        remember_series(samples, key);
    }
}

static uint32_t port_of_series(const struct samples *samples, const struct snapshot *snapshot,
                               uint32_t series)
{
    return snapshot_recall_port(snapshot, g_array_index(samples->series, struct port_key, series));
}

static void write_chunk(struct samples *samples, const struct snapshot *snapshot, uint32_t chunk)
{
    static const struct reading never_read;
    g_autoptr(GByteArray) deltas_out = g_byte_array_new(), readings_out = g_byte_array_new();
    for (uint32_t series = chunk * SAMPLES_CHUNK_SERIES; series < chunk_end(samples, chunk);
         series++) {
        uint32_t port = port_of_series(samples, snapshot, series);
        const struct reading *reading = port == NO_INDEX ? &never_read : &snapshot->readings[port];
        struct deltas deltas = {reading->has_delta};
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
            deltas.value[counter] = reading_delta(reading, counter);
        codec_put_deltas(deltas_out, &deltas);
        codec_put_reading(readings_out, reading, snapshot->taken_at_us - snapshot->steady_us);
    }
    database_run(samples->database, "INSERT INTO open_sample VALUES (?, ?)", "ib",
                 samples_open_id(chunk, samples->sweeps), deltas_out);
    database_run(samples->database, "REPLACE INTO last_reading VALUES (?, ?)", "ub", chunk,
                 readings_out);
}

void samples_write(struct samples *samples, const struct snapshot *snapshot, int64_t at_us)
{
    if (samples->sweeps == CODEC_BLOCK_SWEEPS ||
        (samples->sweeps && at_us / BLOCK_PERIOD_US != samples->last_at_us / BLOCK_PERIOD_US))
        close_block(samples);
    add_new_series(samples, snapshot);
    for (uint32_t chunk = 0; chunk < chunk_count(samples); chunk++)
        write_chunk(samples, snapshot, chunk);
    database_run(samples->database, "INSERT INTO sweep VALUES (?, ?, ?)", "iiu", at_us,
                 samples->block, samples->sweeps++);
    samples->last_at_us = at_us;
}

void samples_recall(const struct samples *samples, struct snapshot *snapshot)
{
    struct database *database = samples->database;
    snapshot_add_readings(snapshot);
    sqlite3_stmt *row = database_query(database, "SELECT chunk, data FROM last_reading", "");
    while (database_next(database, row)) {
        uint32_t chunk = sqlite3_column_int(row, 0);
        struct packed in = samples_column_blob(row, 1);
        for (uint32_t series = chunk * SAMPLES_CHUNK_SERIES; series < chunk_end(samples, chunk);
             series++) {
            struct reading reading;
            codec_get_reading(&in, &reading, snapshot->taken_at_us - snapshot->steady_us);
            uint32_t port = port_of_series(samples, snapshot, series);
            if (port != NO_INDEX)
                snapshot->readings[port] = reading;
        }
        if (in.failed)
            database_report_damage(database, "last_reading");
    }
}

bool samples_drop_oldest_block(struct samples *samples)
{
    struct database *database = samples->database;
    int64_t oldest = database_integer(database, "SELECT min(block) FROM sweep", "");
    if (oldest >= samples->block)
        return false;
    database_run(database, "DELETE FROM sample_block WHERE id < ?", "i",
                 samples_block_id(oldest + 1, 0));
    database_run(database, "DELETE FROM sweep WHERE block = ?", "i", oldest);
    return true;
}
