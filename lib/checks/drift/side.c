#include "checks/drift/side.h"

static void start(struct side *side, struct side *other)
{
    const struct snapshot *fabric = side->fabric;
    side->other = other;
    side->twin = g_new(uint32_t, fabric->node_count);
    side->hidden = g_new0(bool, fabric->node_count);
    side->explained = g_new0(bool, fabric->port_count);
    for (uint32_t node = 0; node < fabric->node_count; node++)
        side->twin[node] = snapshot_find_node(other->fabric, fabric->nodes[node].guid);
}

void side_clear(struct side *side)
{
    g_free(side->twin);
    g_free(side->hidden);
    g_free(side->explained);
}

uint32_t side_twin_port(const struct side *side, uint32_t port)
{
    uint32_t twin = port == NO_INDEX ? NO_INDEX : side->twin[side->fabric->ports[port].node];
    return twin == NO_INDEX
               ? NO_INDEX
               : node_port(&side->other->fabric->nodes[twin], side->fabric->ports[port].number);
}

/* The node that the other snapshot has at the near end of this port's cable, or NO_INDEX. */
static uint32_t occupant(const struct side *side, uint32_t port)
{
    const struct port *ports = side->other->fabric->ports;
    uint32_t far = side_twin_port(side, side->fabric->ports[port].peer);
    return far == NO_INDEX || ports[far].peer == NO_INDEX ? NO_INDEX : ports[ports[far].peer].node;
}

/* The node that has most of those of this node's cables that lead anywhere, or NO_INDEX. */
static uint32_t main_occupant(const struct side *side, const struct node *node)
{
    /* Boyer and Moore's majority vote. */
    uint32_t leader = NO_INDEX;
    int lead = 0;
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint32_t vote = occupant(side, port);
        if (vote != NO_INDEX) {
            leader = lead ? leader : vote;
            lead += vote == leader ? 1 : -1;
        }
    }
    lead = 0;
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint32_t vote = occupant(side, port);
        if (vote != NO_INDEX)
            lead += vote == leader ? 1 : -1;
    }
    return lead > 0 ? leader : NO_INDEX;
}

static bool pair(struct side *side, uint32_t node, uint32_t twin)
{
    if (twin == NO_INDEX || side->twin[node] != NO_INDEX || side->other->twin[twin] != NO_INDEX ||
        side->fabric->nodes[node].type != side->other->fabric->nodes[twin].type)
        return false;
    side->twin[node] = twin;
    side->other->twin[twin] = node;
    return true;
}

/* Each replacement that is found fixes the places of its neighbours, which may be new too. */
static void pair_by_place(struct side *side)
{
    const struct snapshot *fabric = side->fabric;
    g_autofree bool *is_waiting = g_new0(bool, fabric->node_count);
    GQueue waiting = G_QUEUE_INIT;
    for (uint32_t index = 0; index < fabric->node_count; index++)
        if ((is_waiting[index] = side->twin[index] == NO_INDEX))
            g_queue_push_tail(&waiting, GUINT_TO_POINTER(index));
    while (waiting.length) {
        uint32_t index = GPOINTER_TO_UINT(g_queue_pop_head(&waiting));
        const struct node *node = &fabric->nodes[index];
        is_waiting[index] = false;
        if (!pair(side, index, main_occupant(side, node)))
            continue;
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            uint32_t far = fabric->ports[port].peer;
            uint32_t neighbour = far == NO_INDEX ? index : fabric->ports[far].node;
            if (side->twin[neighbour] == NO_INDEX && !is_waiting[neighbour]) {
                is_waiting[neighbour] = true;
                g_queue_push_tail(&waiting, GUINT_TO_POINTER(neighbour));
            }
        }
    }
}

/* From each description to its node, or to NO_INDEX if several have it. */
static GHashTable *index_descriptions(const struct snapshot *fabric)
{
    GHashTable *nodes = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t node = 0; node < fabric->node_count; node++) {
        char *text = fabric->nodes[node].description;
        bool is_telling = *text && !g_hash_table_contains(nodes, text);
        g_hash_table_insert(nodes, text, GUINT_TO_POINTER(is_telling ? node : NO_INDEX));
    }
    return nodes;
}

static bool has_unpaired(const struct side *side)
{
    for (uint32_t node = 0; node < side->fabric->node_count; node++)
        if (side->twin[node] == NO_INDEX)
            return true;
    return false;
}

static void pair_by_description(struct side *side)
{
    g_autoptr(GHashTable) here = index_descriptions(side->fabric);
    g_autoptr(GHashTable) there = index_descriptions(side->other->fabric);
    for (uint32_t node = 0; node < side->fabric->node_count; node++) {
        const char *text = side->fabric->nodes[node].description;
        void *twin;
        if (GPOINTER_TO_UINT(g_hash_table_lookup(here, text)) == node &&
            g_hash_table_lookup_extended(there, text, NULL, &twin))
            pair(side, node, GPOINTER_TO_UINT(twin));
    }
}

bool side_keeps_link(const struct side *side, uint32_t port)
{
    uint32_t near = side_twin_port(side, port);
    uint32_t far = side_twin_port(side, side->fabric->ports[port].peer);
    return near != NO_INDEX && far != NO_INDEX && side->other->fabric->ports[near].peer == far;
}

static void explain_kept_links(struct side *side)
{
    for (uint32_t port = 0; port < side->fabric->port_count; port++)
        side->explained[port] = side_keeps_link(side, port);
}

void sides_pair(struct side *before, struct side *now)
{
    start(before, now);
    start(now, before);
    if (has_unpaired(before) && has_unpaired(now)) {
        pair_by_description(before);
        pair_by_place(before);
    }
    explain_kept_links(before);
    explain_kept_links(now);
}

bool side_is_unexplained(const struct side *side, uint32_t port)
{
    return port != NO_INDEX && side->fabric->ports[port].peer != NO_INDEX && !side->explained[port];
}

void side_explain(struct side *side, uint32_t port)
{
    side->explained[port] = side->explained[side->fabric->ports[port].peer] = true;
}

enum sight side_sight(const struct side *side, uint32_t port)
{
    uint32_t twin = side_twin_port(side, port);
    if (twin == NO_INDEX) /* a twin that lacks the port has nothing plugged into it */
        return side->twin[side->fabric->ports[port].node] == NO_INDEX ? SIGHT_NONE : SIGHT_CLEAR;
    const struct port *seen = &side->other->fabric->ports[twin];
    if (seen->peer != NO_INDEX)
        return SIGHT_CLEAR;
    if (port_is_up(seen))
        return SIGHT_UNIDENTIFIED;
    return seen->state == PORT_UNKNOWN ? SIGHT_NONE : SIGHT_CLEAR;
}

void side_list_name(GString *text, const char *name, unsigned position, unsigned count)
{
    if (position == DRIFT_MAX_NAMED)
        g_string_append_printf(text, " and %u more", count - position);
    else if (position < DRIFT_MAX_NAMED)
        g_string_append_printf(text, "%s%s",
                               !position               ? ""
                               : position + 1 == count ? " and "
                                                       : ", ",
                               name);
}
