#include "sim/routing.h"

/* The ways from one switch towards the switch that is being routed to. */
struct ways {
    uint32_t hops;  /* NO_INDEX if there is no way */
    uint32_t first; /* in the router's exits */
    uint32_t count;
    uint32_t turn;
    bool has_hosts, used;
};

struct router {
    struct sim *sim;
    struct ways *ways; /* by node */
    GArray *order;     /* of nodes, nearest first */
    GArray *exits;     /* of ports */
};

static uint32_t switch_beyond(const struct snapshot *fabric, uint32_t port)
{
    uint32_t far = fabric->ports[port].peer;
    return far != NO_INDEX && snapshot_node_of(fabric, far)->type == NODE_SWITCH
               ? fabric->ports[far].node
               : NO_INDEX;
}

static void find_ways(struct router *router, uint32_t goal)
{
    const struct snapshot *fabric = router->sim->fabric;
    for (unsigned i = 0; i < router->order->len; i++)
        router->ways[g_array_index(router->order, uint32_t, i)].hops = NO_INDEX;
    g_array_set_size(router->order, 0);
    g_array_set_size(router->exits, 0);
    g_array_append_val(router->order, goal);
    router->ways[goal].hops = 0;
    for (unsigned next = 0; next < router->order->len; next++) {
        uint32_t node = g_array_index(router->order, uint32_t, next);
        struct ways *ways = &router->ways[node];
        ways->first = router->exits->len;
        for (uint32_t port = fabric->nodes[node].first_port;
             port < node_end_port(&fabric->nodes[node]); port++) {
            uint32_t far = switch_beyond(fabric, port);
            if (far != NO_INDEX && router->ways[far].hops == NO_INDEX) {
                router->ways[far].hops = ways->hops + 1;
                g_array_append_val(router->order, far);
            } else if (far != NO_INDEX && router->ways[far].hops < ways->hops) {
                g_array_append_val(router->exits, port);
            }
        }
        ways->count = router->exits->len - ways->first;
    }
}

/* Only a route that traffic between hosts takes uses up a turn, so that those are spread evenly. */
static void route_lid(struct router *router, unsigned lid, uint8_t last_exit)
{
    struct sim *sim = router->sim;
    for (unsigned i = router->order->len - 1; i > 0; i--) {
        uint32_t node = g_array_index(router->order, uint32_t, i);
        struct ways *ways = &router->ways[node];
        uint32_t exit =
            g_array_index(router->exits, uint32_t, ways->first + ways->turn % ways->count);
        sim->nodes[node].table->exits[lid] = sim->fabric->ports[exit].number;
        if (last_exit && (ways->used || ways->has_hosts)) {
            router->ways[switch_beyond(sim->fabric, exit)].used = true;
            ways->turn++;
        }
        ways->used = false;
    }
    uint32_t goal = g_array_index(router->order, uint32_t, 0);
    sim->nodes[goal].table->exits[lid] = last_exit;
    router->ways[goal].used = false;
}

static void route_to_switch(struct router *router, uint32_t goal)
{
    const struct snapshot *fabric = router->sim->fabric;
    find_ways(router, goal);
    for (uint32_t port = fabric->nodes[goal].first_port; port < node_end_port(&fabric->nodes[goal]);
         port++) {
        uint8_t number = fabric->ports[port].number;
        uint32_t owner = number ? fabric->ports[port].peer : port;
        if (owner == NO_INDEX || switch_beyond(fabric, port) != NO_INDEX)
            continue;
        for (unsigned lid = fabric->ports[owner].lid;
             lid <= router->sim->top_lid && port_owns_lid(&fabric->ports[owner], lid); lid++)
            route_lid(router, lid, number);
    }
}

static void renew_tables(struct sim *sim)
{
    const struct snapshot *fabric = sim->fabric;
    for (uint32_t node = 0; node < fabric->node_count; node++) {
        forwarding_table_unref(sim->nodes[node].table);
        sim->nodes[node].table = fabric->nodes[node].type == NODE_SWITCH
                                     ? forwarding_table_new(0, TABLE_LID_COUNT, sim->top_lid + 1)
                                     : NULL;
    }
}

static void route(struct sim *sim)
{
    const struct snapshot *fabric = sim->fabric;
    g_autofree struct ways *ways = g_new(struct ways, fabric->node_count);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) exits = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct router router = {sim, ways, order, exits};
    for (uint32_t node = 0; node < fabric->node_count; node++)
        ways[node] = (struct ways){NO_INDEX};
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (snapshot_is_host_port(fabric, port) && fabric->ports[port].peer != NO_INDEX)
            ways[fabric->ports[fabric->ports[port].peer].node].has_hosts = true;
    renew_tables(sim);
    for (uint32_t node = 0; node < fabric->node_count; node++)
        if (fabric->nodes[node].type == NODE_SWITCH)
            route_to_switch(&router, node);
    sim->routed = true;
}

struct forwarding_table *sim_routing_table(struct sim *sim, uint32_t node)
{
    bool managed = sim->manager != NO_INDEX && !sim->conditions.manager_stalled;
    if (!sim->nodes[node].table || (managed && !sim->routed))
        route(sim);
    return sim->nodes[node].table;
}
