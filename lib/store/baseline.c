/* It is kept whole, as a snapshot file, so that it outlives the history that is pruned. */
#include "store/baseline.h"

#include "formats/json_model.h"
#include "formats/readers.h"

#include <stdlib.h>
#include <zlib.h>

struct snapshot *baseline_read(struct database *database)
{
    sqlite3_stmt *row = database_query(database, "SELECT length, deflated FROM baseline", "");
    if (!database_next(database, row))
        return NULL;
    uLongf length = MIN((uLongf)sqlite3_column_int64(row, 0), (uLongf)TEXT_FILE_LARGE_MIB << 20);
    const Bytef *deflated = sqlite3_column_blob(row, 1);
    g_auto(TextFile) file = {"baseline", g_malloc0(length + 1)};
    bool is_whole =
        uncompress((Bytef *)file.text, &length, deflated, sqlite3_column_bytes(row, 1)) == Z_OK;
    database_drain(database, row);
    file.next = file.text;
    file.end = file.text + length;
    g_auto(Draft) draft = draft_begin(&file);
    struct snapshot *snapshot =
        is_whole && json_snapshot_read(&draft, NULL) ? draft_finish(&draft, NULL) : NULL;
    if (!snapshot)
        database_report_damage(database, "baseline");
    return snapshot;
}

static void write_row(struct database *database, const void *snapshot)
{
    database_run(database, "DELETE FROM baseline", "");
    if (!snapshot)
        return;
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    json_model_write_snapshot(snapshot, out);
    fclose(out);
    uLongf size = compressBound(length);
    g_autoptr(GByteArray) deflated = g_byte_array_set_size(g_byte_array_new(), size);
    compress(deflated->data, &size, (const Bytef *)text, length);
    free(text);
    database_run(database, "INSERT INTO baseline VALUES (?, ?)", "ib", (int64_t)length,
                 g_byte_array_set_size(deflated, size));
}

struct store_write baseline_write(const struct snapshot *snapshot)
{
    return (struct store_write){write_row, snapshot ? snapshot_ref(snapshot) : NULL,
                                (GDestroyNotify)snapshot_unref};
}
