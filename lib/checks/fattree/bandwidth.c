#include "checks/fattree/bandwidth.h"

#include "checks/fattree/levels.h"

#include <math.h>

double fattree_oversubscription(double downlink_gbps, double uplink_gbps)
{
    return uplink_gbps > 0 ? downlink_gbps / uplink_gbps : NAN;
}

/* Unlike fmin(), gives unknown if either is unknown. */
static double least(double a, double b)
{
    return isnan(a) || a < b ? a : b;
}

static double link_gbps(const struct graph *graph, uint32_t port)
{
    double gbps = rate_gbps(snapshot_link_rate(graph->snapshot, port));
    return gbps > 0 ? gbps : NAN;
}

static void pass_load_up(const struct layout *layout, uint32_t vertex, double *load)
{
    unsigned uplinks = 0;
    FOR_EDGES (edge, layout->graph, vertex)
        if (layout_is_above(layout, edge->to, vertex))
            uplinks += edge->live;
    FOR_EDGES (edge, layout->graph, vertex)
        if (edge->live && layout_is_above(layout, edge->to, vertex))
            load[edge->to] += load[vertex] * edge->live / uplinks;
}

double *bandwidth_loads(const struct layout *layout)
{
    double *load = g_new0(double, layout->graph->count);
    for (int rank = (int)layout->rank_count - 1; rank >= 0; rank--) {
        g_autoptr(GArray) switches = levels_list(layout->graph, layout->rank, rank);
        FOR_LIST (vertex, switches) {
            load[vertex] += layout->graph->vertices[vertex].live_hosts;
            pass_load_up(layout, vertex, load);
        }
    }
    return load;
}

/* `share` holds, for the switches above, the Gb/s that each host under them gets to the roots. */
static void measure_switch(struct fattree_switch *measured, const struct layout *layout,
                           uint32_t vertex, double load, double *share)
{
    const struct graph *graph = layout->graph;
    double to_hosts_gbps = 0, shares_above = 0;
    FOR_PORTS (port, graph, vertex) {
        uint32_t peer = graph->snapshot->ports[port].peer, far = graph_vertex_at(graph, peer);
        if (layout_is_above(layout, far, vertex)) {
            measured->uplinks++;
            measured->uplink_gbps += link_gbps(graph, port);
            shares_above += share[far];
        } else if (graph_is_host(graph, peer) || layout_is_above(layout, vertex, far)) {
            measured->downlinks++;
            measured->downlink_gbps += link_gbps(graph, port);
            to_hosts_gbps += far == NO_INDEX ? link_gbps(graph, port) : 0;
        }
    }
    if (measured->rank == 0 || load == 0)
        share[vertex] = INFINITY;
    else if (measured->uplinks)
        share[vertex] = least(measured->uplink_gbps / load, shares_above / measured->uplinks);
    if (measured->hosts)
        measured->host_gbps = least(to_hosts_gbps / measured->hosts, share[vertex]);
}

static void measure_group(const struct fattree *tree, struct fattree_group *group)
{
    double downlink_gbps = 0, uplink_gbps = 0;
    FOR_LIST (lower, group->lowers) {
        downlink_gbps += tree->switches[lower].downlink_gbps;
        uplink_gbps += tree->switches[lower].uplink_gbps;
    }
    group->oversubscription = fattree_oversubscription(downlink_gbps, uplink_gbps);
}

static const struct fattree_switch *find_worst(const struct fattree *tree)
{
    const struct fattree_switch *worst = NULL;
    for (uint32_t index = 0; index < tree->switch_count; index++) {
        const struct fattree_switch *each = &tree->switches[index];
        if (each->rank == FATTREE_NO_RANK || !each->hosts)
            continue;
        if (isnan(each->host_gbps))
            return NULL;
        if (!worst || each->host_gbps < worst->host_gbps)
            worst = each;
    }
    return worst;
}

void bandwidth_measure(struct fattree *tree, const struct layout *layout)
{
    g_autofree double *load = bandwidth_loads(layout), *share = g_new0(double, tree->switch_count);
    for (unsigned rank = 0; rank < layout->rank_count; rank++) {
        g_autoptr(GArray) switches = levels_list(layout->graph, layout->rank, rank);
        double boundary_gbps = 0;
        FOR_LIST (vertex, switches) {
            measure_switch(&tree->switches[vertex], layout, vertex, load[vertex], share);
            boundary_gbps += tree->switches[vertex].uplink_gbps;
        }
        if (rank > 0)
            tree->bisection_gbps =
                least(rank == 1 ? INFINITY : tree->bisection_gbps, boundary_gbps / 2);
    }
    for (unsigned group = 0; group < tree->groups->len; group++)
        measure_group(tree, tree->groups->pdata[group]);
    tree->worst = find_worst(tree);
}
