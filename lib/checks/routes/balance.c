#include "checks/routes/balance.h"

#include "checks/subnet/fold.h"

/* A link is out of balance if it is further from the mean than this share, plus one for rounding.
 */
static const double TOLERANCE = 0.5;

static const uint32_t UPLINKS = NO_INDEX - 1;

struct spread {
    uint32_t busiest, idlest; /* ports */
    double excess;            /* over the tolerance, in routes; not above 0 if it is balanced */
};

/* Ports that are alike get the same answer. NO_INDEX for one that is no trunk. */
static uint32_t group_of(const struct route_survey *survey, const struct fattree *tree,
                         uint32_t port)
{
    const struct snapshot *fabric = survey->fabric;
    if (!survey_is_trunk(survey, port))
        return NO_INDEX;
    uint32_t far = fabric->ports[fabric->ports[port].peer].node;
    int far_rank = fattree_rank(tree, fabric->nodes[far].guid);
    bool rises = far_rank != FATTREE_NO_RANK &&
                 far_rank < fattree_rank(tree, snapshot_node_of(fabric, port)->guid);
    return rises ? UPLINKS : far;
}

/* Takes the ports of the first one's group out of `groups`. */
static struct spread measure(const uint32_t *routes, uint32_t *groups, uint32_t first, uint32_t end)
{
    struct spread spread = {first, first};
    uint32_t group = groups[first];
    double sum = 0, count = 0;
    for (uint32_t port = first; port < end; port++) {
        if (groups[port] != group)
            continue;
        groups[port] = NO_INDEX;
        sum += routes[port];
        count++;
        spread.busiest = routes[port] > routes[spread.busiest] ? port : spread.busiest;
        spread.idlest = routes[port] < routes[spread.idlest] ? port : spread.idlest;
    }
    double mean = sum / count;
    spread.excess =
        MAX(routes[spread.busiest] - mean, mean - routes[spread.idlest]) - (mean * TOLERANCE + 1);
    return spread;
}

static struct spread worst_spread(const struct route_survey *survey, uint32_t *groups,
                                  const struct node *node)
{
    struct spread worst = {0};
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        if (groups[port] == NO_INDEX)
            continue;
        struct spread spread = measure(survey->routes, groups, port, node_end_port(node));
        worst = spread.excess > worst.excess ? spread : worst;
    }
    return worst;
}

static int compare_worst_first(const void *left, const void *right)
{
    const struct spread *a = left, *b = right;
    return (a->excess < b->excess) - (a->excess > b->excess);
}

void balance_check(const struct route_survey *survey, const struct fattree *tree,
                   GPtrArray *findings)
{
    const struct snapshot *fabric = survey->fabric;
    /* Routes that could not be followed would make the links beyond look idle. */
    if (survey->paths.unknown || survey->paths.broken)
        return;
    g_autofree uint32_t *groups = g_new(uint32_t, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        groups[port] = group_of(survey, tree, port);
    g_autoptr(GArray) uneven = g_array_new(FALSE, FALSE, sizeof(struct spread));
    for (uint32_t node = 0; node < fabric->node_count; node++) {
        struct spread spread = worst_spread(survey, groups, &fabric->nodes[node]);
        if (spread.excess > 0)
            g_array_append_val(uneven, spread);
    }
    if (!uneven->len)
        return;
    g_array_sort(uneven, compare_worst_first);
    const struct spread *worst = &g_array_index(uneven, struct spread, 0);
    g_autofree char *busiest = finding_port_text(fabric, worst->busiest);
    struct finding *finding = findings_add(
        findings, RULE_ROUTE_IMBALANCE, SEVERITY_INFO,
        "routes are spread unevenly on %u switch%s. At worst, %s carries %u and port %u carries %u",
        uneven->len, uneven->len == 1 ? "" : "es", busiest, survey->routes[worst->busiest],
        fabric->ports[worst->idlest].number, survey->routes[worst->idlest]);
    finding->identifying_subjects = 0;
    for (unsigned i = 0; i < MIN(uneven->len, FOLD_MAX_SUBJECTS); i++)
        finding_add_port(finding, fabric, g_array_index(uneven, struct spread, i).busiest);
}
