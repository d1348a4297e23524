#include "checks/fattree/outliers.h"

#include "checks/fattree/tally.h"
#include "checks/fattree/wording.h"
#include "model/text.h"

/* Losing one link to each of this many uppers, and no others, is no accident. */
enum { UPPERS_BEYOND_CHANCE = 3 };

static bool has_lost_uplink(const struct tier *tier, uint32_t lower)
{
    FOR_EDGES (edge, tier->graph, lower)
        if (tier_spans(tier, lower, edge->to) && edge->live < edge->links &&
            !tier->graph->vertices[edge->to].node->absent_at_us)
            return true;
    return false;
}

/* Whether it differs from the usual only in having another number of links to every upper. */
static bool is_evenly_spread(const struct tier *tier, uint32_t lower, unsigned uplinks,
                             unsigned usual)
{
    unsigned uppers = tier->groups[tier->group_of[lower]].uppers->len;
    FOR_EDGES (edge, tier->graph, lower)
        if (tier_spans(tier, lower, edge->to) && edge->live * uppers != uplinks)
            return false;
    return uppers >= UPPERS_BEYOND_CHANCE && usual % uppers == 0 &&
           tier_reach(tier, lower) == uppers;
}

GArray *outliers_set_apart(const struct tier *tier, const GArray *lowers, const int *uplinks,
                           const double *load, GPtrArray *findings)
{
    const struct graph *graph = tier->graph;
    struct tally usual = {0};
    double heaviest = 0;
    FOR_LIST (lower, lowers) {
        tally_add(&usual, uplinks[lower], 1);
        heaviest = MAX(heaviest, load[lower]);
    }
    GArray *rest = list_new();
    FOR_LIST (lower, lowers) {
        unsigned count = uplinks[lower];
        bool is_small = tally_is_far_below(&usual, count) && 2 * load[lower] <= heaviest;
        bool is_apart =
            count != usual.mode && (is_small || is_evenly_spread(tier, lower, count, usual.mode));
        if (!is_apart || has_lost_uplink(tier, lower)) {
            list_add(rest, lower);
        } else if (!graph_unknown_ports(graph, lower)) {
            struct finding *finding = findings_add(
                findings, FATTREE_UNEVEN_UPLINKS, SEVERITY_INFO,
                "%s has %u uplink%s where its group has %u; this may be by design, since %s",
                graph_name(graph, lower), count, text_plural(count), usual.mode,
                is_small ? "it serves few hosts" : "they are spread evenly");
            wording_add_switch(finding, graph, lower);
        }
    }
    return rest;
}

static void add_lost_links(struct finding *finding, const struct graph *graph, uint32_t vertex,
                           uint32_t far)
{
    FOR_PORTS (port, graph, vertex)
        if (graph_vertex_at(graph, graph->snapshot->ports[port].lost_peer) == far)
            finding_add_link(finding, graph->snapshot, port);
}

static void report_short_upper(const struct pattern *pattern, uint32_t upper, GPtrArray *findings)
{
    const struct graph *graph = pattern->tier->graph;
    g_autoptr(GArray) lacking = list_new();
    unsigned downlinks = 0;
    FOR_LIST (lower, pattern->lowers) {
        unsigned live = graph_edge(graph, upper, lower).live;
        downlinks += live;
        if (live + pattern_unknown_links(graph, upper, lower) < pattern->usual_links)
            list_add(lacking, lower);
    }
    if (!lacking->len)
        return;
    g_autofree char *names = wording_names(graph, lacking);
    struct finding *finding = findings_add(
        findings, FATTREE_UNEVEN_DOWNLINKS, SEVERITY_WARNING,
        "%s has %u downlink%s, expected %u: it lacks links to %s", graph_name(graph, upper),
        downlinks, text_plural(downlinks), pattern->usual_links * pattern->lowers->len, names);
    wording_add_switch(finding, graph, upper);
    finding->identifying_subjects = 1;
    FOR_LIST (lower, lacking) {
        wording_add_switch(finding, graph, lower);
        add_lost_links(finding, graph, upper, lower);
    }
}

/* With no pattern to go by, all that can be said is that some pairs have no link. */
static void report_unlinked_pairs(const struct pattern *pattern, GPtrArray *findings)
{
    const struct graph *graph = pattern->tier->graph;
    g_autoptr(GArray) partial = list_new();
    FOR_LIST (lower, pattern->lowers)
        if (tier_reach(pattern->tier, lower) < pattern->uppers->len &&
            !graph_unknown_ports(graph, lower))
            list_add(partial, lower);
    if (!partial->len)
        return;
    g_autofree char *names = wording_names(graph, partial);
    struct finding *finding =
        findings_add(findings, FATTREE_MISSING_LINK, SEVERITY_INFO,
                     "the group under %s has no common pattern, so only its counts of uplinks are "
                     "checked; not linked to all of its %u upper switches: %s",
                     graph_name(graph, list_at(pattern->uppers, 0)), pattern->uppers->len, names);
    wording_add_switch(finding, graph, list_at(pattern->uppers, 0));
    finding->identifying_subjects = 1;
    FOR_LIST (lower, partial)
        wording_add_switch(finding, graph, lower);
}

void outliers_judge_uppers(const struct pattern *pattern, GPtrArray *findings)
{
    if (!pattern->is_followed) {
        report_unlinked_pairs(pattern, findings);
        return;
    }
    FOR_LIST (upper, pattern->uppers)
        if (pattern->wanted[upper] == UNJUDGED)
            report_short_upper(pattern, upper, findings);
}

void outliers_judge_cut_off(const struct layout *layout, uint32_t vertex, GPtrArray *findings)
{
    const struct graph *graph = layout->graph;
    if (layout->rank[vertex] < 1 || graph->vertices[vertex].node->absent_at_us ||
        graph_unknown_ports(graph, vertex))
        return;
    /* One that lost them to switches still there is judged in its group. */
    FOR_EDGES (edge, graph, vertex)
        if (layout_is_above(layout, edge->to, vertex))
            return;
    struct finding *finding = findings_add(findings, FATTREE_UNEVEN_UPLINKS, SEVERITY_WARNING,
                                           "%s has no uplinks", graph_name(graph, vertex));
    wording_add_switch(finding, graph, vertex);
}
