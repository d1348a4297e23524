#include "store/store.h"

#include "model/error.h"
#include "store/refile.h"
#include "store/retention.h"
#include "store/samples.h"
#include "store/topology.h"

struct store {
    struct database *database;
    struct clock_setting clock; /* at the last sweep stored */
    /* These mirror the database. They are empty until needed, and after a rollback. */
    struct samples *samples;
    struct snapshot *topology;
    struct timeline watched;
};

static void forget_mirrors(struct store *store)
{
    g_clear_pointer(&store->samples, samples_free);
    g_clear_pointer(&store->topology, snapshot_unref);
    store->watched = (struct timeline){0};
}

static void load_mirrors(struct store *store)
{
    if (!store->samples) {
        store->samples = samples_load(store->database);
        store->topology = topology_read(store->database);
    }
}

static bool finish(struct store *store, GError **error)
{
    if (database_finish(store->database, error))
        return true;
    forget_mirrors(store);
    return false;
}

struct store *store_open(const char *path, bool simulated, GError **error)
{
    g_autoptr(Database) database = database_open_writer(path, error);
    if (!database)
        return NULL;
    database_begin(database);
    /* Marked before any sweep, since a daemon that is blind stores alerts too. */
    database_run(database, "INSERT OR IGNORE INTO fabric VALUES (1, ?, 0, 0, 0, 0)", "u",
                 simulated);
    database_run(database,
                 "UPDATE fabric SET simulated = ? WHERE swept_at = 0 "
                 "AND NOT EXISTS (SELECT * FROM event)",
                 "u", simulated);
    bool holds_simulated = database_integer(database, "SELECT simulated FROM fabric", "");
    if (!database_finish(database, error))
        return NULL;
    if (holds_simulated != simulated) {
        error_set(error,
                  "%s holds %s data, which is never mixed with %s data. Choose another "
                  "database with --db",
                  path, simulated ? "real" : "simulated", simulated ? "simulated" : "real");
        return NULL;
    }
    struct store *store = g_new0(struct store, 1);
    store->database = g_steal_pointer(&database);
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    forget_mirrors(store);
    database_close(store->database);
    g_free(store);
}

int64_t store_swept_at_us(struct database *database)
{
    return database_integer(database, "SELECT swept_at FROM fabric", "");
}

struct snapshot *store_recall(struct store *store, const struct moment *now)
{
    load_mirrors(store);
    if (!store->topology->known_node_count)
        return NULL;
    struct snapshot *snapshot = snapshot_copy_topology(store->topology);
    snapshot_seal(snapshot, 0);
    snapshot->taken_at_us = store_swept_at_us(store->database);
    /* Only the wall clock spans a restart. */
    snapshot->steady_us = now->steady_us - (now->wall_us - snapshot->taken_at_us);
    topology_read_fabric(store->database, snapshot);
    retention_read_timeline(store->database, &snapshot->watched, SNAPSHOT_LONGEST_STEP_US);
    samples_recall(store->samples, snapshot);
    return snapshot;
}

struct database *store_database(struct store *store)
{
    return store->database;
}

static void clear_write(void *pointer)
{
    struct store_write *write = pointer;
    if (write->free)
        write->free(write->data);
}

struct store_batch *store_batch_new(int64_t at_us)
{
    struct store_batch *batch = g_new(struct store_batch, 1);
    *batch = (struct store_batch){
        .at_us = at_us,
        .increases = g_array_new(FALSE, FALSE, sizeof(struct error_increase)),
        .events = events_new(),
        .alerts = alerts_new(),
        .writes = g_array_new(FALSE, FALSE, sizeof(struct store_write)),
    };
    g_array_set_clear_func(batch->writes, clear_write);
    return batch;
}

void store_batch_add(struct store_batch *batch, struct store_write write)
{
    g_array_append_val(batch->writes, write);
}

void store_batch_free(struct store_batch *batch)
{
    if (!batch)
        return;
    snapshot_unref(batch->snapshot);
    g_array_unref(batch->increases);
    g_array_unref(batch->events);
    g_ptr_array_unref(batch->alerts);
    g_array_unref(batch->writes);
    g_free(batch);
}

struct statement {
    const char *sql;
    char **texts;
};

static void run_statement(struct database *database, const void *data)
{
    const struct statement *statement = data;
    sqlite3_stmt *prepared = database_query(database, statement->sql, "");
    for (int i = 0; prepared && statement->texts[i]; i++)
        sqlite3_bind_text(prepared, i + 1, statement->texts[i], -1, SQLITE_STATIC);
    database_drain(database, prepared);
}

static void free_statement(void *statement)
{
    g_strfreev(((struct statement *)statement)->texts);
    g_free(statement);
}

void store_batch_add_sql(struct store_batch *batch, const char *sql, const char *const *texts)
{
    struct statement statement = {sql, g_strdupv((char **)texts)};
    store_batch_add(batch,
                    (struct store_write){run_statement, g_memdup2(&statement, sizeof statement),
                                         free_statement});
}

static void write_snapshot(struct store *store, const struct snapshot *snapshot,
                           const struct store_policy *policy)
{
    struct database *database = store->database;
    /* Stored times only go forward, whatever the wall clock does. They are whole milliseconds,
     * so that the API's spelling of one names it exactly. */
    int64_t last_us = store_swept_at_us(store->database);
    int64_t at_us = MAX(snapshot->taken_at_us, last_us + G_TIME_SPAN_MILLISECOND);
    at_us -= at_us % G_TIME_SPAN_MILLISECOND;
    database_run(database,
                 "UPDATE fabric SET swept_at = ?, local_guid = ?, local_port = ?, kind = ?", "iiuu",
                 at_us, snapshot->local.guid, snapshot->local.number, snapshot->kind);
    topology_write(database, store->topology, snapshot, at_us);
    snapshot_unref(store->topology);
    store->topology = snapshot_copy_topology(snapshot);
    if (snapshot->readings)
        samples_write(store->samples, snapshot, at_us, policy->interval_us);
}

bool store_write(struct store *store, const struct store_batch *batch,
                 const struct store_policy *policy, GError **error)
{
    database_begin(store->database);
    if (batch->snapshot &&
        refile_if_put_right(store->database, store->clock, batch->snapshot, policy->interval_us))
        forget_mirrors(store);
    load_mirrors(store);
    if (batch->snapshot)
        write_snapshot(store, batch->snapshot, policy);
    journal_write_increases(store->database, batch->increases, batch->at_us);
    journal_write_events(store->database, batch->events);
    journal_write_alerts(store->database, batch->alerts);
    for (unsigned i = 0; i < batch->writes->len; i++) {
        const struct store_write *write = &g_array_index(batch->writes, struct store_write, i);
        write->write(store->database, write->data);
    }
    retention_apply(store->database, policy, &store->watched, batch->at_us);
    if (!finish(store, error))
        return false;
    if (batch->snapshot)
        store->clock = refile_setting_after(store->clock, batch->snapshot);
    return true;
}
