#include "model/snapshot.h"

#include <stdlib.h>
#include <string.h>

struct snapshot *snapshot_new(void)
{
    struct snapshot *snapshot = g_atomic_rc_box_new0(struct snapshot);
    snapshot->index_by_guid = guid_table_new(NULL);
    return snapshot;
}

struct snapshot *snapshot_ref(const struct snapshot *snapshot)
{
    return g_atomic_rc_box_acquire((struct snapshot *)snapshot);
}

static void clear_readings(struct snapshot *snapshot, uint32_t first, uint32_t end)
{
    for (uint32_t port = first; snapshot->readings && port < end; port++)
        reading_clear(&snapshot->readings[port]);
}

static void clear(void *pointer)
{
    struct snapshot *snapshot = pointer;
    for (uint32_t node = 0; node < snapshot->known_node_count; node++)
        node_release(&snapshot->nodes[node]);
    g_hash_table_unref(snapshot->index_by_guid);
    g_free(snapshot->nodes);
    g_free(snapshot->ports);
    clear_readings(snapshot, 0, snapshot->known_port_count);
    g_free(snapshot->readings);
    g_free(snapshot->managers);
}

void snapshot_unref(struct snapshot *snapshot)
{
    if (snapshot)
        g_atomic_rc_box_release_full(snapshot, clear);
}

static void index_node(struct snapshot *snapshot, uint32_t node)
{
    g_hash_table_insert(snapshot->index_by_guid, GUID_KEY(snapshot->nodes[node].guid),
                        GUINT_TO_POINTER(node + 1));
}

struct snapshot *snapshot_copy_topology(const struct snapshot *snapshot)
{
    uint32_t nodes = snapshot->known_node_count, ports = snapshot->known_port_count;
    struct snapshot *copy = g_atomic_rc_box_new(struct snapshot);
    *copy = *snapshot;
    copy->nodes = g_memdup2(snapshot->nodes, nodes * sizeof *copy->nodes);
    copy->ports = g_memdup2(snapshot->ports, ports * sizeof *copy->ports);
    copy->readings = NULL;
    copy->managers =
        g_memdup2(snapshot->managers, snapshot->manager_count * sizeof *copy->managers);
    copy->node_count = copy->node_capacity = nodes;
    copy->port_count = copy->port_capacity = ports;
    copy->index_by_guid = guid_table_new(NULL);
    for (uint32_t node = 0; node < nodes; node++) {
        node_acquire(&copy->nodes[node]);
        index_node(copy, node);
    }
    return copy;
}

static void reserve(struct snapshot *snapshot, uint32_t nodes, uint32_t ports)
{
    if (nodes > snapshot->node_capacity) {
        snapshot->node_capacity = nodes + nodes / 2;
        snapshot->nodes = g_renew(struct node, snapshot->nodes, snapshot->node_capacity);
    }
    if (ports > snapshot->port_capacity) {
        snapshot->port_capacity = ports + ports / 2;
        snapshot->ports = g_renew(struct port, snapshot->ports, snapshot->port_capacity);
        if (snapshot->readings)
            snapshot->readings =
                g_renew(struct reading, snapshot->readings, snapshot->port_capacity);
    }
}

uint32_t snapshot_add_node(struct snapshot *snapshot, uint64_t guid, enum node_type type,
                           unsigned port_count)
{
    uint32_t index = snapshot->node_count;
    struct node node = {
        .guid = guid, .type = type, .port_count = port_count, .first_port = snapshot->port_count};
    uint32_t end = node_end_port(&node);
    if (port_count > NODE_MAX_PORTS || index >= SNAPSHOT_MAX_NODES || end > SNAPSHOT_MAX_PORTS ||
        snapshot_recall_node(snapshot, guid) != NO_INDEX)
        return NO_INDEX;

    reserve(snapshot, index + 1, end);
    node_set_description(&node, "", 0);
    snapshot->nodes[index] = node;
    for (uint32_t port = node.first_port; port < end; port++) {
        snapshot->ports[port] = (struct port){
            .node = index,
            .number = port - node.first_port + node_lowest_port(&node),
            .peer = NO_INDEX,
            .lost_peer = NO_INDEX,
        };
        if (snapshot->readings)
            snapshot->readings[port] = (struct reading){0};
    }
    snapshot->node_count = snapshot->known_node_count = index + 1;
    snapshot->port_count = snapshot->known_port_count = end;
    index_node(snapshot, index);
    return index;
}

void snapshot_add_readings(struct snapshot *snapshot)
{
    if (!snapshot->readings)
        snapshot->readings = g_new0(struct reading, MAX(snapshot->port_capacity, 1));
}

bool snapshot_add_manager(struct snapshot *snapshot, struct manager manager)
{
    if (snapshot->manager_count == SNAPSHOT_MAX_MANAGERS)
        return false;
    snapshot->managers = g_renew(struct manager, snapshot->managers, snapshot->manager_count + 1);
    snapshot->managers[snapshot->manager_count++] = manager;
    return true;
}

static void forget_lost_link(struct snapshot *snapshot, uint32_t port)
{
    struct port *near = &snapshot->ports[port];
    if (near->lost_peer == NO_INDEX)
        return;
    struct port *far = &snapshot->ports[near->lost_peer];
    near->lost_peer = far->lost_peer = NO_INDEX;
    near->lost_at_us = far->lost_at_us = 0;
}

void snapshot_connect(struct snapshot *snapshot, uint32_t a, uint32_t b)
{
    g_assert(a != b && snapshot->ports[a].peer == NO_INDEX && snapshot->ports[b].peer == NO_INDEX);
    forget_lost_link(snapshot, a);
    forget_lost_link(snapshot, b);
    snapshot->ports[a].peer = b;
    snapshot->ports[b].peer = a;
}

void snapshot_lose_link(struct snapshot *snapshot, uint32_t port, int64_t wall_us)
{
    struct port *near = &snapshot->ports[port];
    if (near->peer == NO_INDEX)
        return;
    struct port *far = &snapshot->ports[near->peer];
    near->lost_peer = near->peer;
    far->lost_peer = port;
    near->peer = far->peer = NO_INDEX;
    near->lost_at_us = far->lost_at_us = wall_us;
}

void snapshot_drop_node(struct snapshot *snapshot, uint32_t node)
{
    g_hash_table_remove(snapshot->index_by_guid, GUID_KEY(snapshot->nodes[node].guid));
    snapshot->nodes[node].absent_at_us = SNAPSHOT_LONG_AGO_US;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    if (!a->absent_at_us != !b->absent_at_us)
        return a->absent_at_us ? 1 : -1;
    return (a->guid > b->guid) - (a->guid < b->guid);
}

static bool is_forgotten(const struct node *node, int64_t forget_before_us)
{
    return node->absent_at_us && node->absent_at_us < forget_before_us;
}

static bool is_in_order(const struct snapshot *snapshot, int64_t forget_before_us)
{
    for (uint32_t node = 0; node < snapshot->known_node_count; node++)
        if (is_forgotten(&snapshot->nodes[node], forget_before_us) ||
            (node && compare_nodes(&snapshot->nodes[node - 1], &snapshot->nodes[node]) > 0))
            return false;
    return true;
}

/* Moves element i to moved_to[i], in place: readings are most of the daemon's memory. */
static void permute_ports(struct snapshot *snapshot, uint32_t *moved_to, uint32_t count)
{
    for (uint32_t here = 0; here < count; here++) {
        for (uint32_t there; (there = moved_to[here]) != here && there != NO_INDEX;) {
            struct port port = snapshot->ports[there];
            snapshot->ports[there] = snapshot->ports[here];
            snapshot->ports[here] = port;
            if (snapshot->readings) {
                struct reading reading = snapshot->readings[there];
                snapshot->readings[there] = snapshot->readings[here];
                snapshot->readings[here] = reading;
            }
            moved_to[here] = moved_to[there];
            moved_to[there] = there;
        }
    }
}

static void sort_nodes(struct snapshot *snapshot, int64_t forget_before_us)
{
    uint32_t old_ports = snapshot->known_port_count, nodes = 0, ports = 0;
    g_autofree uint32_t *moved_to = g_new(uint32_t, old_ports + 1);
    memset(moved_to, 0xff, old_ports * sizeof *moved_to);
    qsort(snapshot->nodes, snapshot->known_node_count, sizeof *snapshot->nodes, compare_nodes);
    g_hash_table_remove_all(snapshot->index_by_guid);

    for (uint32_t old = 0; old < snapshot->known_node_count; old++) {
        struct node node = snapshot->nodes[old];
        if (is_forgotten(&node, forget_before_us)) {
            clear_readings(snapshot, node.first_port, node_end_port(&node));
            node_release(&node);
            continue;
        }
        uint32_t first_port = ports;
        for (uint32_t port = node.first_port; port < node_end_port(&node); port++) {
            snapshot->ports[port].node = nodes;
            moved_to[port] = ports++;
        }
        node.first_port = first_port;
        snapshot->nodes[nodes] = node;
        index_node(snapshot, nodes++);
    }
    for (uint32_t old = 0; old < old_ports; old++) {
        struct port *port = &snapshot->ports[old];
        if (port->peer != NO_INDEX)
            port->peer = moved_to[port->peer];
        if (port->lost_peer != NO_INDEX)
            port->lost_peer = moved_to[port->lost_peer];
    }
    permute_ports(snapshot, moved_to, old_ports);
    snapshot->known_node_count = nodes;
    snapshot->known_port_count = ports;
}

static void share_switch_address(struct snapshot *snapshot, const struct node *node)
{
    struct port *management = &snapshot->ports[node->first_port];
    if (!management->guid)
        management->guid = node->guid;
    for (struct port *port = management + 1; port <= management + node->port_count; port++) {
        port->guid = management->guid;
        port->lid = management->lid;
        port->lmc = management->lmc;
        port->known = (port->known & ~PORT_KNOWS_LMC) | (management->known & PORT_KNOWS_LMC);
    }
}

void snapshot_seal(struct snapshot *snapshot, int64_t forget_before_us)
{
    for (uint32_t port = 0; port < snapshot->known_port_count; port++) {
        const struct node *node = snapshot_node_of(snapshot, port);
        if (node->absent_at_us)
            snapshot_lose_link(snapshot, port, node->absent_at_us);
        if (snapshot->ports[port].lost_at_us < forget_before_us ||
            is_forgotten(node, forget_before_us))
            forget_lost_link(snapshot, port);
    }
    if (!is_in_order(snapshot, forget_before_us))
        sort_nodes(snapshot, forget_before_us);

    snapshot->node_count = snapshot->port_count = 0;
    for (uint32_t index = 0; index < snapshot->known_node_count; index++) {
        const struct node *node = &snapshot->nodes[index];
        if (node->type == NODE_SWITCH)
            share_switch_address(snapshot, node);
        if (!node->absent_at_us) {
            snapshot->node_count = index + 1;
            snapshot->port_count = node_end_port(node);
        }
    }
}

void snapshot_seal_after(struct snapshot *snapshot, const struct snapshot *last,
                         int64_t forget_after_us)
{
    snapshot->watched = last->watched;
    timeline_move(&snapshot->watched, snapshot->taken_at_us, SNAPSHOT_LONGEST_STEP_US);
    int64_t before_us = timeline_ago(&snapshot->watched, forget_after_us);
    snapshot_seal(snapshot, MAX(before_us, SNAPSHOT_LONG_AGO_US + 1));
}

void snapshot_carry_readings(struct snapshot *snapshot, const struct snapshot *last)
{
    snapshot_add_readings(snapshot);
    for (uint32_t index = 0; index < snapshot->known_node_count; index++) {
        const struct node *node = &snapshot->nodes[index];
        uint32_t old_node = last->readings ? snapshot_recall_node(last, node->guid) : NO_INDEX;
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            uint32_t old = old_node == NO_INDEX
                               ? NO_INDEX
                               : node_port(&last->nodes[old_node], snapshot->ports[port].number);
            reading_clear(&snapshot->readings[port]);
            if (old != NO_INDEX)
                snapshot->readings[port] = reading_copy(&last->readings[old]);
            reading_expire(&snapshot->readings[port]);
        }
    }
}

struct snapshot *snapshot_without_readings(const struct snapshot *snapshot)
{
    if (!snapshot->readings)
        return snapshot_ref(snapshot);
    struct snapshot *copy = snapshot_copy_topology(snapshot);
    snapshot_seal(copy, 0);
    return copy;
}

struct snapshot *snapshot_copy_as_unknown(const struct snapshot *snapshot)
{
    struct snapshot *copy = snapshot_copy_topology(snapshot);
    snapshot_seal(copy, 0);
    snapshot_carry_readings(copy, snapshot);
    for (uint32_t port = 0; port < copy->port_count; port++) {
        copy->ports[port].state = PORT_UNKNOWN;
        copy->ports[port].physical_state = PHYSICAL_UNKNOWN;
        copy->ports[port].known &= ~PORT_KNOWS_LINK_QUALITY;
    }
    for (uint32_t i = 0; i < copy->manager_count; i++)
        copy->managers[i].state = MANAGER_UNKNOWN;
    copy->managers_read = false;
    copy->sa_state = SA_UNKNOWN;
    return copy;
}

uint32_t snapshot_recall_node(const struct snapshot *snapshot, uint64_t guid)
{
    /* Indexes are stored plus one, so that a miss comes out as NO_INDEX. */
    return GPOINTER_TO_UINT(g_hash_table_lookup(snapshot->index_by_guid, GUID_KEY(guid))) - 1;
}

uint32_t snapshot_recall_port(const struct snapshot *snapshot, struct port_key key)
{
    uint32_t node = snapshot_recall_node(snapshot, key.guid);
    return node == NO_INDEX ? NO_INDEX : node_port(&snapshot->nodes[node], key.number);
}

uint32_t snapshot_find_node(const struct snapshot *snapshot, uint64_t guid)
{
    uint32_t node = snapshot_recall_node(snapshot, guid);
    return node < snapshot->node_count ? node : NO_INDEX;
}

uint32_t snapshot_find_port(const struct snapshot *snapshot, struct port_key key)
{
    uint32_t port = snapshot_recall_port(snapshot, key);
    return port < snapshot->port_count ? port : NO_INDEX;
}

static int claim_to_lead(const struct snapshot *snapshot, uint32_t port)
{
    return 2 * (port < snapshot->port_count) +
           (snapshot_node_of(snapshot, port)->type == NODE_SWITCH);
}

uint32_t snapshot_leading_end(const struct snapshot *snapshot, uint32_t port)
{
    uint32_t far = port_far_end(&snapshot->ports[port]);
    if (far == NO_INDEX)
        return port;
    int lead = claim_to_lead(snapshot, port) - claim_to_lead(snapshot, far);
    return lead > 0 || (lead == 0 && port < far) ? port : far;
}

struct rate snapshot_link_rate(const struct snapshot *snapshot, uint32_t port)
{
    uint32_t peer = snapshot->ports[port].peer;
    if (peer == NO_INDEX)
        return snapshot->ports[port].rate;
    const struct port *a = &snapshot->ports[MIN(port, peer)],
                      *b = &snapshot->ports[MAX(port, peer)];
    if (a->state == PORT_UNKNOWN && b->state != PORT_UNKNOWN)
        return b->rate;
    /* An end that cannot tell FDR10 from QDR says QDR. */
    if (a->rate.speed == SPEED_QDR && b->rate.speed == SPEED_FDR10)
        return b->rate;
    return rate_gbps(a->rate) > 0 || b->state == PORT_UNKNOWN || !b->rate.lanes ? a->rate : b->rate;
}

bool snapshot_same_topology(const struct snapshot *a, const struct snapshot *b)
{
    if (a->node_count != b->node_count || a->port_count != b->port_count)
        return false;
    for (uint32_t node = 0; node < a->node_count; node++)
        if (a->nodes[node].guid != b->nodes[node].guid ||
            strcmp(a->nodes[node].name, b->nodes[node].name) != 0)
            return false;
    for (uint32_t index = 0; index < a->port_count; index++) {
        const struct port *x = &a->ports[index], *y = &b->ports[index];
        if (x->peer != y->peer || x->lost_peer != y->lost_peer || x->rate.lanes != y->rate.lanes ||
            x->rate.speed != y->rate.speed || x->gid_prefix != y->gid_prefix ||
            port_is_up(x) != port_is_up(y))
            return false;
    }
    return true;
}

struct census snapshot_census(const struct snapshot *snapshot)
{
    struct census census = {0};
    for (uint32_t node = 0; node < snapshot->node_count; node++)
        census.nodes[snapshot->nodes[node].type]++;
    for (uint32_t port = 0; port < snapshot->port_count; port++) {
        census.links += snapshot_starts_link(snapshot, port);
        if (snapshot->readings && snapshot->readings[port].wanted) {
            census.ports_wanted++;
            census.ports_read += reading_is_fresh(&snapshot->readings[port]);
        }
    }
    return census;
}
