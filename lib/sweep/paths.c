#include "sweep/paths.h"

struct step {
    bool reached;
    uint8_t hops;
    uint32_t exit; /* the port, one hop nearer to us, that leads here */
};

struct paths {
    const struct snapshot *fabric;
    uint32_t local;
    struct step *steps; /* by node; only switches and our own node are reached */
};

static bool leads_on(const struct paths *paths, uint32_t port)
{
    const struct snapshot *fabric = paths->fabric;
    const struct step *step = &paths->steps[fabric->ports[port].node];
    return step->reached && step->hops < WIRE_MAX_HOPS && fabric->ports[port].peer != NO_INDEX &&
           (snapshot_node_of(fabric, port)->type == NODE_SWITCH || port == paths->local);
}

struct paths *paths_new(const struct snapshot *fabric)
{
    struct paths *paths = g_new(struct paths, 1);
    *paths = (struct paths){fabric, snapshot_find_port(fabric, fabric->local),
                            g_new0(struct step, fabric->node_count)};
    if (paths->local == NO_INDEX)
        return paths;
    g_autofree uint32_t *queue = g_new(uint32_t, fabric->node_count);
    queue[0] = fabric->ports[paths->local].node;
    paths->steps[queue[0]].reached = true;
    for (uint32_t next = 0, queued = 1; next < queued; next++) {
        const struct node *node = &fabric->nodes[queue[next]];
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            if (!leads_on(paths, port))
                continue;
            uint32_t far = fabric->ports[fabric->ports[port].peer].node;
            if (fabric->nodes[far].type != NODE_SWITCH || fabric->nodes[far].silent ||
                paths->steps[far].reached)
                continue;
            paths->steps[far] = (struct step){true, paths->steps[queue[next]].hops + 1, port};
            queue[queued++] = far;
        }
    }
    return paths;
}

void paths_free(struct paths *paths)
{
    g_free(paths->steps);
    g_free(paths);
}

static struct route route_to_node(const struct paths *paths, uint32_t node)
{
    struct route route = {paths->steps[node].hops};
    for (unsigned hop = route.hops; hop; hop--) {
        const struct port *exit = &paths->fabric->ports[paths->steps[node].exit];
        route.ports[hop] = exit->number;
        node = exit->node;
    }
    return route;
}

bool paths_route(const struct paths *paths, uint32_t port, struct route *route)
{
    const struct snapshot *fabric = paths->fabric;
    const struct port *target = &fabric->ports[port];
    if (fabric->nodes[target->node].type == NODE_SWITCH || port == paths->local) {
        *route = route_to_node(paths, target->node);
        return paths->steps[target->node].reached;
    }
    if (target->peer == NO_INDEX || target->state == PORT_UNKNOWN || !leads_on(paths, target->peer))
        return false;
    const struct port *facing = &fabric->ports[target->peer];
    struct route nearer = route_to_node(paths, facing->node);
    *route = wire_extend_route(&nearer, facing->number);
    return true;
}
