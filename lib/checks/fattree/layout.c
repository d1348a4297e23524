#include "checks/fattree/layout.h"

#include "checks/fattree/levels.h"
#include "checks/fattree/tally.h"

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

/* A rank counts if a fair share of the hosts need it, or nearly all of the rank above feeds it. */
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
    unsigned count = size[0] > 0, hosts_below = layout->graph->hosts;
    for (; count && count < RANKS_SEARCHED && size[count]; count++) {
        hosts_below -= hosts[count - 1];
        bool is_needed = size[count] > 1 && 3 * hosts_below > layout->graph->hosts;
        if (!is_needed && 4 * feeding[count - 1] <= 3 * size[count - 1])
            break;
    }
    return count;
}

static unsigned count_uplinks(const struct layout *layout, uint32_t vertex)
{
    unsigned count = 0;
    FOR_EDGES (edge, layout->graph, vertex)
        count += layout_is_above(layout, edge->to, vertex) ? edge->links : 0;
    return count;
}

/* Whether some switch under this one has no way up but through switches with few uplinks. */
static bool has_dependent(const struct layout *layout, uint32_t vertex, const int *has_few)
{
    FOR_EDGES (down, layout->graph, vertex) {
        bool depends = layout_is_above(layout, vertex, down->to);
        FOR_EDGES (up, layout->graph, down->to)
            depends &= !layout_is_above(layout, up->to, down->to) || has_few[up->to];
        if (depends)
            return true;
    }
    return false;
}

static void find_side_trees(struct layout *layout, int rank)
{
    g_autoptr(GArray) switches = levels_list(layout->graph, layout->rank, rank);
    g_autofree int *has_few = graph_new_marks(layout->graph, false);
    struct tally usual = {0};
    FOR_LIST (vertex, switches)
        tally_add(&usual, count_uplinks(layout, vertex), 1);
    FOR_LIST (vertex, switches)
        has_few[vertex] = tally_is_far_below(&usual, count_uplinks(layout, vertex));
    FOR_LIST (vertex, switches)
        layout->heads_side_tree[vertex] = has_few[vertex] && has_dependent(layout, vertex, has_few);
}

/* Whether a switch that hangs below the leaves is rather a spine that has lost other links. */
static bool is_fallen_spine(const struct layout *layout, uint32_t vertex, unsigned leaf_count)
{
    const struct graph *graph = layout->graph;
    int leaf_rank = layout->rank_count - 1;
    unsigned leaves = levels_neighbours(graph, layout->rank, vertex, leaf_rank);
    unsigned spines = levels_neighbours(graph, layout->rank, vertex, leaf_rank - 1);
    unsigned most_for_others = graph->vertices[vertex].hosts ? MAX(2, leaf_count / 2) : 1;
    return leaves > most_for_others && leaves + spines == graph_degree(graph, vertex);
}

/* Puts what hangs below the leaves outside the tree. */
static void trim(struct layout *layout, bool roots_are_fixed)
{
    int leaf_rank = (int)layout->rank_count - 1;
    g_autoptr(GArray) leaves = levels_list(layout->graph, layout->rank, leaf_rank);
    for (uint32_t vertex = 0; vertex < layout->graph->count; vertex++) {
        if (layout->rank[vertex] <= leaf_rank)
            continue;
        bool rises =
            leaf_rank > (roots_are_fixed ? 1 : 0) && is_fallen_spine(layout, vertex, leaves->len);
        layout->rank[vertex] = rises ? leaf_rank - 1 : FATTREE_NO_RANK;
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
        if (!layout->heads_side_tree[vertex])
            list_add(is_high_leaf ? leaves : lowers, vertex);
    }
    layout->tiers[rank] = tier_new(graph, lowers, uppers);
    layout->high_leaves[rank] = tier_new(graph, leaves, uppers);
}

struct layout *layout_new(const struct graph *graph, int *rank, bool roots_are_fixed)
{
    struct layout *layout = g_new(struct layout, 1);
    *layout = (struct layout){graph, rank, graph_new_marks(graph, false)};
    levels_spread(graph, rank, RANKS_SEARCHED);
    layout->rank_count = count_ranks(layout);
    for (unsigned lower = 1; lower < layout->rank_count; lower++)
        find_side_trees(layout, lower);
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
    g_free(layout->heads_side_tree);
    g_free(layout);
}
