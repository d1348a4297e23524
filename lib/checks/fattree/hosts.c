#include "checks/fattree/hosts.h"

#include "checks/fattree/tally.h"
#include "checks/fattree/wording.h"

static bool may_have_hosts(const struct graph *graph, uint32_t leaf, unsigned count)
{
    unsigned hosts = graph->vertices[leaf].live_hosts;
    return hosts <= count && count <= hosts + graph_unknown_ports(graph, leaf);
}

static void check_counts(const struct graph *graph, const GArray *lowers, unsigned neighborhood,
                         GPtrArray *findings)
{
    g_autoptr(GArray) leaves = graph_present(graph, lowers);
    struct tally usual = {0};
    FOR_LIST (leaf, leaves)
        tally_add(&usual, graph->vertices[leaf].live_hosts, 1);
    g_autoptr(GArray) uneven = list_new();
    FOR_LIST (leaf, leaves)
        if (!may_have_hosts(graph, leaf, usual.mode))
            list_add(uneven, leaf);
    if (!uneven->len)
        return;

    g_autofree char *names = wording_names(graph, uneven);
    struct finding *finding = findings_add(
        findings, FATTREE_UNEVEN_DOWNLINKS, SEVERITY_INFO,
        "Neighborhood %u: lines with different number of downlinks (expected %2u downlinks): %s",
        neighborhood, usual.mode, names);
    finding->identifying_subjects = 1;
    FOR_LIST (leaf, uneven)
        wording_add_switch(finding, graph, leaf);
    FOR_LIST (leaf, uneven)
        FOR_PORTS (port, graph, leaf)
            if (graph_is_host(graph, graph->snapshot->ports[port].lost_peer))
                finding_add_link(finding, graph->snapshot, port);
}

void hosts_check_counts(const struct layout *layout, GPtrArray *findings)
{
    if (layout->rank_count < 2)
        return;
    const struct tier *lowest = layout->tiers[layout->rank_count - 2];
    for (unsigned group = 0; group < lowest->group_count; group++)
        check_counts(layout->graph, lowest->groups[group].lowers, group, findings);
}

/* Bytes 4 and 5 of the GID prefix of the host on this switch port; 0 if there is none. */
static unsigned flid_behind(const struct graph *graph, uint32_t port)
{
    uint32_t far = port_far_end(&graph->snapshot->ports[port]);
    return graph_is_host(graph, far) ? graph->snapshot->ports[far].gid_prefix >> 16 & 0xffff : 0;
}

struct flid_check {
    const struct layout *layout;
    GPtrArray *findings;
};

/* `ports` has the first port with this FLID on each leaf, by neighborhood. */
static gboolean check_flid(void *flid, void *ports, void *context)
{
    const struct flid_check *check = context;
    const struct graph *graph = check->layout->graph;
    g_autoptr(GString) numbers = g_string_new(NULL);
    g_autoptr(GArray) examples = list_new();
    int last = NO_GROUP;
    FOR_LIST (port, (GArray *)ports) {
        int neighborhood = layout_neighborhood(check->layout, graph_vertex_at(graph, port));
        if (neighborhood == last)
            continue;
        g_string_append_printf(numbers, "%s%d", examples->len ? ", " : "", last = neighborhood);
        list_add(examples, port);
    }
    if (examples->len > 1) {
        struct finding *finding = findings_add(check->findings, FATTREE_FLID, SEVERITY_WARNING,
                                               "FLID=%u appears in the following neighborhoods: %s",
                                               GPOINTER_TO_UINT(flid), numbers->str);
        finding->identifying_subjects = 1;
        FOR_LIST (port, (GArray *)ports)
            finding_add_port(finding, graph->snapshot, port);
    }
    return FALSE;
}

static int compare_flids(const void *a, const void *b, void *unused)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

/* Returns how many of the leaf's hosts have no FLID. */
static unsigned note_flids(const struct graph *graph, uint32_t leaf, GTree *ports_by_flid)
{
    unsigned without = graph->vertices[leaf].hosts;
    FOR_PORTS (port, graph, leaf) {
        void *flid = GUINT_TO_POINTER(flid_behind(graph, port));
        if (!flid)
            continue;
        without--;
        GArray *ports = g_tree_lookup(ports_by_flid, flid);
        if (!ports)
            g_tree_insert(ports_by_flid, flid, ports = list_new());
        if (!ports->len || graph_vertex_at(graph, list_at(ports, ports->len - 1)) != leaf)
            list_add(ports, port);
    }
    return without;
}

void hosts_check_flids(const struct layout *layout, GPtrArray *findings)
{
    if (layout->rank_count < 2)
        return;
    const struct tier *lowest = layout->tiers[layout->rank_count - 2];
    g_autoptr(GTree) ports_by_flid =
        g_tree_new_full(compare_flids, NULL, NULL, (GDestroyNotify)g_array_unref);
    unsigned without = 0;
    for (unsigned group = 0; group < lowest->group_count; group++)
        FOR_LIST (leaf, lowest->groups[group].lowers)
            without += note_flids(layout->graph, leaf, ports_by_flid);

    /* One value on every host is part of the subnet's own prefix. */
    if (without || g_tree_nnodes(ports_by_flid) > 1)
        g_tree_foreach(ports_by_flid, check_flid, &(struct flid_check){layout, findings});
}
