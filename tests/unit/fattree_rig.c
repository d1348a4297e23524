#include "fattree_rig.h"

#include <string.h>

enum { SWITCH_PORTS = 100, FIRST_DOWNLINK = 21 };

unsigned rig_pick(struct rig *rig, unsigned low, unsigned high)
{
    return g_rand_int_range(rig->random, low, high + 1);
}

uint32_t rig_add_node(struct rig *rig, enum node_type type, const char *name)
{
    uint64_t guid = (uint64_t)g_rand_int(rig->random) << 32 | (rig->fabric->node_count + 1);
    uint32_t index =
        snapshot_add_node(rig->fabric, guid, type, type == NODE_SWITCH ? SWITCH_PORTS : 1);
    struct node *node = &rig->fabric->nodes[index];
    node_set_description(node, name, strlen(name));
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        rig->fabric->ports[port].state = PORT_DOWN;
    return index;
}

uint32_t rig_node(const struct rig *rig, const char *name)
{
    for (uint32_t node = 0; node < rig->fabric->node_count; node++)
        if (strcmp(rig->fabric->nodes[node].name, name) == 0)
            return node;
    g_error("no node is named %s", name);
}

static void set_rate(struct rig *rig, uint32_t a, uint32_t b, struct rate rate)
{
    rig->fabric->ports[a].rate = rig->fabric->ports[b].rate = rate;
}

void rig_connect(struct rig *rig, uint32_t port_a, uint32_t port_b)
{
    cabling_plug(rig->fabric, port_a, port_b);
    set_rate(rig, port_a, port_b, (struct rate){4, SPEED_EDR});
}

static uint32_t free_port(const struct rig *rig, uint32_t node, unsigned lowest)
{
    uint32_t port = node_port(&rig->fabric->nodes[node], lowest);
    while (port_far_end(&rig->fabric->ports[port]) != NO_INDEX)
        port++;
    g_assert_cmpuint(port, <, node_end_port(&rig->fabric->nodes[node]));
    return port;
}

uint32_t rig_cable(struct rig *rig, uint32_t a, uint32_t b)
{
    uint32_t port = free_port(rig, a, 1);
    rig_connect(rig, port, free_port(rig, b, a == b ? rig->fabric->ports[port].number + 1 : 1));
    return port;
}

void rig_add_hosts(struct rig *rig, uint32_t node, unsigned count)
{
    while (count--)
        rig_cable(rig, node, rig_add_node(rig, NODE_ADAPTER, "host"));
}

uint32_t rig_port(const struct rig *rig, const char *from, const char *to)
{
    const struct node *node = &rig->fabric->nodes[rig_node(rig, from)];
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint32_t peer = rig->fabric->ports[port].peer;
        if (peer != NO_INDEX && strcmp(snapshot_node_of(rig->fabric, peer)->name, to) == 0)
            return port;
    }
    g_error("%s has no link to %s", from, to);
}

uint32_t rig_lose(struct rig *rig, uint32_t port)
{
    uint32_t far = cabling_lose(rig->fabric, port);
    set_rate(rig, port, far, (struct rate){0});
    return far;
}

uint32_t rig_pull(struct rig *rig, uint32_t port)
{
    uint32_t far = cabling_pull(rig->fabric, port);
    set_rate(rig, port, far, (struct rate){0});
    return far;
}

void rig_cross(struct rig *rig, uint32_t a, uint32_t b)
{
    uint32_t far_a = rig_pull(rig, a), far_b = rig_pull(rig, b);
    rig_connect(rig, a, far_b);
    rig_connect(rig, b, far_a);
}

static unsigned add_switch(struct rig *rig, int rank)
{
    g_assert_cmpuint(rig->switch_count, <, RIG_MAX_SWITCHES);
    g_autofree char *name = g_strdup_printf("r%d-%u", rank, rig->named[rank]++);
    rig->switches[rig->switch_count] =
        (struct rig_switch){rig_add_node(rig, NODE_SWITCH, name), rank};
    return rig->switch_count++;
}

/* Puts new uppers over every `step`th of the switches in `lowers`, from `first` on. */
static void add_group(struct rig *rig, const struct rig_stage *stage, const GArray *lowers,
                      unsigned first, unsigned step, GArray *uppers)
{
    rig->group_count++;
    for (unsigned parent = 0; parent < stage->parents; parent++) {
        unsigned upper =
            add_switch(rig, rig->switches[g_array_index(lowers, unsigned, 0)].rank - 1);
        g_array_append_val(uppers, upper);
        for (unsigned i = first; i < lowers->len; i += step) {
            struct rig_switch *lower = &rig->switches[g_array_index(lowers, unsigned, i)];
            lower->group = rig->group_count;
            lower->lowers = lowers->len / step;
            lower->uppers = stage->parents;
            for (unsigned link = 0; link < stage->parallel; link++)
                rig_connect(rig, free_port(rig, lower->node, 1),
                            free_port(rig, rig->switches[upper].node, FIRST_DOWNLINK));
        }
    }
}

/* Appends the top switches of a new subtree to `tops`. */
static void add_subtree(struct rig *rig, const struct rig_plan *plan, unsigned rank, bool is_last,
                        GArray *tops)
{
    if (rank + 1 == plan->levels) {
        unsigned leaf = add_switch(rig, rank);
        g_array_append_val(tops, leaf);
        return;
    }
    const struct rig_stage *stage = &plan->stages[plan->levels - 2 - rank];
    unsigned children =
        plan->untidy && is_last ? rig_pick(rig, 1, stage->children) : stage->children;
    g_autoptr(GArray) lowers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned child = 0; child < children; child++)
        add_subtree(rig, plan, rank + 1, child + 1 == children, lowers);
    unsigned planes = stage->one_plane ? 1 : lowers->len / MAX(children, 1);
    for (unsigned plane = 0; plane < planes; plane++)
        add_group(rig, stage, lowers, plane, planes, tops);
}

static void populate(struct rig *rig, const struct rig_plan *plan, const struct rig_switch *each,
                     bool is_first_of_group)
{
    bool is_leaf = each->rank + 1 == (int)plan->levels;
    if (!plan->untidy) {
        rig_add_hosts(rig, each->node, is_leaf ? plan->hosts : 0);
        return;
    }
    unsigned luck = is_first_of_group ? 10 : rig_pick(rig, 1, 10);
    if (is_leaf)
        rig_add_hosts(rig, each->node,
                      luck > 3 ? plan->hosts : (luck > 1) * rig_pick(rig, 1, plan->hosts));
    else if (luck == 1 && rig->hosts_above++ <= rig->named[plan->levels - 1] / 8)
        rig_add_hosts(rig, each->node, rig_pick(rig, 1, 2));
    if (rig_pick(rig, 0, 1))
        rig_cable(rig, each->node, rig_add_node(rig, NODE_AGGREGATION, "aggregation"));
}

struct rig *rig_new(const struct rig_plan *plan, unsigned seed)
{
    struct rig *rig = g_new0(struct rig, 1);
    rig->fabric = snapshot_new();
    rig->random = g_rand_new_with_seed(seed);
    if (!plan)
        return rig;
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(unsigned));
    add_subtree(rig, plan, 0, false, roots);
    for (unsigned i = 0; i < rig->switch_count; i++)
        populate(rig, plan, &rig->switches[i],
                 i == 0 || rig->switches[i - 1].rank < rig->switches[i].rank);
    return rig;
}

void rig_free(struct rig *rig)
{
    snapshot_unref(rig->fabric);
    g_rand_free(rig->random);
    g_free(rig);
}

struct fattree *rig_analyse(const struct rig *rig, const struct fattree_options *options,
                            const struct fattree *previous)
{
    static const struct fattree_options defaults;
    g_autoptr(Snapshot) snapshot = snapshot_copy_topology(rig->fabric);
    snapshot_seal(snapshot, 0);
    g_autoptr(GError) error = NULL;
    struct fattree *tree =
        fattree_analyse(snapshot, options ? options : &defaults, previous, &error);
    g_assert_no_error(error);
    for (unsigned i = 0; g_test_verbose() && i < fattree_findings(tree)->len; i++)
        g_test_message("%s", ((struct finding *)fattree_findings(tree)->pdata[i])->message);
    return tree;
}

bool rig_ranks_are_right(const struct rig *rig, const struct fattree *tree)
{
    for (unsigned i = 0; i < rig->switch_count; i++) {
        const struct node *node = &rig->fabric->nodes[rig->switches[i].node];
        if (fattree_rank(tree, node->guid) != rig->switches[i].rank) {
            g_test_message("%s was given rank %d", node->name, fattree_rank(tree, node->guid));
            return false;
        }
    }
    return true;
}

GPtrArray *rig_warnings(const struct fattree *tree)
{
    const GPtrArray *findings = fattree_findings(tree);
    GPtrArray *warnings = g_ptr_array_new();
    for (unsigned i = 0; i < findings->len; i++)
        if (((struct finding *)findings->pdata[i])->severity > SEVERITY_INFO)
            g_ptr_array_add(warnings, findings->pdata[i]);
    return warnings;
}
