#include "store/topology.h"

#include "formats/json_io_unit.h"
#include "store/layout.h"

#include <string.h>

/* X(column, member): the settings that are stored as they are. */
#define NODE_SETTINGS(X)                                                                           \
    X(system_guid, system_guid)                                                                    \
    X(vendor_id, vendor_id)                                                                        \
    X(device_id, device_id)                                                                        \
    X(revision, revision)                                                                          \
    X(enhanced_port0, enhanced_port0)                                                              \
    X(io_unit_known, io_unit_known)                                                                \
    X(silent, silent)                                                                              \
    X(absent_at, absent_at_us)

#define PORT_SETTINGS(X)                                                                           \
    X(lost_at, lost_at_us)                                                                         \
    X(port_guid, guid)                                                                             \
    X(gid_prefix, gid_prefix)                                                                      \
    X(state, state)                                                                                \
    X(physical_state, physical_state)                                                              \
    X(lanes, rate.lanes)                                                                           \
    X(speed, rate.speed)                                                                           \
    X(lid, lid)                                                                                    \
    X(lmc, lmc)                                                                                    \
    X(sm_lid, sm_lid)                                                                              \
    X(mtu_bytes, mtu_bytes)                                                                        \
    X(data_vls, data_vls)                                                                          \
    X(capabilities, capabilities)                                                                  \
    X(capabilities2, capabilities2)                                                                \
    X(widths_enabled, widths_enabled)                                                              \
    X(widths_supported, widths_supported)                                                          \
    X(speeds_enabled, speeds_enabled)                                                              \
    X(speeds_supported, speeds_supported)                                                          \
    X(mtu_supported_bytes, mtu_supported_bytes)                                                    \
    X(vls_supported, vls_supported)                                                                \
    X(lanes_transmitting, lanes_transmitting)                                                      \
    X(lanes_receiving, lanes_receiving)                                                            \
    X(link_quality, link_quality)                                                                  \
    X(physical_error_limit, physical_error_limit)                                                  \
    X(overrun_error_limit, overrun_error_limit)                                                    \
    X(error_actions, error_actions)                                                                \
    X(enforces_pkey_inbound, enforces_pkey_inbound)                                                \
    X(enforces_pkey_outbound, enforces_pkey_outbound)                                              \
    X(known, known)

#define AS_COLUMN(column, member) ", " #column
#define AS_PARAMETER(column, member) ", ?"
#define AS_TYPE(column, member) "i"
#define AS_ARGUMENT(column, member) , (int64_t)item->member
#define AS_DIFFERENCE(column, member) || a->member != b->member
#define AS_ASSIGNMENT(column, member) item->member = sqlite3_column_int64(row, next_column++);

static struct port_key far_key(const struct snapshot *snapshot, uint32_t port)
{
    uint32_t far = port_far_end(&snapshot->ports[port]);
    return far == NO_INDEX ? (struct port_key){0} : snapshot_port_key(snapshot, far);
}

static bool nodes_differ(const struct node *a, const struct node *b)
{
    return a->type != b->type || a->port_count != b->port_count ||
           !io_unit_equal(a->io_unit, b->io_unit) ||
           strcmp(a->description, b->description) != 0 NODE_SETTINGS(AS_DIFFERENCE);
}

static bool ports_differ(const struct snapshot *stored, uint32_t old, const struct snapshot *now,
                         uint32_t port)
{
    const struct port *a = &stored->ports[old], *b = &now->ports[port];
    return port_key_compare(far_key(stored, old), far_key(now, port)) !=
           0 PORT_SETTINGS(AS_DIFFERENCE);
}

static void write_nodes(struct database *database, const struct snapshot *stored,
                        const struct snapshot *now, int64_t at_us)
{
    for (uint32_t index = 0; index < stored->known_node_count; index++) {
        const struct node *old = &stored->nodes[index];
        uint32_t node = snapshot_recall_node(now, old->guid);
        if (node == NO_INDEX || nodes_differ(old, &now->nodes[node]))
            database_run(database, "UPDATE node SET until = ? WHERE guid = ? AND until IS NULL",
                         "ii", at_us, old->guid);
    }
    for (const struct node *item = now->nodes; item < now->nodes + now->known_node_count; item++) {
        uint32_t old = snapshot_recall_node(stored, item->guid);
        if (old != NO_INDEX && !nodes_differ(&stored->nodes[old], item))
            continue;
        g_autofree char *io_unit = json_io_unit_format(item->io_unit);
        database_run(
            database,
            "INSERT INTO node (since, guid, description, type, port_count, io_unit" NODE_SETTINGS(
                AS_COLUMN) ") VALUES (?, ?, ?, ?, ?, ?" NODE_SETTINGS(AS_PARAMETER) ")",
            "iituut" NODE_SETTINGS(AS_TYPE), at_us, item->guid, item->description, item->type,
            item->port_count, io_unit NODE_SETTINGS(AS_ARGUMENT));
    }
}

static void write_ports(struct database *database, const struct snapshot *stored,
                        const struct snapshot *now, int64_t at_us)
{
    g_autofree bool *unchanged = g_new0(bool, now->known_port_count + 1);
    for (uint32_t old = 0; old < stored->known_port_count; old++) {
        struct port_key key = snapshot_port_key(stored, old);
        uint32_t port = snapshot_recall_port(now, key);
        if (port != NO_INDEX && !ports_differ(stored, old, now, port))
            unchanged[port] = true;
        else
            database_run(
                database,
                "UPDATE port SET until = ? WHERE guid = ? AND number = ? AND until IS NULL", "iiu",
                at_us, key.guid, key.number);
    }
    for (uint32_t port = 0; port < now->known_port_count; port++) {
        if (unchanged[port])
            continue;
        const struct port *item = &now->ports[port];
        struct port_key key = snapshot_port_key(now, port), far = far_key(now, port);
        database_run(database,
                     "INSERT INTO port (since, guid, number, peer_guid, peer_number" PORT_SETTINGS(
                         AS_COLUMN) ") VALUES (?, ?, ?, ?, ?" PORT_SETTINGS(AS_PARAMETER) ")",
                     "iiuiu" PORT_SETTINGS(AS_TYPE), at_us, key.guid, key.number, far.guid,
                     far.number PORT_SETTINGS(AS_ARGUMENT));
    }
}

void topology_write(struct database *database, const struct snapshot *stored,
                    const struct snapshot *now, int64_t at_us)
{
    write_nodes(database, stored, now, at_us);
    write_ports(database, stored, now, at_us);
}

static bool read_node(struct snapshot *snapshot, sqlite3_stmt *row)
{
    int type = sqlite3_column_int(row, 2), next_column = 5;
    if (type < NODE_ADAPTER || type >= NODE_TYPE_COUNT)
        return false;
    uint32_t index =
        snapshot_add_node(snapshot, sqlite3_column_int64(row, 0), type, sqlite3_column_int(row, 3));
    if (index == NO_INDEX)
        return false;
    struct node *item = &snapshot->nodes[index];
    const char *description = database_text(row, 1);
    node_set_description(item, description, sqlite3_column_bytes(row, 1));
    json_auto_t *io_unit =
        json_loadb(sqlite3_column_blob(row, 4), sqlite3_column_bytes(row, 4), 0, NULL);
    item->io_unit = io_unit ? json_io_unit_parse(io_unit) : NULL;
    NODE_SETTINGS(AS_ASSIGNMENT)
    return true;
}

static uint32_t port_in_columns(const struct snapshot *snapshot, sqlite3_stmt *row, int column)
{
    return snapshot_recall_port(snapshot, (struct port_key){sqlite3_column_int64(row, column),
                                                            sqlite3_column_int(row, column + 1)});
}

static bool read_port(struct snapshot *snapshot, sqlite3_stmt *row)
{
    uint32_t index = port_in_columns(snapshot, row, 0);
    if (index == NO_INDEX)
        return false;
    struct port *item = &snapshot->ports[index];
    int next_column = 4;
    PORT_SETTINGS(AS_ASSIGNMENT)
    *(item->lost_at_us ? &item->lost_peer : &item->peer) = port_in_columns(snapshot, row, 2);
    return item->state < PORT_STATE_COUNT && item->physical_state < PHYSICAL_STATE_COUNT &&
           item->rate.speed < SPEED_COUNT &&
           (item->speeds_enabled | item->speeds_supported) < RATE_BIT(SPEED_COUNT);
}

static bool are_links_mutual(const struct snapshot *snapshot)
{
    for (uint32_t index = 0; index < snapshot->port_count; index++) {
        const struct port *port = &snapshot->ports[index];
        if ((port->peer != NO_INDEX && snapshot->ports[port->peer].peer != index) ||
            (port->lost_peer != NO_INDEX && snapshot->ports[port->lost_peer].lost_peer != index))
            return false;
    }
    return true;
}

#define HOLDS_THEN " WHERE since <= ?1 AND (until IS NULL OR until > ?1)"

static struct snapshot *read_rows(struct database *database, int64_t at_us)
{
    g_autoptr(Snapshot) snapshot = snapshot_new();
    bool sound = true;
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT guid, description, type, port_count, io_unit" NODE_SETTINGS(
                           AS_COLUMN) " FROM node" HOLDS_THEN,
                       "i", at_us);
    while (database_next(database, row))
        sound &= read_node(snapshot, row);
    row = database_query(database,
                         "SELECT guid, number, peer_guid, peer_number" PORT_SETTINGS(
                             AS_COLUMN) " FROM port" HOLDS_THEN,
                         "i", at_us);
    while (database_next(database, row))
        sound &= read_port(snapshot, row);
    if (!sound || !are_links_mutual(snapshot)) {
        database_report_damage(database, "node or port");
        return snapshot_new();
    }
    snapshot_seal(snapshot, 0);
    return g_steal_pointer(&snapshot);
}

struct snapshot *topology_read(struct database *database)
{
    return read_rows(database, INT64_MAX);
}

int64_t topology_earliest_us(struct database *database)
{
    /* The oldest row is the first, and if none has been dropped, it is of the first sweep. */
    int64_t horizon_us = layout_horizon(database, HORIZON_TOPOLOGY);
    return horizon_us ? horizon_us
                      : database_integer(database, "SELECT since FROM node ORDER BY rowid", "");
}

struct snapshot *topology_read_at(struct database *database, int64_t at_us)
{
    int64_t earliest_us = topology_earliest_us(database);
    if (!earliest_us || at_us < earliest_us)
        return NULL;
    struct snapshot *snapshot = read_rows(database, at_us);
    snapshot->taken_at_us = at_us;
    topology_read_fabric(database, snapshot);
    return snapshot;
}

void topology_read_fabric(struct database *database, struct snapshot *snapshot)
{
    sqlite3_stmt *row =
        database_query(database, "SELECT simulated, local_guid, local_port, kind FROM fabric", "");
    while (database_next(database, row)) {
        snapshot->simulated = sqlite3_column_int(row, 0);
        snapshot->local =
            (struct port_key){sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2)};
        snapshot->kind = sqlite3_column_int(row, 3) ? FABRIC_OMNI_PATH : FABRIC_INFINIBAND;
    }
}
