#include "checks/fattree/fattree.h"

#include "checks/fattree/bandwidth.h"
#include "checks/fattree/cables.h"
#include "checks/fattree/climb.h"
#include "checks/fattree/hosts.h"
#include "checks/fattree/rails.h"
#include "checks/fattree/shape.h"
#include "model/chassis.h"
#include "model/error.h"

#include <math.h>

static void clear(void *pointer)
{
    struct fattree *tree = pointer;
    for (uint32_t index = 0; index < tree->switch_count; index++)
        g_ref_string_release(tree->switches[index].name);
    g_free(tree->switches);
    g_ptr_array_unref(tree->groups);
    g_ptr_array_unref(tree->chassis);
    g_ptr_array_unref(tree->findings);
    g_hash_table_unref(tree->index_by_guid);
}

struct fattree *fattree_ref(const struct fattree *tree)
{
    return g_atomic_rc_box_acquire((struct fattree *)tree);
}

void fattree_unref(struct fattree *tree)
{
    if (tree)
        g_atomic_rc_box_release_full(tree, clear);
}

const GPtrArray *fattree_findings(const struct fattree *tree)
{
    return tree->findings;
}

int fattree_rank(const struct fattree *tree, uint64_t switch_guid)
{
    const struct fattree_switch *found =
        g_hash_table_lookup(tree->index_by_guid, GUID_KEY(switch_guid));
    return found ? found->rank : FATTREE_NO_RANK;
}

GArray *fattree_list_rank(const struct fattree *tree, int rank)
{
    GArray *list = list_new();
    for (uint32_t index = 0; index < tree->switch_count; index++)
        if (tree->switches[index].rank == rank && !tree->switches[index].absent)
            list_add(list, index);
    return list;
}

static bool is_given_root(const struct fattree_options *options, GHashTable *guids,
                          const struct node *node)
{
    if (options->roots_regex)
        return g_regex_match(options->roots_regex, node->name, 0, NULL) ||
               g_regex_match(options->roots_regex, node->description, 0, NULL);
    return g_hash_table_contains(guids, GUID_KEY(node->guid));
}

static struct layout *from_given_roots(const struct graph *graph,
                                       const struct fattree_options *options, GError **error)
{
    g_autoptr(GHashTable) guids = guid_table_new(NULL);
    for (unsigned i = 0; options->roots && i < options->roots->len; i++)
        g_hash_table_add(guids, GUID_KEY(g_array_index(options->roots, uint64_t, i)));
    g_autofree int *rank = graph_new_marks(graph, FATTREE_NO_RANK);
    bool found = false;
    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        if (is_given_root(options, guids, graph->vertices[vertex].node)) {
            rank[vertex] = 0;
            found = true;
        }
    }
    if (found)
        return layout_new(graph, g_steal_pointer(&rank), true);
    if (options->roots_regex)
        error_set(error, "no switch's name matches the roots regex '%s'",
                  g_regex_get_pattern(options->roots_regex));
    else
        error_set(error, "none of the given roots is a switch of this fabric");
    return NULL;
}

/*
 * Losing links or hosts says nothing new about a fabric's shape, so the old ranks stand. They are
 * found again only when there is more to go on. Returns NULL then.
 */
static struct layout *from_previous(const struct graph *graph, const struct fattree *previous)
{
    if (!previous || !previous->rank_count)
        return NULL;
    g_autofree int *rank = graph_new_marks(graph, FATTREE_NO_RANK);
    bool has_grown = graph->links > previous->links_when_ranked ||
                     graph->hosts > 2 * previous->hosts_when_ranked;
    bool has_root = false;
    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        uint64_t guid = graph->vertices[vertex].node->guid;
        rank[vertex] = fattree_rank(previous, guid);
        has_root |= rank[vertex] == 0;
        has_grown |= !g_hash_table_contains(previous->index_by_guid, GUID_KEY(guid));
    }
    bool most_hosts_are_off = 2 * graph->hosts < previous->hosts_when_ranked;
    if (!has_root || (has_grown && !most_hosts_are_off))
        return NULL;
    g_autoptr(Layout) layout = layout_new(graph, g_steal_pointer(&rank), false);
    g_autofree char *objection = shape_objection(layout);
    return objection ? NULL : g_steal_pointer(&layout);
}

static void free_group(void *pointer)
{
    struct fattree_group *group = pointer;
    g_array_unref(group->uppers);
    g_array_unref(group->lowers);
    g_free(group);
}

static void add_groups(struct fattree *tree, const struct tier *tier, unsigned rank)
{
    for (unsigned number = 0; number < tier->group_count; number++) {
        struct fattree_group *group = g_new(struct fattree_group, 1);
        *group = (struct fattree_group){rank, number,
                                        graph_present(tier->graph, tier->groups[number].uppers),
                                        graph_present(tier->graph, tier->groups[number].lowers)};
        g_ptr_array_add(tree->groups, group);
    }
}

static struct fattree *tree_new(const struct layout *layout)
{
    const struct graph *graph = layout->graph;
    struct fattree *tree = g_atomic_rc_box_new(struct fattree);
    *tree = (struct fattree){
        .switches = g_new(struct fattree_switch, graph->count),
        .switch_count = graph->count,
        .rank_count = layout->rank_count,
        .groups = g_ptr_array_new_with_free_func(free_group),
        .chassis = chassis_list(graph->snapshot),
        .simulated = graph->snapshot->simulated,
        .bisection_gbps = NAN,
        .findings = findings_new(),
        .index_by_guid = guid_table_new(NULL),
    };
    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        const struct node *node = graph->vertices[vertex].node;
        tree->switches[vertex] = (struct fattree_switch){
            .guid = node->guid,
            .name = g_ref_string_acquire(node->name),
            .rank = layout->rank[vertex],
            .absent = node->absent_at_us != 0,
            .hosts = graph->vertices[vertex].live_hosts,
            .host_gbps = NAN,
        };
        if (!node->absent_at_us)
            tree->unknown_ports += graph_unknown_ports(graph, vertex);
        g_hash_table_insert(tree->index_by_guid, GUID_KEY(node->guid), &tree->switches[vertex]);
    }
    for (unsigned rank = 0; rank + 1 < layout->rank_count; rank++)
        add_groups(tree, layout->tiers[rank], rank);
    bandwidth_measure(tree, layout);
    return tree;
}

static struct fattree *judge(const struct layout *layout, const struct fattree_options *options)
{
    const struct graph *graph = layout->graph;
    g_autofree char *objection = shape_objection(layout);
    g_autoptr(Layout) no_ranks = layout_new(graph, graph_new_marks(graph, FATTREE_NO_RANK), true);
    if (objection)
        layout = no_ranks;

    struct fattree *tree = tree_new(layout);
    if (objection)
        findings_add(tree->findings, FATTREE_NOT_A_TREE,
                     options->optional ? SEVERITY_INFO : SEVERITY_WARNING,
                     "the fabric is not a fat tree%s: %s",
                     options->roots || options->roots_regex ? " with the given roots" : "",
                     objection);
    cables_check(layout, tree->findings);
    hosts_check_flids(layout, tree->findings);
    if (options->rail_pattern && !objection)
        rails_check(layout, options->rail_pattern, tree->findings);
    hosts_check_counts(layout, tree->findings);
    return tree;
}

struct fattree *fattree_analyse(const struct snapshot *snapshot,
                                const struct fattree_options *options,
                                const struct fattree *previous, GError **error)
{
    g_auto(Graph) graph = {0};
    graph_init(&graph, snapshot);
    bool given = options->roots || options->roots_regex;
    g_autoptr(Layout) layout =
        given ? from_given_roots(&graph, options, error) : from_previous(&graph, previous);
    if (given && !layout)
        return NULL;
    bool kept = !given && layout;
    if (!layout)
        layout = layout_new(&graph, climb_to_roots(&graph), false);

    struct fattree *tree = judge(layout, options);
    /* Given roots leave these at zero, so that their ranks do not outlive the setting. */
    if (!given) {
        tree->hosts_when_ranked = kept ? previous->hosts_when_ranked : graph.hosts;
        tree->links_when_ranked = kept ? previous->links_when_ranked : graph.links;
    }
    return tree;
}
