#include "store/undertakings.h"

static void write_silence(struct database *database, const void *data)
{
    const struct silence *silence = data;
    database_run(database, "REPLACE INTO silence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 "iuttttttiin", silence->id, silence->is_acknowledgement, silence->owner,
                 silence->reason, silence->scope, silence->rule, silence->alert, silence->outcome,
                 silence->created_at_us, silence->expires_at_us, silence->ended_at_us);
    database_run(database, "DELETE FROM silenced_port WHERE silence = ?", "i", silence->id);
    /* These are never read back. Their events remain. */
    database_run(database,
                 "DELETE FROM silence WHERE ended_at IS NOT NULL AND id <= (SELECT max(id) FROM "
                 "silence) - ?",
                 "u", UNDERTAKINGS_MAX_ENDED_SILENCES);
    GHashTableIter all;
    g_hash_table_iter_init(&all, silence->covered);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        const struct covered *covered = value;
        database_run(database, "INSERT INTO silenced_port VALUES (?, ?, ?, ?, ?)", "iiuuu",
                     silence->id, covered->key.guid, covered->key.number, covered->rate.lanes,
                     covered->rate.speed);
    }
}

void undertakings_save_silence(struct store_batch *batch, const struct silence *silence)
{
    store_batch_add(batch, (struct store_write){write_silence, silence_ref(silence),
                                                (GDestroyNotify)silence_unref});
}

static void erase_mark(struct database *database, const void *name)
{
    database_run(database, "DELETE FROM mark WHERE name = ?", "t", name);
    database_run(database, "DELETE FROM marked_total WHERE mark = ?", "t", name);
}

static void write_mark(struct database *database, const void *data)
{
    const struct mark *mark = data;
    erase_mark(database, mark->name);
    database_run(database, "INSERT INTO mark VALUES (?, ?, ?, ?, ?)", "tttii", mark->name,
                 mark->owner, mark->scope, mark->created_at_us, mark->minimum_bytes);
    for (unsigned i = 0; i < mark->totals->len; i++) {
        const struct marked_total *total = &g_array_index(mark->totals, struct marked_total, i);
        database_run(database, "INSERT INTO marked_total VALUES (?, ?, ?, ?, ?, ?)", "tuiuti",
                     mark->name, i, total->key.guid, total->key.number,
                     total->counter == COUNTER_COUNT ? NULL : counter_table[total->counter].name,
                     total->total);
    }
}

void undertakings_save_mark(struct store_batch *batch, const struct mark *mark)
{
    store_batch_add(batch,
                    (struct store_write){write_mark, mark_ref(mark), (GDestroyNotify)mark_unref});
}

void undertakings_delete_mark(struct store_batch *batch, const char *name)
{
    store_batch_add(batch, (struct store_write){erase_mark, g_strdup(name), g_free});
}

static char *copy_text(sqlite3_stmt *row, int column)
{
    return g_strdup(database_text(row, column));
}

static struct port_key key_in(sqlite3_stmt *row)
{
    return (struct port_key){sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1)};
}

GPtrArray *undertakings_read_silences(struct database *database)
{
    GPtrArray *silences = silences_list_new();
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT * FROM silence WHERE ended_at IS NULL OR id IN "
                       "(SELECT id FROM silence ORDER BY id DESC LIMIT ?) ORDER BY id",
                       "u", UNDERTAKINGS_MAX_ENDED_SILENCES);
    while (database_next(database, row)) {
        struct silence *silence = silence_new();
        *silence = (struct silence){sqlite3_column_int64(row, 0),
                                    sqlite3_column_int(row, 1),
                                    copy_text(row, 2),
                                    copy_text(row, 3),
                                    copy_text(row, 4),
                                    copy_text(row, 5),
                                    copy_text(row, 6),
                                    copy_text(row, 7),
                                    sqlite3_column_int64(row, 8),
                                    sqlite3_column_int64(row, 9),
                                    sqlite3_column_int64(row, 10),
                                    silence->covered};
        g_ptr_array_add(silences, silence);
        sqlite3_stmt *port = database_query(
            database, "SELECT guid, number, lanes, speed FROM silenced_port WHERE silence = ?", "i",
            silence->id);
        while (database_next(database, port))
            silence_cover(silence,
                          (struct covered){key_in(port),
                                           {sqlite3_column_int(port, 2),
                                            (unsigned)sqlite3_column_int(port, 3) % SPEED_COUNT}});
    }
    return silences;
}

GPtrArray *undertakings_read_marks(struct database *database)
{
    GPtrArray *marks = marks_list_new();
    sqlite3_stmt *row = database_query(database, "SELECT * FROM mark ORDER BY created_at", "");
    while (database_next(database, row)) {
        struct mark *mark = mark_new();
        *mark = (struct mark){copy_text(row, 0),
                              copy_text(row, 1),
                              copy_text(row, 2),
                              sqlite3_column_int64(row, 3),
                              sqlite3_column_int64(row, 4),
                              mark->totals};
        g_ptr_array_add(marks, mark);
        sqlite3_stmt *count = database_query(database,
                                             "SELECT guid, number, counter, total FROM "
                                             "marked_total WHERE mark = ? ORDER BY position",
                                             "t", mark->name);
        while (database_next(database, count)) {
            const char *counter = database_text(count, 2);
            struct marked_total total = {key_in(count),
                                         counter ? counter_named(counter) : COUNTER_COUNT,
                                         sqlite3_column_int64(count, 3)};
            g_array_append_val(mark->totals, total);
        }
    }
    return marks;
}
