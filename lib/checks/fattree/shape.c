#include "checks/fattree/shape.h"

#include "checks/fattree/leaves.h"

/* So few wrong cables are faults, however small the fabric. */
enum { FORBIDDEN_ALWAYS_FAULTS = 4 };

/* A pair is two switches with one or more links between them. */
struct measures {
    unsigned pairs, forbidden_pairs;
    unsigned off_pattern; /* pairs between groups, and those that groups lack */
    unsigned outside;
    unsigned transit;            /* switches above others */
    unsigned transit_with_hosts; /* nearly as full as a leaf */
    unsigned transit_meshed;     /* in a forbidden pair */
};

static unsigned count_off_pattern(const struct tier *tier)
{
    unsigned count = 0;
    for (unsigned number = 0; number < tier->group_count; number++) {
        const struct group *group = &tier->groups[number];
        FOR_LIST (lower, group->lowers) {
            count += group->uppers->len - tier_reach(tier, lower);
            FOR_EDGES (edge, tier->graph, lower)
                count +=
                    tier_spans(tier, lower, edge->to) && tier->group_of[edge->to] != (int)number;
        }
    }
    return count;
}

static struct measures measure(const struct layout *layout)
{
    const struct graph *graph = layout->graph;
    struct measures measures = {0};
    unsigned usual_hosts = leaves_usual_hosts(graph);
    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        unsigned forbidden = 0;
        FOR_EDGES (edge, graph, vertex)
            forbidden += layout_forbids_link(layout, vertex, edge->to);
        measures.pairs += graph_degree(graph, vertex);
        measures.forbidden_pairs += forbidden;
        if (layout->rank[vertex] == FATTREE_NO_RANK) {
            measures.outside++;
        } else if (!layout_is_leaf(layout, vertex)) {
            measures.transit++;
            measures.transit_meshed += forbidden > 0;
            measures.transit_with_hosts += 2 * graph->vertices[vertex].hosts > usual_hosts;
        }
    }
    measures.pairs /= 2;
    measures.forbidden_pairs /= 2;
    for (unsigned rank = 0; rank + 1 < layout->rank_count; rank++)
        measures.off_pattern +=
            count_off_pattern(layout->tiers[rank]) + count_off_pattern(layout->high_leaves[rank]);
    return measures;
}

char *shape_objection(const struct layout *layout)
{
    const struct graph *graph = layout->graph;
    if (!graph->count)
        return g_strdup("it has no switches");
    if (graph->count == 2 && graph->vertices[0].hosts && graph->vertices[1].hosts)
        return g_strdup("it has two switches, both with hosts");
    if (layout->rank_count > FATTREE_MAX_RANKS)
        return g_strdup_printf("it is more than %d ranks deep", FATTREE_MAX_RANKS);

    struct measures measures = measure(layout);
    if (measures.forbidden_pairs > MAX(FORBIDDEN_ALWAYS_FAULTS, measures.pairs / 10) ||
        measures.transit_meshed > MAX(FORBIDDEN_ALWAYS_FAULTS, measures.transit / 2))
        return g_strdup_printf("%u of its %u pairs of linked switches are not on adjacent ranks",
                               measures.forbidden_pairs, measures.pairs);
    if (2 * measures.outside >= graph->count)
        return g_strdup_printf("%u of its %u switches fit no rank", measures.outside, graph->count);
    unsigned irregular = measures.forbidden_pairs + measures.off_pattern + measures.outside;
    if (2 * measures.transit_with_hosts > measures.transit &&
        (10 * irregular > measures.pairs || layout->rank_count > 2))
        return g_strdup("most of the switches that join others have hosts as leaves do, as in a "
                        "torus, a mesh or a dragonfly");
    return NULL;
}
