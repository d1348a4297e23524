/*
 * Hosts alone do not make a leaf, since spines and roots have them too. But leaves come in families
 * of twins, switches with mostly the same neighbours, and a family of leaves has more hosts than
 * the families of spines and roots around it.
 */
#include "checks/fattree/leaves.h"

#include "checks/fattree/twins.h"

/* One chosen leaf may reach a switch by a wrong cable. Two make it a spine. */
enum { SURE_CLAIMS = 2 };

struct search {
    const struct graph *graph;
    double *weight;       /* what a switch has that a leaf would have: hosts */
    double *family;       /* the weight of a switch and its twins */
    double *close_family; /* of it and those with exactly its neighbours */
    struct twins *twins;
};

/* By vertex. */
struct choice {
    int *claims;    /* how many chosen leaves it is linked to */
    int *leaf_side; /* it is a chosen leaf, or a neighbour of their spines */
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

static void weigh_family(struct search *search, uint32_t vertex)
{
    search->family[vertex] = search->close_family[vertex] = search->weight[vertex];
    twins_take_in_hand(search->twins, vertex);
    FOR_LIST (other, search->twins->sharing) {
        if (twins_match(search->twins, other))
            search->family[vertex] += search->weight[other];
        if (twins_likeness(search->twins, other) == 1)
            search->close_family[vertex] += search->weight[other];
    }
}

/*
 * Whether its neighbours serve a much heavier family, as those of a root with hosts do. Where
 * leaves are cabled irregularly their families differ by chance, so a full switch needs more
 * against it.
 */
static bool is_outweighed(struct search *search, uint32_t vertex, bool is_full)
{
    const double *family = is_full ? search->close_family : search->family;
    double bearable = (is_full ? 3 : 1.5) * family[vertex];
    unsigned against = 0;
    twins_take_in_hand(search->twins, vertex);
    FOR_EDGES (first, search->graph, vertex) {
        double rival = 0;
        FOR_EDGES (second, search->graph, first->to)
            if (!twins_match(search->twins, second->to))
                rival = MAX(rival, family[second->to]);
        against += rival > bearable;
    }
    /* One neighbour may say so only because of a crossed cable. */
    return against > 1 || (against && graph_degree(search->graph, vertex) <= 2);
}

/* Whether it is on a level with the leaves chosen so far: not one link or three away from them. */
static bool fits_beside(const struct choice *choice, const struct graph *graph, uint32_t vertex)
{
    unsigned against = 0;
    FOR_EDGES (edge, graph, vertex)
        against += choice->leaf_side[edge->to] && choice->claims[edge->to] < SURE_CLAIMS;
    return 2 * against <= graph_degree(graph, vertex);
}

static void accept_leaf(struct choice *choice, const struct graph *graph, uint32_t leaf)
{
    choice->leaf_side[leaf] = true;
    FOR_EDGES (first, graph, leaf)
        if (++choice->claims[first->to] == SURE_CLAIMS)
            FOR_EDGES (second, graph, first->to)
                choice->leaf_side[second->to] = true;
}

static GArray *choose(struct search *search, const GArray *heaviest_first)
{
    const struct graph *graph = search->graph;
    g_autofree int *claims = graph_new_marks(graph, 0), *leaf_side = graph_new_marks(graph, false);
    struct choice choice = {claims, leaf_side};
    GArray *leaves = list_new();
    unsigned usual_hosts = leaves_usual_hosts(graph);
    FOR_LIST (vertex, heaviest_first) {
        bool is_full = 4 * graph->vertices[vertex].hosts > 3 * usual_hosts;
        bool is_heavy = 2 * search->family[vertex] > search->family[list_at(heaviest_first, 0)];
        if ((is_full || is_heavy) && fits_beside(&choice, graph, vertex) &&
            !is_outweighed(search, vertex, is_full)) {
            accept_leaf(&choice, graph, vertex);
            list_add(leaves, vertex);
            if (!graph->hosts)
                break;
        }
    }
    return leaves;
}

GArray *leaves_find(const struct graph *graph)
{
    g_autofree double *weight = g_new(double, graph->count), *family = g_new0(double, graph->count);
    g_autofree double *close_family = g_new0(double, graph->count);
    g_auto(Twins) twins = twins_new(graph);
    g_autoptr(GArray) candidates = list_new();
    struct search search = {graph, weight, family, close_family, &twins};

    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        weight[vertex] = weigh(graph, vertex);
        if (weight[vertex] > 0)
            list_add(candidates, vertex);
    }
    FOR_LIST (vertex, candidates)
        weigh_family(&search, vertex);
    list_sort_by(candidates, family);
    return choose(&search, candidates);
}
