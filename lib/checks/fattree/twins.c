#include "checks/fattree/twins.h"

struct twins twins_new(const struct graph *graph)
{
    return (struct twins){graph, NO_INDEX, graph_new_marks(graph, 0), list_new()};
}

void twins_clear(struct twins *twins)
{
    g_free(twins->shared);
    g_array_unref(twins->sharing);
}

void twins_take_in_hand(struct twins *twins, uint32_t vertex)
{
    FOR_LIST (other, twins->sharing)
        twins->shared[other] = 0;
    g_array_set_size(twins->sharing, 0);
    twins->in_hand = vertex;
    FOR_EDGES (first, twins->graph, vertex)
        FOR_EDGES (second, twins->graph, first->to)
            if (second->to != vertex && !twins->shared[second->to]++)
                list_add(twins->sharing, second->to);
}

bool twins_match(const struct twins *twins, uint32_t other)
{
    return 2u * twins->shared[other] >
           MAX(graph_degree(twins->graph, twins->in_hand), graph_degree(twins->graph, other));
}

double twins_likeness(const struct twins *twins, uint32_t other)
{
    double shared = twins->shared[other];
    return shared / (graph_degree(twins->graph, twins->in_hand) +
                     graph_degree(twins->graph, other) - shared);
}
