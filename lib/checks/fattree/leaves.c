/*
 * Hosts alone do not make a leaf, since spines and roots have them too. But leaves come in families
 * of twins, switches with mostly the same neighbours, and a family of leaves has more hosts than
 * the families of spines and roots around it.
 */
#include "checks/fattree/leaves.h"

struct search {
    const struct graph *graph;
    double *weight;  /* what a switch has that a leaf would have: hosts */
    double *family;  /* the weight of a switch and its twins */
    int *shared;     /* how many neighbours each switch shares with the one in hand */
    GArray *sharing; /* those that share any */
};

unsigned leaves_usual_hosts(const struct graph *graph)
{
    unsigned hosts_by_count[NODE_MAX_PORTS + 1] = {0}, count = 0;
    for (uint32_t vertex = 0; vertex < graph->count; vertex++)
        hosts_by_count[graph->vertices[vertex].hosts] += graph->vertices[vertex].hosts;
    for (unsigned seen = 0; seen * 2 < graph->hosts;)
        seen += hosts_by_count[++count];
    return count;
}

/* Before any host is on, the ports left free for them are the only evidence. */
static unsigned weigh(const struct graph *graph, uint32_t vertex)
{
    if (graph->hosts)
        return graph->vertices[vertex].hosts;
    unsigned free_ports = graph->vertices[vertex].node->port_count;
    FOR_EDGES (edge, graph, vertex)
        free_ports -= edge->links;
    return free_ports + 1;
}

static void take_in_hand(struct search *search, uint32_t vertex)
{
    FOR_LIST (other, search->sharing)
        search->shared[other] = 0;
    g_array_set_size(search->sharing, 0);
    FOR_EDGES (first, search->graph, vertex)
        FOR_EDGES (second, search->graph, first->to)
            if (second->to != vertex && !search->shared[second->to]++)
                list_add(search->sharing, second->to);
}

static bool is_twin(const struct search *search, uint32_t in_hand, uint32_t other)
{
    return 2u * search->shared[other] >
           MAX(graph_degree(search->graph, in_hand), graph_degree(search->graph, other));
}

static double weigh_family(struct search *search, uint32_t vertex)
{
    double weight = search->weight[vertex];
    take_in_hand(search, vertex);
    FOR_LIST (other, search->sharing)
        if (is_twin(search, vertex, other))
            weight += search->weight[other];
    return weight;
}

/* Whether its neighbours serve a much heavier family, as those of a root with hosts do. */
static bool is_outweighed(struct search *search, uint32_t vertex)
{
    unsigned against = 0;
    take_in_hand(search, vertex);
    FOR_EDGES (first, search->graph, vertex) {
        double rival = 0;
        FOR_EDGES (second, search->graph, first->to)
            if (!is_twin(search, vertex, second->to))
                rival = MAX(rival, search->family[second->to]);
        against += rival > 1.5 * search->family[vertex];
    }
    /* One neighbour may say so only because of a crossed cable. */
    return against > 1 || (against && graph_degree(search->graph, vertex) <= 2);
}

static bool touches(const struct graph *graph, uint32_t vertex, const int *marked)
{
    FOR_EDGES (edge, graph, vertex)
        if (marked[edge->to])
            return true;
    return false;
}

static GArray *choose(struct search *search, const GArray *heaviest_first)
{
    const struct graph *graph = search->graph;
    g_autofree int *chosen = graph_new_marks(graph, false);
    GArray *leaves = list_new();
    unsigned usual_hosts = leaves_usual_hosts(graph);
    FOR_LIST (vertex, heaviest_first) {
        bool is_full = 4 * graph->vertices[vertex].hosts > 3 * usual_hosts;
        bool is_heavy = 2 * search->family[vertex] > search->family[list_at(heaviest_first, 0)];
        if ((is_full || is_heavy) && !touches(graph, vertex, chosen) &&
            !is_outweighed(search, vertex)) {
            chosen[vertex] = true;
            list_add(leaves, vertex);
        }
    }
    return leaves;
}

GArray *leaves_find(const struct graph *graph)
{
    g_autofree double *weight = g_new(double, graph->count), *family = g_new0(double, graph->count);
    g_autofree int *shared = graph_new_marks(graph, 0);
    g_autoptr(GArray) sharing = list_new(), candidates = list_new();
    struct search search = {graph, weight, family, shared, sharing};

    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        weight[vertex] = weigh(graph, vertex);
        if (weight[vertex] > 0)
            list_add(candidates, vertex);
    }
    FOR_LIST (vertex, candidates)
        family[vertex] = weigh_family(&search, vertex);
    list_sort_by(candidates, family);
    return choose(&search, candidates);
}
