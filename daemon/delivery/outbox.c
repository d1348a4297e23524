#include "daemon/delivery/outbox.h"

#include "model/text.h"

struct outboxes {
    GHashTable *by_receiver;
    int64_t last_id;
};

static void free_post(void *post)
{
    g_ref_string_release(((struct post *)post)->body);
    g_free(post);
}

static void free_told(void *pointer)
{
    struct told *told = pointer;
    alert_unref(told->alert);
    g_free(told->summary_id);
    g_free(told);
}

static void free_outbox(void *pointer)
{
    struct outbox *outbox = pointer;
    g_queue_clear_full(&outbox->posts, free_post);
    g_hash_table_unref(outbox->told);
    g_free(outbox->receiver);
    g_free(outbox->failure);
    g_free(outbox);
}

struct outbox *outboxes_get(struct outboxes *outboxes, const char *receiver)
{
    struct outbox *outbox = g_hash_table_lookup(outboxes->by_receiver, receiver);
    if (!outbox) {
        outbox = g_new0(struct outbox, 1);
        outbox->receiver = g_strdup(receiver);
        outbox->told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_told);
        g_hash_table_insert(outboxes->by_receiver, outbox->receiver, outbox);
    }
    return outbox;
}

static void add_post(struct outbox *outbox, int64_t id, const char *body)
{
    g_queue_push_tail(&outbox->posts,
                      g_memdup2(&(struct post){id, g_ref_string_new(body)}, sizeof(struct post)));
}

static void add_told(struct outbox *outbox, const struct alert *alert, enum severity severity,
                     const char *summary_id)
{
    struct told told = {alert_ref(alert), severity, g_strdup(summary_id)};
    g_hash_table_replace(outbox->told, g_strdup(alert->id), g_memdup2(&told, sizeof told));
}

static void read_told(struct outboxes *outboxes, struct database *database, const GPtrArray *alerts)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < alerts->len; i++)
        g_hash_table_insert(by_id, ((struct alert *)alerts->pdata[i])->id, alerts->pdata[i]);
    sqlite3_stmt *row =
        database_query(database, "SELECT receiver, alert, severity, summary FROM told", "");
    while (database_next(database, row)) {
        const struct alert *alert = g_hash_table_lookup(by_id, database_text(row, 1));
        int severity = text_index(severity_names, SEVERITY_COUNT, database_text(row, 2));
        if (alert)
            add_told(outboxes_get(outboxes, database_text(row, 0)), alert, MAX(severity, 0),
                     database_text(row, 3));
    }
}

struct outboxes *outboxes_new(struct database *database, const GPtrArray *alerts)
{
    struct outboxes *outboxes = g_new0(struct outboxes, 1);
    outboxes->by_receiver = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_outbox);
    if (!database)
        return outboxes;
    sqlite3_stmt *row =
        database_query(database, "SELECT id, receiver, body FROM outbox ORDER BY id", "");
    while (database_next(database, row)) {
        outboxes->last_id = sqlite3_column_int64(row, 0);
        add_post(outboxes_get(outboxes, database_text(row, 1)), outboxes->last_id,
                 database_text(row, 2));
    }
    read_told(outboxes, database, alerts);
    return outboxes;
}

void outboxes_free(struct outboxes *outboxes)
{
    g_hash_table_unref(outboxes->by_receiver);
    g_free(outboxes);
}

void outbox_push(struct outboxes *outboxes, struct outbox *outbox, const char *body,
                 struct store_batch *batch)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, ++outboxes->last_id);
    add_post(outbox, outboxes->last_id, body);
    store_batch_add_sql(batch, "REPLACE INTO outbox VALUES (CAST(? AS INTEGER), ?, ?)",
                        (const char *[]){id, outbox->receiver, body, NULL});
}

void outbox_pop(struct outbox *outbox, struct store_batch *batch)
{
    struct post *post = g_queue_pop_head(&outbox->posts);
    g_autofree char *id = g_strdup_printf("%" PRId64, post->id);
    store_batch_add_sql(batch, "DELETE FROM outbox WHERE id = CAST(? AS INTEGER)",
                        (const char *[]){id, NULL});
    free_post(post);
}

void outbox_note_told(struct outbox *outbox, const struct alert *alert, const char *summary_id,
                      struct store_batch *batch)
{
    store_batch_add_sql(batch, "REPLACE INTO told VALUES (?, ?, ?, nullif(?, ''))",
                        (const char *[]){outbox->receiver, alert->id,
                                         severity_names[alert->finding->severity],
                                         summary_id ? summary_id : "", NULL});
    add_told(outbox, alert, alert->finding->severity, summary_id);
}

void outbox_forget_told(struct outbox *outbox, const char *id, struct store_batch *batch)
{
    store_batch_add_sql(batch, "DELETE FROM told WHERE receiver = ? AND alert = ?",
                        (const char *[]){outbox->receiver, id, NULL});
    g_hash_table_remove(outbox->told, id);
}
