#include "checks/fattree/survey.h"

#include "checks/fattree/bandwidth.h"
#include "checks/fattree/outliers.h"
#include "checks/fattree/pattern.h"

/* High leaves are often one of a kind: fewer than this make no pattern. */
enum { MIN_HIGH_LEAVES = 3 };

struct surveying {
    struct survey *survey;
    const struct graph *graph;
    GPtrArray *findings;
    const double *load;
    int *wanted;
};

static void add_misplaced(struct survey *survey, uint32_t port, enum misplacement kind)
{
    struct misplaced misplaced = {port, kind};
    g_array_append_val(survey->misplaced, misplaced);
}

static uint32_t neighbour_at(const struct graph *graph, uint32_t port)
{
    return graph_vertex_at(graph, graph->snapshot->ports[port].peer);
}

/* The links that are wrong whatever the groups are. */
static void survey_ranks(struct survey *survey, uint32_t vertex)
{
    const struct layout *layout = survey->layout;
    const struct graph *graph = layout->graph;
    FOR_PORTS (port, graph, vertex) {
        uint32_t far = neighbour_at(graph, port);
        if (far == NO_INDEX)
            continue;
        survey->uplinks[vertex] += layout_is_above(layout, far, vertex);
        if (far != vertex && !layout_forbids_link(layout, vertex, far))
            continue;
        if (layout->rank[vertex] > layout->rank[far])
            add_misplaced(survey, port, SKIPS_RANK);
        else if (layout->rank[vertex] == layout->rank[far] &&
                 snapshot_starts_link(graph->snapshot, port))
            add_misplaced(survey, port, far == vertex ? LOOPBACK : WITHIN_RANK);
    }
}

/* Whether this port, now without a link, could have held one from its switch to `upper`. */
static bool suits_gap(const struct pattern *pattern, uint32_t port, uint32_t upper)
{
    const struct graph *graph = pattern->tier->graph;
    const struct port *near = &graph->snapshot->ports[port];
    uint32_t far = graph_vertex_at(graph, near->lost_peer);
    if (near->lost_peer != NO_INDEX)
        return far != NO_INDEX && tier_spans(pattern->tier, graph_vertex_at(graph, port), far) &&
               !graph->vertices[far].node->absent_at_us && (upper == NO_INDEX || upper == far);
    return near->peer == NO_INDEX && upper != NO_INDEX &&
           2 * pattern_port_votes(pattern, upper, near->number) >= pattern->lowers->len;
}

static void add_gaps(struct survey *survey, const struct pattern *pattern, struct gap gap,
                     int count)
{
    const struct graph *graph = pattern->tier->graph;
    if (count <= 0)
        return;
    g_autoptr(GArray) lost = list_new(), unused = list_new();
    FOR_PORTS (port, graph, gap.lower)
        if (suits_gap(pattern, port, gap.upper))
            list_add(graph->snapshot->ports[port].lost_peer != NO_INDEX ? lost : unused, port);
    for (unsigned i = 0; i < (unsigned)count; i++) {
        gap.lost_port = i < lost->len ? list_at(lost, i) : NO_INDEX;
        gap.free_port = i >= lost->len && i - lost->len < unused->len
                            ? list_at(unused, i - lost->len)
                            : NO_INDEX;
        g_array_append_val(survey->gaps, gap);
    }
}

/* Of parallel cables, blames those whose port numbers are least like those of the others. */
static void add_surplus(struct survey *survey, const struct pattern *pattern, uint32_t lower,
                        uint32_t upper, unsigned count)
{
    const struct graph *graph = pattern->tier->graph;
    const struct node *node = graph->vertices[lower].node;
    double oddness[NODE_MAX_PORTS + 1];
    g_autoptr(GArray) numbers = list_new();
    for (unsigned number = 1; number <= node->port_count; number++) {
        uint32_t port = node_port(node, number);
        if (neighbour_at(graph, port) == upper) {
            unsigned far_number = graph->snapshot->ports[graph->snapshot->ports[port].peer].number;
            oddness[number] = -(double)(pattern_port_votes(pattern, upper, number) +
                                        pattern_port_votes(pattern, lower, far_number));
            list_add(numbers, number);
        }
    }
    list_sort_by(numbers, oddness);
    for (unsigned i = 0; i < count; i++)
        add_misplaced(survey, node_port(node, list_at(numbers, i)), SURPLUS);
}

static void compare_with_pattern(struct survey *survey, const struct pattern *pattern,
                                 uint32_t lower)
{
    const struct graph *graph = pattern->tier->graph;
    /* Where cables do not divide evenly among the uppers, any division that reaches all will do. */
    if (!pattern->is_uniform && survey->uplinks[lower] == (int)pattern->wanted_total &&
        tier_reach(pattern->tier, lower) == pattern->uppers->len)
        return;
    survey->expected[lower] = pattern->wanted_total;
    FOR_LIST (upper, pattern->uppers) {
        int wanted = pattern->wanted[upper], live = graph_edge(graph, lower, upper).live;
        if (wanted == UNJUDGED)
            survey->expected[lower] += live;
        else if (live > wanted)
            add_surplus(survey, pattern, lower, upper, live - wanted);
        else
            add_gaps(survey, pattern, (struct gap){lower, upper},
                     wanted - live - (int)pattern_unknown_links(graph, lower, upper));
    }
}

static void compare_with_count(struct survey *survey, const struct pattern *pattern, uint32_t lower)
{
    const struct graph *graph = pattern->tier->graph;
    int lacking = (int)pattern->usual_uplinks - survey->uplinks[lower], unknown = 0;
    for (unsigned i = 0; i < pattern->uppers->len && unknown < lacking; i++)
        unknown += pattern_unknown_links(graph, lower, list_at(pattern->uppers, i));
    survey->expected[lower] = pattern->usual_uplinks;
    add_gaps(survey, pattern, (struct gap){lower, NO_INDEX}, lacking - unknown);
}

/* Whether the lower has links to every upper of another group: too many to be crossed cables. */
static bool also_serves(const struct tier *tier, uint32_t lower, int group)
{
    unsigned reach = 0;
    FOR_EDGES (edge, tier->graph, lower)
        reach += tier_spans(tier, lower, edge->to) && tier->group_of[edge->to] == group;
    return reach > 1 && reach == tier->groups[group].uppers->len;
}

static void find_strays(struct survey *survey, const struct tier *tier, uint32_t lower)
{
    FOR_PORTS (port, tier->graph, lower) {
        uint32_t far = neighbour_at(tier->graph, port);
        if (far == NO_INDEX || !tier_spans(tier, lower, far))
            continue;
        int group = tier->group_of[far];
        if (group != NO_GROUP && group != tier->group_of[lower] && !also_serves(tier, lower, group))
            add_misplaced(survey, port, BETWEEN_GROUPS);
    }
}

static void survey_group(const struct surveying *work, const struct tier *tier,
                         const struct group *group, bool of_high_leaves)
{
    struct survey *survey = work->survey;
    g_autoptr(GArray) uppers = graph_present(work->graph, group->uppers);
    g_autoptr(GArray) all_lowers = graph_present(work->graph, group->lowers);
    if (!uppers->len || all_lowers->len < (of_high_leaves ? MIN_HIGH_LEAVES : 1))
        return;
    g_autoptr(GArray) lowers =
        outliers_set_apart(tier, all_lowers, survey->uplinks, work->load, work->findings);

    struct pattern pattern = {tier, uppers, lowers, survey->uplinks, work->wanted};
    pattern_draw(&pattern);
    if (of_high_leaves && !pattern.is_followed)
        return;
    FOR_LIST (lower, lowers) {
        if (pattern.is_followed)
            compare_with_pattern(survey, &pattern, lower);
        else
            compare_with_count(survey, &pattern, lower);
        if (!of_high_leaves)
            find_strays(survey, tier, lower);
    }
    if (!of_high_leaves)
        outliers_judge_uppers(&pattern, work->findings);
}

static void survey_tier(const struct surveying *work, const struct tier *tier, bool of_high_leaves)
{
    for (unsigned group = 0; group < tier->group_count; group++)
        survey_group(work, tier, &tier->groups[group], of_high_leaves);
}

static int compare_misplaced(const void *left, const void *right)
{
    return (int)((const struct misplaced *)left)->kind -
           (int)((const struct misplaced *)right)->kind;
}

struct survey *survey_new(const struct layout *layout, GPtrArray *findings)
{
    const struct graph *graph = layout->graph;
    struct survey *survey = g_new(struct survey, 1);
    *survey = (struct survey){
        .layout = layout,
        .gaps = g_array_new(FALSE, FALSE, sizeof(struct gap)),
        .misplaced = g_array_new(FALSE, FALSE, sizeof(struct misplaced)),
        .expected = graph_new_marks(graph, 0),
        .uplinks = graph_new_marks(graph, 0),
    };
    g_autofree double *load = bandwidth_loads(layout);
    g_autofree int *wanted = graph_new_marks(graph, UNJUDGED);
    const struct surveying work = {survey, graph, findings, load, wanted};

    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        survey_ranks(survey, vertex);
        outliers_judge_cut_off(layout, vertex, findings);
    }
    for (int rank = (int)layout->rank_count - 2; rank >= 0; rank--) {
        survey_tier(&work, layout->tiers[rank], false);
        survey_tier(&work, layout->high_leaves[rank], true);
    }
    g_array_sort(survey->misplaced, compare_misplaced);
    return survey;
}

void survey_free(struct survey *survey)
{
    g_array_unref(survey->gaps);
    g_array_unref(survey->misplaced);
    g_free(survey->expected);
    g_free(survey->uplinks);
    g_free(survey);
}
