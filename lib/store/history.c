#include "store/history.h"

#include "store/samples.h"

#include <string.h>

static void read_open_block(struct database *database, uint32_t series, struct deltas *sweeps)
{
    uint32_t chunk = series / SAMPLES_CHUNK_SERIES;
    sqlite3_stmt *row =
        database_query(database, "SELECT id - ?1, data FROM open_sample WHERE id >= ?1 AND id < ?2",
                       "ii", samples_open_id(chunk, 0), samples_open_id(chunk + 1, 0));
    while (database_next(database, row)) {
        struct packed in = samples_column_blob(row, 1);
        struct deltas deltas = {0};
        for (uint32_t skipped = 0; skipped <= series % SAMPLES_CHUNK_SERIES; skipped++)
            codec_get_deltas(&in, &deltas);
        if (!in.failed)
            sweeps[sqlite3_column_int(row, 0)] = deltas;
    }
}

static void read_closed_block(struct database *database, int64_t block, uint32_t series,
                              struct deltas *sweeps)
{
    int64_t count = database_integer(
        database, "SELECT max(position) + 1 FROM sweep WHERE block = ?", "i", block);
    sqlite3_stmt *row = database_query(database, "SELECT data FROM sample_block WHERE id = ?", "i",
                                       samples_block_id(block, series));
    while (database_next(database, row)) {
        struct packed in = samples_column_blob(row, 0);
        codec_get_block(&in, sweeps, CLAMP(count, 0, CODEC_BLOCK_SWEEPS));
        if (in.failed)
            database_report_damage(database, "sample_block");
    }
}

void history_read_port(struct database *database, struct port_key port, int64_t from_us,
                       int64_t to_us, history_visitor *visit, void *context)
{
    int64_t series =
        database_integer(database, "SELECT id + 1 FROM series WHERE guid = ? AND number = ?", "iu",
                         port.guid, port.number) -
        1;
    int64_t open_block = database_integer(database, "SELECT max(block) FROM sweep", ""),
            loaded = -1;
    struct deltas sweeps[CODEC_BLOCK_SWEEPS] = {0};
    sqlite3_stmt *row = database_query(
        database, "SELECT at, block, position FROM sweep WHERE at BETWEEN ? AND ? ORDER BY at",
        "ii", from_us, to_us);
    while (database_next(database, row)) {
        int64_t block = sqlite3_column_int64(row, 1);
        if (block != loaded && series >= 0) {
            memset(sweeps, 0, sizeof sweeps);
            if (block == open_block)
                read_open_block(database, series, sweeps);
            else
                read_closed_block(database, block, series, sweeps);
            loaded = block;
        }
        unsigned position = sqlite3_column_int(row, 2);
        visit(context, sqlite3_column_int64(row, 0), &sweeps[position % CODEC_BLOCK_SWEEPS]);
    }
}
