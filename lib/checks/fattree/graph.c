#include "checks/fattree/graph.h"

uint32_t graph_vertex_at(const struct graph *graph, uint32_t port)
{
    return port == NO_INDEX ? NO_INDEX : graph->vertex_of_node[graph->snapshot->ports[port].node];
}

bool graph_is_host(const struct graph *graph, uint32_t port)
{
    return port != NO_INDEX && snapshot_is_host_port(graph->snapshot, port);
}

struct edge graph_edge(const struct graph *graph, uint32_t from, uint32_t to)
{
    FOR_EDGES (edge, graph, from)
        if (edge->to == to)
            return *edge;
    return (struct edge){to};
}

static void add_link(struct vertex *vertex, uint32_t to, bool live)
{
    struct edge *edge = vertex->edges;
    while (edge < vertex->edges_end && edge->to != to)
        edge++;
    if (edge == vertex->edges_end)
        *vertex->edges_end++ = (struct edge){to};
    edge->links++;
    edge->live += live;
}

static void read_ports(struct graph *graph, uint32_t index)
{
    struct vertex *vertex = &graph->vertices[index];
    FOR_PORTS (at, graph, index) {
        const struct port *port = &graph->snapshot->ports[at];
        uint32_t far = port_far_end(port), neighbour = graph_vertex_at(graph, far);
        bool live = port->peer != NO_INDEX;
        if (graph_is_host(graph, far)) {
            vertex->hosts++;
            vertex->live_hosts += live;
        } else if (neighbour != NO_INDEX && neighbour != index) {
            add_link(vertex, neighbour, live);
            graph->links += neighbour > index;
        }
        if (live)
            continue;
        if (vertex->node->silent || port->state == PORT_UNKNOWN)
            vertex->unread_ports++;
        else if (port_is_up(port) || port->state > PORT_DOWN)
            vertex->unanswered_ports++;
    }
    graph->hosts += vertex->hosts;
}

void graph_init(struct graph *graph, const struct snapshot *snapshot)
{
    *graph = (struct graph){
        .snapshot = snapshot,
        .vertex_of_node = g_new(uint32_t, snapshot->known_node_count),
        .edges = g_new(struct edge, snapshot->known_port_count),
    };
    for (uint32_t node = 0; node < snapshot->known_node_count; node++)
        graph->vertex_of_node[node] =
            snapshot->nodes[node].type == NODE_SWITCH ? graph->count++ : NO_INDEX;
    graph->vertices = g_new(struct vertex, graph->count);

    struct edge *unused = graph->edges;
    for (uint32_t node = 0; node < snapshot->known_node_count; node++) {
        uint32_t vertex = graph->vertex_of_node[node];
        if (vertex == NO_INDEX)
            continue;
        graph->vertices[vertex] = (struct vertex){&snapshot->nodes[node], unused, unused};
        read_ports(graph, vertex);
        unused = graph->vertices[vertex].edges_end;
    }
}

void graph_clear(struct graph *graph)
{
    g_free(graph->vertices);
    g_free(graph->vertex_of_node);
    g_free(graph->edges);
}

static int compare_by_key(const void *left, const void *right, void *keys)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const double *key = keys;
    if (key[a] != key[b])
        return key[a] > key[b] ? -1 : 1;
    return (a > b) - (a < b);
}

void list_sort_by(GArray *list, const double *key)
{
    g_array_sort_with_data(list, compare_by_key, (void *)key);
}

int *graph_new_marks(const struct graph *graph, int initial)
{
    int *marks = g_new(int, graph->count + 1);
    for (uint32_t vertex = 0; vertex < graph->count; vertex++)
        marks[vertex] = initial;
    return marks;
}

GArray *graph_present(const struct graph *graph, const GArray *vertices)
{
    GArray *list = list_new();
    FOR_LIST (vertex, vertices)
        if (!graph->vertices[vertex].node->absent_at_us)
            list_add(list, vertex);
    return list;
}
