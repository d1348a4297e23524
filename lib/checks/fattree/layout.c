#include "checks/fattree/layout.h"

#include "checks/fattree/levels.h"

_Static_assert((int)NO_LEVEL == (int)FATTREE_NO_RANK, "levels are used as ranks");

/* One past the deepest rank that is told apart; a tree that reaches it is too deep. */
enum { RANKS_SEARCHED = FATTREE_MAX_RANKS + 1 };

bool layout_is_leaf(const struct layout *layout, uint32_t vertex)
{
    int rank = layout->rank[vertex];
    return rank != FATTREE_NO_RANK &&
           !levels_neighbours(layout->graph, layout->rank, vertex, rank + 1);
}

int layout_neighborhood(const struct layout *layout, uint32_t vertex)
{
    if (layout->rank_count < 2 || layout->rank[vertex] != (int)layout->rank_count - 1)
        return NO_GROUP;
    return layout->tiers[layout->rank_count - 2]->group_of[vertex];
}

static void descend(struct layout *layout)
{
    for (int rank = 1; rank < RANKS_SEARCHED; rank++) {
        g_autoptr(GArray) above = levels_list(layout->graph, layout->rank, rank - 1);
        g_array_unref(levels_step(layout->graph, layout->rank, above, rank));
    }
}

/* The lowest rank counts if it has a fair share of the hosts, or most of the rank above feeds it.
 */
static unsigned count_ranks(const struct layout *layout)
{
    unsigned hosts[RANKS_SEARCHED] = {0}, size[RANKS_SEARCHED] = {0}, feeding[RANKS_SEARCHED] = {0};
    for (uint32_t vertex = 0; vertex < layout->graph->count; vertex++) {
        int rank = layout->rank[vertex];
        if (rank == FATTREE_NO_RANK)
            continue;
        hosts[rank] += layout->graph->vertices[vertex].hosts;
        size[rank]++;
        feeding[rank] += !layout_is_leaf(layout, vertex);
    }
    unsigned count = RANKS_SEARCHED;
    while (count > 1 && 5 * hosts[count - 1] <= layout->graph->hosts &&
           2 * feeding[count - 2] <= size[count - 2])
        count--;
    return size[0] ? count : 0;
}

/*
 * Puts what hangs below the leaves outside the tree. But a switch there that has no hosts and only
 * joins leaves is a spine that has lost its other links.
 */
static void trim(struct layout *layout, bool roots_are_fixed)
{
    const struct graph *graph = layout->graph;
    int below = layout->rank_count;
    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        if (layout->rank[vertex] < below)
            continue;
        unsigned leaves = levels_neighbours(graph, layout->rank, vertex, below - 1);
        bool is_spine = !graph->vertices[vertex].hosts && leaves > 1 &&
                        leaves == graph_degree(graph, vertex) && below - 2 >= roots_are_fixed;
        layout->rank[vertex] = is_spine ? below - 2 : FATTREE_NO_RANK;
    }
}

static void form_tiers(struct layout *layout, int rank)
{
    const struct graph *graph = layout->graph;
    g_autoptr(GArray) uppers = levels_list(graph, layout->rank, rank);
    g_autoptr(GArray) below = levels_list(graph, layout->rank, rank + 1);
    g_autoptr(GArray) lowers = list_new(), leaves = list_new();
    FOR_LIST (vertex, below) {
        bool is_high_leaf = rank + 2 < (int)layout->rank_count && graph->vertices[vertex].hosts &&
                            layout_is_leaf(layout, vertex);
        list_add(is_high_leaf ? leaves : lowers, vertex);
    }
    layout->tiers[rank] = tier_new(graph, lowers, uppers);
    layout->high_leaves[rank] = tier_new(graph, leaves, uppers);
}

struct layout *layout_new(const struct graph *graph, int *rank, bool roots_are_fixed)
{
    struct layout *layout = g_new(struct layout, 1);
    *layout = (struct layout){graph, rank};
    descend(layout);
    layout->rank_count = count_ranks(layout);
    trim(layout, roots_are_fixed);
    for (unsigned upper = 0; upper + 1 < layout->rank_count; upper++)
        form_tiers(layout, upper);
    return layout;
}

void layout_free(struct layout *layout)
{
    if (!layout)
        return;
    for (unsigned rank = 0; rank < FATTREE_MAX_RANKS; rank++) {
        tier_free(layout->tiers[rank]);
        tier_free(layout->high_leaves[rank]);
    }
    g_free(layout->rank);
    g_free(layout);
}
