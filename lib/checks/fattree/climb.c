/*
 * The neighbours of one level are either the level above or parts of the level below that have no
 * hosts under them, such as empty leaves. The latter are cabled like the switches beside them, so
 * they are set aside. The climb ends when what is left does not look like a level.
 */
#include "checks/fattree/climb.h"

#include "checks/fattree/fattree.h"
#include "checks/fattree/leaves.h"
#include "checks/fattree/levels.h"
#include "checks/fattree/sets.h"
#include "checks/fattree/tally.h"
#include "checks/fattree/tier.h"
#include "checks/fattree/twins.h"

enum { SET_ASIDE = -2 };

/* Of this many lowers, one at least is taken to have all its cables. */
enum { LOWERS_WITH_ONE_SOUND = 4 };

struct climb {
    const struct graph *graph;
    int *height;        /* by vertex; leaves have 0 */
    int top;            /* the greatest height so far */
    GArray *summit;     /* the switches of that height */
    struct tier *below; /* those and the height under them; NULL at first */
    uint32_t *subtrees; /* sets of the vertices that groups have joined */
    int *widest;        /* by group of `below`: the most uppers that one of its lowers reaches */
    int *votes;         /* by group of `below`; all zero between uses */
};

/* The only group of `below` into which it reaches over half as far as a lower; or NO_GROUP. */
static int covered_group(const struct climb *climb, uint32_t vertex, unsigned *covered)
{
    const struct tier *below = climb->below;
    int found = NO_GROUP;
    unsigned groups = 0;
    FOR_EDGES (edge, climb->graph, vertex)
        if (below->side[edge->to] == SIDE_UPPER && below->group_of[edge->to] != NO_GROUP)
            climb->votes[below->group_of[edge->to]]++;
    FOR_EDGES (edge, climb->graph, vertex) {
        int group = below->group_of[edge->to];
        if (group == NO_GROUP)
            continue;
        if (2 * climb->votes[group] > climb->widest[group]) {
            groups++;
            found = group;
            *covered = climb->votes[group];
        }
        climb->votes[group] = 0;
    }
    return groups == 1 ? found : NO_GROUP;
}

static bool share_chassis(const struct graph *graph, uint32_t a, uint32_t b)
{
    uint64_t system = graph->vertices[a].node->system_guid;
    return system && system == graph->vertices[b].node->system_guid;
}

/* A director's spines can be cabled to its line chips just as the leaves outside it are. */
static bool is_inside_director(const struct graph *graph, uint32_t vertex,
                               const struct group *group)
{
    uint32_t upper = list_at(group->uppers, 0);
    if (!share_chassis(graph, vertex, upper))
        return false;
    FOR_LIST (lower, group->lowers)
        if (share_chassis(graph, lower, upper))
            return false;
    return true;
}

/* Whether it is cabled like the lowers of one group under the summit. */
static bool belongs_below(const struct climb *climb, uint32_t vertex)
{
    unsigned covered = 0;
    int number = covered_group(climb, vertex, &covered);
    if (number == NO_GROUP ||
        2 * covered <= levels_neighbours(climb->graph, climb->height, vertex, climb->top))
        return false;
    const struct group *group = &climb->below->groups[number];
    unsigned widest = climb->widest[number];
    unsigned most = group->lowers->len >= LOWERS_WITH_ONE_SOUND ? widest : 2 * widest - 1;
    return covered <= most && !is_inside_director(climb->graph, vertex, group);
}

static bool leads_to_hosts(const struct climb *climb, uint32_t vertex)
{
    FOR_EDGES (edge, climb->graph, vertex)
        if (climb->height[edge->to] == NO_LEVEL && climb->graph->vertices[edge->to].hosts)
            return true;
    return climb->graph->vertices[vertex].hosts;
}

/* Leaves for later the uppers that only touch their group: by a wrong cable, or from below. */
static void drop_loose_uppers(struct climb *climb, const struct tier *tier,
                              const struct group *group)
{
    struct tally usual = {0};
    FOR_LIST (upper, group->uppers)
        tally_add(&usual, tier_reach(tier, upper), tier_reach(tier, upper));
    FOR_LIST (upper, group->uppers) {
        unsigned reach = levels_neighbours(climb->graph, climb->height, upper, climb->top);
        unsigned elsewhere = levels_neighbours(climb->graph, climb->height, upper, NO_LEVEL);
        if ((2 * reach <= usual.mode && elsewhere > reach) ||
            (tally_is_far_below(&usual, reach) && (reach == 1 || leads_to_hosts(climb, upper))))
            climb->height[upper] = NO_LEVEL;
    }
}

static GArray *find_level_above(struct climb *climb)
{
    int next = climb->top + 1;
    GArray *above = levels_step(climb->graph, climb->height, climb->summit, next);
    FOR_LIST (vertex, above)
        if (climb->below && belongs_below(climb, vertex))
            climb->height[vertex] = SET_ASIDE;
    levels_prune(above, climb->height, next);

    g_autoptr(Tier) tier = tier_new(climb->graph, climb->summit, above);
    for (unsigned group = 0; group < tier->group_count; group++)
        drop_loose_uppers(climb, tier, &tier->groups[group]);
    levels_prune(above, climb->height, next);
    return above;
}

/*
 * Most of the summit must have links to a level above it. If the summit is one subtree already,
 * switches that all bring hosts of their own are hanging from it.
 */
static bool is_level(const struct climb *climb, const GArray *above)
{
    if (climb->top == 0)
        return above->len;
    unsigned linked = 0, with_hosts = 0;
    bool joins = false;
    FOR_LIST (vertex, climb->summit) {
        linked += levels_neighbours(climb->graph, climb->height, vertex, climb->top + 1) > 0;
        joins |= sets_find(climb->subtrees, vertex) !=
                 sets_find(climb->subtrees, list_at(climb->summit, 0));
    }
    FOR_LIST (vertex, above)
        with_hosts += leads_to_hosts(climb, vertex);
    return 2 * linked > climb->summit->len && (joins || with_hosts < above->len);
}

static void note_group(struct climb *climb, unsigned number)
{
    const struct group *group = &climb->below->groups[number];
    uint32_t first = list_at(group->uppers, 0);
    climb->widest[number] = 0;
    FOR_LIST (upper, group->uppers)
        sets_join(climb->subtrees, upper, first);
    FOR_LIST (lower, group->lowers) {
        sets_join(climb->subtrees, lower, first);
        climb->widest[number] = MAX(climb->widest[number], (int)tier_reach(climb->below, lower));
    }
}

static bool ascend(struct climb *climb)
{
    g_autoptr(GArray) above = find_level_above(climb);
    if (!is_level(climb, above))
        return false;

    tier_free(climb->below);
    struct tier *tier = climb->below = tier_new(climb->graph, climb->summit, above);
    for (unsigned group = 0; group < tier->group_count; group++)
        note_group(climb, group);
    /* One with nothing above it is not where it seemed to be: a root with hosts, perhaps. */
    FOR_LIST (vertex, climb->summit)
        if (tier->group_of[vertex] == NO_GROUP)
            climb->height[vertex] = NO_LEVEL;

    g_array_unref(climb->summit);
    climb->summit = g_steal_pointer(&above);
    climb->top++;
    return true;
}

/* Of the subtrees that reach the summit, the one with most hosts. */
static uint32_t main_subtree(const struct climb *climb)
{
    g_autofree int *hosts = graph_new_marks(climb->graph, 0);
    for (uint32_t vertex = 0; vertex < climb->graph->count; vertex++)
        hosts[sets_find(climb->subtrees, vertex)] += climb->graph->vertices[vertex].hosts;
    uint32_t best = NO_INDEX;
    FOR_LIST (vertex, climb->summit) {
        uint32_t subtree = sets_find(climb->subtrees, vertex);
        if (best == NO_INDEX || hosts[subtree] > hosts[best])
            best = subtree;
    }
    return best;
}

/* One switch with others around it, all with hosts, is their root even if it has the most. */
static bool is_star(const struct graph *graph, const GArray *leaves)
{
    if (leaves->len != 1 || graph_degree(graph, list_at(leaves, 0)) != graph->count - 1)
        return false;
    FOR_EDGES (edge, graph, list_at(leaves, 0))
        if (!graph->vertices[edge->to].hosts)
            return false;
    return true;
}

/*
 * A switch with no hosts and links only to rank 1 is a root or an empty leaf. If its cabling is
 * faulty the climb may have mistaken it, so it joins the rank of the switch that it is most like.
 */
static void settle_root(struct twins *twins, int *rank, uint32_t vertex)
{
    const struct graph *graph = twins->graph;
    if (graph->vertices[vertex].hosts || levels_neighbours(graph, rank, vertex, 3))
        return;
    twins_take_in_hand(twins, vertex);
    int other_rank = 2 - rank[vertex];
    double here = 0, there = 0;
    FOR_LIST (other, twins->sharing) {
        if (rank[other] == rank[vertex])
            here = MAX(here, twins_likeness(twins, other));
        else if (rank[other] == other_rank &&
                 2u * twins->shared[other] >= graph_degree(graph, vertex))
            there = MAX(there, twins_likeness(twins, other));
    }
    if (here > 0 && there > here)
        rank[vertex] = other_rank;
}

int *climb_to_roots(const struct graph *graph)
{
    g_autofree int *height = graph_new_marks(graph, NO_LEVEL), *votes = graph_new_marks(graph, 0);
    g_autofree int *widest = graph_new_marks(graph, 0);
    g_autofree uint32_t *subtrees = sets_new(graph->count);
    struct climb climb = {graph, height, 0, leaves_find(graph), NULL, subtrees, widest, votes};
    FOR_LIST (leaf, climb.summit)
        height[leaf] = 0;
    if (!is_star(graph, climb.summit))
        while (climb.top < FATTREE_MAX_RANKS && ascend(&climb))
            continue;

    int *rank = graph_new_marks(graph, NO_LEVEL);
    uint32_t subtree = main_subtree(&climb);
    for (uint32_t vertex = 0; vertex < graph->count; vertex++)
        if (height[vertex] >= 0 && sets_find(subtrees, vertex) == subtree)
            rank[vertex] = climb.top - height[vertex];
    g_array_unref(climb.summit);
    tier_free(climb.below);

    levels_spread(graph, rank, FATTREE_MAX_RANKS);
    g_auto(Twins) twins = twins_new(graph);
    for (uint32_t vertex = 0; vertex < graph->count; vertex++)
        if (rank[vertex] == 0 || rank[vertex] == 2)
            settle_root(&twins, rank, vertex);
    return rank;
}
