#include "checks/usage/top.h"

#include <math.h>

const char *const top_metric_names[TOP_METRIC_COUNT] = {"use", "congestion", "errors", "flaps"};
const char *const top_grouping_names[TOP_GROUPING_COUNT] = {"port", "cable", "switch", "tier"};

struct ranking {
    const struct snapshot *snapshot;
    const struct usage *usages;
    enum top_metric metric;
    bool lists_all;
    GArray *items;
};

char *top_tier_name(unsigned tier)
{
    if (tier < TOP_TIER_ACCESS)
        return g_strdup_printf("rank %u-%u", tier, tier + 1);
    return g_strdup(tier == TOP_TIER_ACCESS ? "access" : "other");
}

static void add_item(struct ranking *ranking, uint32_t subject, unsigned links, struct usage usage)
{
    const double values[TOP_METRIC_COUNT] = {usage_share(&usage), usage.wait_ticks_per_second,
                                             usage.errors, usage.flaps};
    struct top_item item = {subject, links, usage, values[ranking->metric]};
    if (ranking->lists_all || (ranking->metric == TOP_USE ? !isnan(item.value) : item.value > 0))
        g_array_append_val(ranking->items, item);
}

static void add_switch(struct ranking *ranking, uint32_t index)
{
    const struct node *node = &ranking->snapshot->nodes[index];
    struct usage_sum sum = usage_sum_new();
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (port_far_end(&ranking->snapshot->ports[port]) != NO_INDEX)
            usage_sum_add(&sum, &ranking->usages[port]);
    add_item(ranking, index, sum.count, sum.total);
}

/* Moves `port` to the link's upper end. */
static unsigned find_tier(const struct snapshot *snapshot, const struct fattree *tree,
                          uint32_t *port)
{
    uint32_t far_port = port_far_end(&snapshot->ports[*port]);
    const struct node *near = snapshot_node_of(snapshot, *port);
    const struct node *far = snapshot_node_of(snapshot, far_port);
    if (near->type != NODE_SWITCH || far->type != NODE_SWITCH) {
        *port = near->type == NODE_SWITCH ? *port : far_port;
        return near->type == NODE_ADAPTER || far->type == NODE_ADAPTER ? TOP_TIER_ACCESS
                                                                       : TOP_TIER_OTHER;
    }
    int near_rank = tree ? fattree_rank(tree, near->guid) : FATTREE_NO_RANK;
    int far_rank = tree ? fattree_rank(tree, far->guid) : FATTREE_NO_RANK;
    if (MIN(near_rank, far_rank) == FATTREE_NO_RANK || ABS(near_rank - far_rank) != 1)
        return TOP_TIER_OTHER;
    *port = near_rank < far_rank ? *port : far_port;
    return MIN(near_rank, far_rank);
}

static void add_tiers(struct ranking *ranking, const struct fattree *tree)
{
    const struct snapshot *snapshot = ranking->snapshot;
    struct usage_sum sums[TOP_TIER_COUNT];
    for (unsigned tier = 0; tier < TOP_TIER_COUNT; tier++)
        sums[tier] = usage_sum_new();
    for (uint32_t port = 0; port < snapshot->known_port_count; port++) {
        if (!usage_leads_link(snapshot, port))
            continue;
        uint32_t upper = port;
        unsigned tier = find_tier(snapshot, tree, &upper);
        struct usage link = usage_of_link(snapshot, ranking->usages, upper);
        usage_sum_add(&sums[tier], &link);
    }
    for (unsigned tier = 0; tier < TOP_TIER_COUNT; tier++)
        if (sums[tier].count)
            add_item(ranking, tier, sums[tier].count, sums[tier].total);
}

static int compare_worst_first(const void *left, const void *right)
{
    double a = fmax(((const struct top_item *)left)->value, -1);
    double b = fmax(((const struct top_item *)right)->value, -1);
    return (a < b) - (a > b);
}

GArray *top_rank(const struct snapshot *snapshot, const struct fattree *tree,
                 const struct usage *usages, enum top_metric metric, enum top_grouping grouping)
{
    struct ranking ranking = {snapshot, usages, metric, grouping == TOP_BY_TIER,
                              g_array_new(FALSE, FALSE, sizeof(struct top_item))};
    for (uint32_t port = 0; port < snapshot->known_port_count; port++) {
        const struct node *node = snapshot_node_of(snapshot, port);
        if (grouping == TOP_BY_PORT)
            add_item(&ranking, port, 1, usages[port]);
        else if (grouping == TOP_BY_CABLE && usage_leads_link(snapshot, port))
            add_item(&ranking, port, 1, usage_of_link(snapshot, usages, port));
        else if (grouping == TOP_BY_SWITCH && node->type == NODE_SWITCH && port == node->first_port)
            add_switch(&ranking, snapshot->ports[port].node);
    }
    if (grouping == TOP_BY_TIER)
        add_tiers(&ranking, tree);
    g_array_sort(ranking.items, compare_worst_first);
    return ranking.items;
}
