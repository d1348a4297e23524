#include "checks/fattree/levels.h"

GArray *levels_list(const struct graph *graph, const int *level, int number)
{
    GArray *list = list_new();
    for (uint32_t vertex = 0; vertex < graph->count; vertex++)
        if (level[vertex] == number)
            list_add(list, vertex);
    return list;
}

unsigned levels_neighbours(const struct graph *graph, const int *level, uint32_t vertex, int number)
{
    unsigned count = 0;
    FOR_EDGES (edge, graph, vertex)
        count += level[edge->to] == number;
    return count;
}

void levels_prune(GArray *list, const int *level, int number)
{
    unsigned kept = 0;
    FOR_LIST (vertex, list)
        if (level[vertex] == number)
            g_array_index(list, uint32_t, kept++) = vertex;
    g_array_set_size(list, kept);
}

/* Its neighbours on its own level, for each on the level before. */
static double doubt(const struct graph *graph, const int *level, uint32_t vertex)
{
    return (double)levels_neighbours(graph, level, vertex, level[vertex]) /
           levels_neighbours(graph, level, vertex, level[vertex] - 1);
}

GArray *levels_step(const struct graph *graph, int *level, const GArray *from, int number)
{
    GArray *reached = list_new();
    FOR_LIST (vertex, from) {
        FOR_EDGES (edge, graph, vertex) {
            if (level[edge->to] == NO_LEVEL) {
                level[edge->to] = number;
                list_add(reached, edge->to);
            }
        }
    }
    /* The most doubtful go first, which may clear the rest. */
    g_autofree double *doubts = g_new(double, graph->count);
    FOR_LIST (vertex, reached)
        doubts[vertex] = doubt(graph, level, vertex);
    list_sort_by(reached, doubts);
    FOR_LIST (vertex, reached)
        if (doubt(graph, level, vertex) > 0.5 &&
            levels_neighbours(graph, level, vertex, number) > 1)
            level[vertex] = NO_LEVEL;
    levels_prune(reached, level, number);
    return reached;
}

void levels_spread(const struct graph *graph, int *level, int limit)
{
    for (int number = 1; number < limit; number++) {
        g_autoptr(GArray) before = levels_list(graph, level, number - 1);
        g_array_unref(levels_step(graph, level, before, number));
    }
}
