/*
 * The switches of a snapshot and the links between them. Lost links and absent nodes are kept,
 * since they still tell what shape the fabric has. Loopbacks are left out.
 */
#pragma once

#include "model/snapshot.h"

/* All the parallel links to one neighbour. */
struct edge {
    uint32_t to;
    uint8_t links; /* up or lost */
    uint8_t live;  /* up */
};

struct vertex {
    const struct node *node;
    struct edge *edges, *edges_end;
    unsigned hosts, live_hosts; /* links to adapters and routers; SHARP nodes are not hosts */
    unsigned unread_ports;      /* with no link, in an unknown state */
    unsigned unanswered_ports;  /* up, with nothing known of the far end */
};

struct graph {
    const struct snapshot *snapshot; /* borrowed */
    struct vertex *vertices;         /* in the order of the snapshot's nodes */
    uint32_t count;
    unsigned hosts, links;

    /* Private. */
    uint32_t *vertex_of_node;
    struct edge *edges;
};

#define FOR_EDGES(each, graph, vertex)                                                             \
    for (const struct edge *(each) = (graph)->vertices[vertex].edges;                              \
         (each) < (graph)->vertices[vertex].edges_end; (each)++)

/* The indexes of a switch's ports, without port 0. */
#define FOR_PORTS(port, graph, vertex)                                                             \
    for (uint32_t port = (graph)->vertices[vertex].node->first_port + 1;                           \
         (port) < node_end_port((graph)->vertices[vertex].node); (port)++)

void graph_init(struct graph *graph, const struct snapshot *snapshot);
void graph_clear(struct graph *graph);

typedef struct graph Graph;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

/* The switch that has this port; NO_INDEX if `port` is that, or belongs to no switch. */
uint32_t graph_vertex_at(const struct graph *graph, uint32_t port);

/* Whether this is an adapter's or a router's port. Accepts NO_INDEX. */
bool graph_is_host(const struct graph *graph, uint32_t port);

/* Has no links if the two are not neighbours. */
struct edge graph_edge(const struct graph *graph, uint32_t from, uint32_t to);

static inline unsigned graph_degree(const struct graph *graph, uint32_t vertex)
{
    return graph->vertices[vertex].edges_end - graph->vertices[vertex].edges;
}

/* How many of its ports may hold a link that the snapshot does not show. */
static inline unsigned graph_unknown_ports(const struct graph *graph, uint32_t vertex)
{
    return graph->vertices[vertex].unread_ports + graph->vertices[vertex].unanswered_ports;
}

static inline const char *graph_name(const struct graph *graph, uint32_t vertex)
{
    return graph->vertices[vertex].node->name;
}

/* Lists of indexes, of vertices or of ports. */

#define FOR_LIST(item, list)                                                                       \
    for (uint32_t item, item##_position = 0;                                                       \
         item##_position < (list)->len && ((item) = list_at(list, item##_position), true);         \
         item##_position++)

static inline GArray *list_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

static inline void list_add(GArray *list, uint32_t item)
{
    g_array_append_val(list, item);
}

static inline uint32_t list_at(const GArray *list, unsigned position)
{
    return g_array_index(list, uint32_t, position);
}

/* Sorts by falling key[item], then by item. */
void list_sort_by(GArray *list, const double *key);

/* An int for each vertex. The caller frees it. */
int *graph_new_marks(const struct graph *graph, int initial);

/* A new list, without the switches that are absent. */
GArray *graph_present(const struct graph *graph, const GArray *vertices);
