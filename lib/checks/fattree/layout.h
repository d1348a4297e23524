/* The ranks of a fabric and the groups between them: what every rule is judged against. */
#pragma once

#include "checks/fattree/fattree.h"
#include "checks/fattree/tier.h"

struct layout {
    const struct graph *graph;
    int *rank; /* by vertex; FATTREE_NO_RANK outside the tree */
    /* By vertex: it tops a tree that hangs from this one by few links, which are in no group. */
    int *heads_side_tree;
    unsigned rank_count;
    /*
     * tiers[r] joins rank r to rank r + 1. A leaf cabled straight to a high rank, as for storage,
     * is not like the spines beside it: such leaves are the lowers of high_leaves[r] instead.
     */
    struct tier *tiers[FATTREE_MAX_RANKS], *high_leaves[FATTREE_MAX_RANKS];
};

/*
 * Takes over `rank`, in which the roots at least must be set, and ranks the rest from them. Unless
 * `roots_are_fixed`, more switches may become roots.
 */
struct layout *layout_new(const struct graph *graph, int *rank, bool roots_are_fixed);
void layout_free(struct layout *layout); /* accepts NULL */

typedef struct layout Layout;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

/* Whether both are in the tree, with `upper` one rank above `lower`. Accepts NO_INDEX. */
static inline bool layout_is_above(const struct layout *layout, uint32_t upper, uint32_t lower)
{
    return upper != NO_INDEX && lower != NO_INDEX && layout->rank[upper] != FATTREE_NO_RANK &&
           layout->rank[upper] + 1 == layout->rank[lower];
}

/* Whether both are in the tree, and not on adjacent ranks. */
static inline bool layout_forbids_link(const struct layout *layout, uint32_t a, uint32_t b)
{
    return layout->rank[a] != FATTREE_NO_RANK && layout->rank[b] != FATTREE_NO_RANK &&
           ABS(layout->rank[a] - layout->rank[b]) != 1;
}

/* Whether it is in the tree with no switch under it. */
bool layout_is_leaf(const struct layout *layout, uint32_t vertex);

/* The number of a leaf's neighborhood, or NO_GROUP. */
int layout_neighborhood(const struct layout *layout, uint32_t vertex);
