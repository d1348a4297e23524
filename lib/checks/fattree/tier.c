#include "checks/fattree/tier.h"

#include "checks/fattree/sets.h"

/* Two pairs of crossed cables between two groups are faults, however small the groups are. */
enum { VOTING_ROUNDS = 4, STRAYS_ALWAYS_FAULTS = 4 };

struct forming {
    struct tier *tier;
    const GArray *lowers, *uppers;
    int *votes;                     /* by group; all zero between ballots */
    int *lower_count, *upper_count; /* by group */
};

unsigned tier_reach(const struct tier *tier, uint32_t vertex)
{
    unsigned reach = 0;
    FOR_EDGES (edge, tier->graph, vertex)
        reach += tier_spans(tier, vertex, edge->to) &&
                 tier->group_of[edge->to] == tier->group_of[vertex];
    return reach;
}

/* The same for two switches with the same links across the tier, in whatever order. */
static uint64_t signature(const struct tier *tier, uint32_t vertex)
{
    uint64_t sum = 0;
    FOR_EDGES (edge, tier->graph, vertex) {
        uint64_t mixed = (((uint64_t)edge->to << 8) + edge->links) * 0x9e3779b97f4a7c15;
        if (tier_spans(tier, vertex, edge->to))
            sum += mixed * (mixed >> 29);
    }
    return sum;
}

/* Below 256. Highest with many links; then with even bundles; then with few neighbours. */
static double tidiness(const struct tier *tier, uint32_t lower)
{
    unsigned links = 0, neighbours = 0, largest = 0;
    FOR_EDGES (edge, tier->graph, lower) {
        if (tier_spans(tier, lower, edge->to)) {
            links += edge->links;
            neighbours++;
            largest = MAX(largest, edge->links);
        }
    }
    return links + 0.5 * (links == neighbours * largest) + 0.25 / (neighbours + 1);
}

/* Likeliest to be cabled right first: by how common their pattern is, then by how tidy. */
static GArray *soundest_first(const struct tier *tier, const GArray *lowers)
{
    g_autoptr(GHashTable) alike = guid_table_new(NULL);
    FOR_LIST (lower, lowers) {
        void *key = GUID_KEY(signature(tier, lower));
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(alike, key));
        g_hash_table_insert(alike, key, GUINT_TO_POINTER(count + 1));
    }
    g_autofree double *soundness = g_new(double, tier->graph->count);
    FOR_LIST (lower, lowers) {
        void *count = g_hash_table_lookup(alike, GUID_KEY(signature(tier, lower)));
        soundness[lower] = GPOINTER_TO_UINT(count) * 256.0 + tidiness(tier, lower);
    }
    GArray *sorted = g_array_copy((GArray *)lowers);
    list_sort_by(sorted, soundness);
    return sorted;
}

/* By group: how many members it has on this switch's side. */
static int *fellows(const struct forming *forming, uint32_t vertex)
{
    return forming->tier->side[vertex] == SIDE_UPPER ? forming->upper_count : forming->lower_count;
}

static void assign(struct forming *forming, uint32_t vertex, int group)
{
    struct tier *tier = forming->tier;
    if (tier->group_of[vertex] != NO_GROUP)
        fellows(forming, vertex)[tier->group_of[vertex]]--;
    if (group != NO_GROUP)
        fellows(forming, vertex)[group]++;
    tier->group_of[vertex] = group;
}

/* Whether `group` should win a vertex from `best`. On a tie it stays, or joins the smaller. */
static bool beats(const struct forming *forming, uint32_t vertex, int group, int best)
{
    if (best == NO_GROUP)
        return true;
    if (forming->votes[group] != forming->votes[best])
        return forming->votes[group] > forming->votes[best];
    return best != forming->tier->group_of[vertex] &&
           fellows(forming, vertex)[group] < fellows(forming, vertex)[best];
}

/* Moves a switch to the group that most of its links lead to. Returns whether it moved. */
static bool vote(struct forming *forming, uint32_t vertex)
{
    const struct tier *tier = forming->tier;
    int own = tier->group_of[vertex], best = own;
    FOR_EDGES (edge, tier->graph, vertex)
        if (tier_spans(tier, vertex, edge->to) && tier->group_of[edge->to] != NO_GROUP)
            forming->votes[tier->group_of[edge->to]] += edge->links;
    FOR_EDGES (edge, tier->graph, vertex) {
        int group = tier->group_of[edge->to];
        if (tier_spans(tier, vertex, edge->to) && group != NO_GROUP &&
            beats(forming, vertex, group, best))
            best = group;
    }
    FOR_EDGES (edge, tier->graph, vertex)
        if (tier->group_of[edge->to] != NO_GROUP)
            forming->votes[tier->group_of[edge->to]] = 0;
    assign(forming, vertex, best);
    return best != own;
}

/* A lower founds a group if most of its links lead to uppers that no group has claimed. */
static void found_or_join(struct forming *forming, uint32_t lower)
{
    struct tier *tier = forming->tier;
    int balance = 0;
    FOR_EDGES (edge, tier->graph, lower)
        if (tier_spans(tier, lower, edge->to))
            balance += tier->group_of[edge->to] == NO_GROUP ? edge->links : -edge->links;
    if (balance <= 0) {
        vote(forming, lower);
        return;
    }
    int group = tier->group_count++;
    assign(forming, lower, group);
    FOR_EDGES (edge, tier->graph, lower)
        if (tier_spans(tier, lower, edge->to) && tier->group_of[edge->to] == NO_GROUP)
            assign(forming, edge->to, group);
}

static void settle(struct forming *forming)
{
    bool moved = true;
    for (unsigned round = 0; moved && round < VOTING_ROUNDS; round++) {
        moved = false;
        FOR_LIST (upper, forming->uppers)
            moved |= vote(forming, upper);
        FOR_LIST (lower, forming->lowers)
            moved |= vote(forming, lower);
    }
}

static void free_groups(struct tier *tier)
{
    for (unsigned group = 0; tier->groups && group < tier->group_count; group++) {
        g_array_unref(tier->groups[group].lowers);
        g_array_unref(tier->groups[group].uppers);
    }
    g_free(tier->groups);
}

/* Numbers the groups afresh, without gaps, and lists their members. */
static void list_members(struct tier *tier)
{
    const struct graph *graph = tier->graph;
    g_autofree int *number = graph_new_marks(graph, NO_GROUP);
    struct group *groups = g_new0(struct group, tier->group_count);
    free_groups(tier);
    tier->groups = groups;
    tier->group_count = 0;
    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        int old = tier->group_of[vertex];
        if (tier->side[vertex] == SIDE_UPPER && old != NO_GROUP && number[old] == NO_GROUP &&
            tier_reach(tier, vertex)) {
            number[old] = tier->group_count++;
            groups[number[old]] = (struct group){list_new(), list_new()};
        }
    }
    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        int *group = &tier->group_of[vertex];
        if (*group != NO_GROUP && (*group = number[*group]) != NO_GROUP)
            list_add(tier->side[vertex] == SIDE_UPPER ? groups[*group].uppers
                                                      : groups[*group].lowers,
                     vertex);
    }
}

static void list_strays(const struct tier *tier, const GArray *members, GArray *far_groups)
{
    FOR_LIST (member, members)
        FOR_EDGES (edge, tier->graph, member)
            if (tier_spans(tier, member, edge->to) && tier->group_of[edge->to] != NO_GROUP &&
                tier->group_of[edge->to] != tier->group_of[member])
                list_add(far_groups, tier->group_of[edge->to]);
}

/* The group that this one is tied to by too many links for them to be mistakes, or NO_GROUP. */
static int entangled_with(const struct forming *forming, const struct group *group)
{
    g_autoptr(GArray) strays = list_new();
    list_strays(forming->tier, group->lowers, strays);
    list_strays(forming->tier, group->uppers, strays);
    unsigned inside = 0;
    FOR_LIST (lower, group->lowers)
        inside += tier_reach(forming->tier, lower);
    if (strays->len <= MAX(STRAYS_ALWAYS_FAULTS, inside / 2))
        return NO_GROUP;

    uint32_t closest = list_at(strays, 0);
    FOR_LIST (other, strays)
        if (++forming->votes[other] > forming->votes[closest])
            closest = other;
    FOR_LIST (other, strays)
        forming->votes[other] = 0;
    return closest;
}

/* Some trees spread each lower over a different part of the uppers. They are one group. */
static bool merge_entangled(const struct forming *forming)
{
    struct tier *tier = forming->tier;
    g_autofree uint32_t *sets = sets_new(tier->group_count);
    bool merged = false;
    for (unsigned group = 0; group < tier->group_count; group++) {
        int other = entangled_with(forming, &tier->groups[group]);
        if (other != NO_GROUP) {
            sets_join(sets, group, other);
            merged = true;
        }
    }
    for (uint32_t vertex = 0; vertex < tier->graph->count; vertex++)
        if (tier->group_of[vertex] != NO_GROUP)
            tier->group_of[vertex] = sets_find(sets, tier->group_of[vertex]);
    return merged;
}

struct tier *tier_new(const struct graph *graph, const GArray *lowers, const GArray *uppers)
{
    struct tier *tier = g_new(struct tier, 1);
    *tier = (struct tier){graph, .side = graph_new_marks(graph, SIDE_NEITHER),
                          .group_of = graph_new_marks(graph, NO_GROUP)};
    FOR_LIST (lower, lowers)
        tier->side[lower] = SIDE_LOWER;
    FOR_LIST (upper, uppers)
        tier->side[upper] = SIDE_UPPER;

    g_autofree int *votes = graph_new_marks(graph, 0);
    g_autofree int *lower_count = graph_new_marks(graph, 0);
    g_autofree int *upper_count = graph_new_marks(graph, 0);
    struct forming forming = {tier, lowers, uppers, votes, lower_count, upper_count};
    g_autoptr(GArray) founders = soundest_first(tier, lowers);
    FOR_LIST (lower, founders)
        found_or_join(&forming, lower);
    settle(&forming);
    do
        list_members(tier);
    while (merge_entangled(&forming));
    return tier;
}

void tier_free(struct tier *tier)
{
    if (!tier)
        return;
    free_groups(tier);
    g_free(tier->side);
    g_free(tier->group_of);
    g_free(tier);
}
