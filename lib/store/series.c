#include "store/series.h"

#include "store/layout.h"

static void rename_node(GArray *series, uint64_t from, uint64_t to)
{
    for (unsigned id = 0; id < series->len; id++)
        if (g_array_index(series, struct port_key, id).guid == from)
            g_array_index(series, struct port_key, id).guid = to;
}

GArray *series_list(struct database *database, int64_t at_us)
{
    GArray *series = g_array_new(FALSE, FALSE, sizeof(struct port_key));
    sqlite3_stmt *row = database_query(database, "SELECT guid, number FROM series ORDER BY id", "");
    while (database_next(database, row)) {
        struct port_key key = {sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1)};
        g_array_append_val(series, key);
    }
    row = database_query(database,
                         "SELECT old_guid, new_guid FROM replacement WHERE at > ? ORDER BY id DESC",
                         "i", at_us);
    while (database_next(database, row)) {
        /* The old node may have come back since, to begin other series. */
        rename_node(series, sqlite3_column_int64(row, 0), 0);
        rename_node(series, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 0));
    }
    return series;
}

uint32_t series_find(struct database *database, struct port_key port)
{
    /* Ids are read plus one, so that a miss comes out as NO_INDEX. */
    for (int64_t replacement = 0;;) {
        uint32_t series =
            database_integer(database, "SELECT id + 1 FROM series WHERE guid = ? AND number = ?",
                             "iu", port.guid, port.number);
        if (series && !replacement)
            return series - 1;
        /* A node that was asked for left last of all; a successor, next after it came. */
        replacement = database_integer(database,
                                       "SELECT iif(?2, min(id), max(id)) FROM replacement "
                                       "WHERE old_guid = ?1 AND id > ?2",
                                       "ii", port.guid, replacement);
        if (!replacement)
            return series - 1;
        port.guid = database_integer(database, "SELECT new_guid FROM replacement WHERE id = ?", "i",
                                     replacement);
    }
}

static bool has_series(struct database *database, uint64_t guid)
{
    return database_integer(database, "SELECT 1 FROM series WHERE guid = ?", "i", guid);
}

/* The node of this one's type whose port of the same number last had this port's link; or 0. */
static uint64_t last_holder(struct database *database, const struct snapshot *snapshot,
                            uint32_t port)
{
    struct port_key near = snapshot_port_key(snapshot, port);
    struct port_key far = snapshot_port_key(snapshot, snapshot->ports[port].peer);
    return database_integer(
        database,
        "SELECT peer_guid FROM (SELECT peer_guid, peer_number FROM port WHERE guid = ?1 "
        "AND number = ?2 AND peer_guid NOT IN (0, ?3) ORDER BY since DESC LIMIT 1) "
        "WHERE peer_number = ?4 AND EXISTS (SELECT * FROM node WHERE guid = peer_guid AND type = "
        "?5)",
        "iuiuu", far.guid, far.number, near.guid, near.number,
        snapshot_node_of(snapshot, port)->type);
}

static void take_over_position(struct database *database, GArray *series,
                               const struct snapshot *snapshot, const struct node *node,
                               int64_t at_us)
{
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint64_t old =
            snapshot->ports[port].peer == NO_INDEX ? 0 : last_holder(database, snapshot, port);
        if (!old || snapshot_find_node(snapshot, old) != NO_INDEX || !has_series(database, old))
            continue;
        database_run(database, "UPDATE series SET guid = ? WHERE guid = ?", "ii", node->guid, old);
        database_run(database, "INSERT INTO replacement VALUES (NULL, ?, ?, ?)", "iii", at_us, old,
                     node->guid);
        rename_node(series, old, node->guid);
        return;
    }
}

uint32_t *series_ports(const GArray *series, const struct snapshot *snapshot)
{
    uint32_t *ports = g_new(uint32_t, series->len + 1);
    for (unsigned id = 0; id < series->len; id++)
        ports[id] = snapshot_recall_port(snapshot, g_array_index(series, struct port_key, id));
    return ports;
}

/* The ports that have been read but have no series, given each series' port. */
static GArray *list_newcomers(const struct snapshot *snapshot, const uint32_t *ports,
                              unsigned count)
{
    g_autofree bool *is_covered = g_new0(bool, snapshot->known_port_count + 1);
    for (unsigned id = 0; id < count; id++)
        if (ports[id] != NO_INDEX)
            is_covered[ports[id]] = true;
    GArray *newcomers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t port = 0; port < snapshot->port_count; port++)
        if (!is_covered[port] && snapshot->readings[port].has_total)
            g_array_append_val(newcomers, port);
    return newcomers;
}

static void add_series(struct database *database, GArray *series, struct port_key key)
{
    if (series->len >= 1U << LAYOUT_SERIES_BITS ||
        database_integer(database, "SELECT 1 FROM series WHERE guid = ? AND number = ?", "iu",
                         key.guid, key.number))
        return;
    database_run(database, "INSERT INTO series VALUES (?, ?, ?)", "uiu", series->len, key.guid,
                 key.number);
    g_array_append_val(series, key);
}

uint32_t *series_update(struct database *database, GArray *series, const struct snapshot *snapshot,
                        int64_t at_us)
{
    g_autofree uint32_t *ports = series_ports(series, snapshot);
    g_autoptr(GArray) newcomers = list_newcomers(snapshot, ports, series->len);
    if (!newcomers->len)
        return g_steal_pointer(&ports);
    bool is_first_sweep = !series->len;
    for (unsigned i = 0; i < newcomers->len; i++) {
        uint32_t port = g_array_index(newcomers, uint32_t, i);
        const struct node *node = snapshot_node_of(snapshot, port);
        if (!is_first_sweep && !has_series(database, node->guid))
            take_over_position(database, series, snapshot, node, at_us);
        add_series(database, series, snapshot_port_key(snapshot, port));
    }
    return series_ports(series, snapshot);
}
