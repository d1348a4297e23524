/* Random trees with planted faults. */
#include "fattree_rig.h"

#include <string.h>

enum { SEEDS = 1000, MAX_FAULTS = 3, ATTEMPTS = 50 };
enum fault_kind {
    PULLED,
    LOST,
    CROSSED,
    SWAPPED_IN_GROUP,
    MOVED,
    SAME_RANK,
    SKIPPING,
    FAULT_KINDS
};

struct fault {
    enum fault_kind kind;
    uint32_t ports[4]; /* the ends of the cables that are wrong or gone */
    unsigned port_count;
    uint32_t vacated; /* the port that a moved cable came out of */
};

struct trial {
    struct rig *rig;
    bool group_used[RIG_MAX_SWITCHES];
    GHashTable *node_used;
    struct fault faults[MAX_FAULTS];
    unsigned fault_count;
};

static const char *const rule_of[FAULT_KINDS] = {
    [PULLED] = FATTREE_UNEVEN_UPLINKS, [LOST] = FATTREE_UNEVEN_UPLINKS,
    [CROSSED] = FATTREE_INVALID_LINK,  [SWAPPED_IN_GROUP] = FATTREE_MISSING_LINK,
    [MOVED] = FATTREE_INVALID_LINK,    [SAME_RANK] = FATTREE_SAME_RANK_LINK,
    [SKIPPING] = FATTREE_INVALID_LINK,
};

static struct rig *random_tree(unsigned seed, unsigned levels)
{
    g_autoptr(Rig) dice = rig_new(NULL, seed);
    struct rig_plan plan = {levels, .hosts = rig_pick(dice, 4, 12), .untidy = seed % 4};
    for (unsigned stage = 0; stage + 1 < levels; stage++) {
        plan.stages[stage] = (struct rig_stage){
            .children = rig_pick(dice, stage ? 2 : 3, levels > 3 ? 4 : 8),
            .parents = rig_pick(dice, 2,
                                levels > 4   ? 3
                                : levels > 3 ? 4
                                             : 6),
            .parallel = rig_pick(dice, 0, 2) ? 1 : rig_pick(dice, 2, 3),
            .one_plane = stage && levels == 3 && !rig_pick(dice, 0, 3),
        };
        if (plan.stages[stage].one_plane)
            plan.stages[stage].parallel = 1;
    }
    return rig_new(&plan, seed);
}

static const struct rig_switch *any_switch(struct rig *rig)
{
    return &rig->switches[rig_pick(rig, 0, rig->switch_count - 1)];
}

static uint32_t far_node(const struct rig *rig, uint32_t port)
{
    return rig->fabric->ports[rig->fabric->ports[port].peer].node;
}

static uint32_t any_uplink(struct rig *rig, const struct rig_switch *lower)
{
    const struct node *node = &rig->fabric->nodes[lower->node];
    g_autofree char *above = g_strdup_printf("r%d-", lower->rank - 1);
    for (;;) {
        uint32_t port = node_port(node, rig_pick(rig, 1, node->port_count));
        if (rig->fabric->ports[port].peer != NO_INDEX &&
            g_str_has_prefix(rig->fabric->nodes[far_node(rig, port)].name, above))
            return port;
    }
}

/*
 * A wrong cable can be told from the right ones only where those are a clear majority. And an empty
 * leaf with one link left could as well be a root.
 */
static bool can_tamper(const struct trial *trial, enum fault_kind kind,
                       const struct rig_switch *lower)
{
    unsigned fewest_lowers = kind == PULLED || kind == LOST ? 2 : 4,
             fewest_uppers = kind == LOST     ? 2
                             : kind == PULLED ? 3
                                              : 4;
    return lower->lowers >= fewest_lowers && lower->uppers >= fewest_uppers &&
           !trial->group_used[lower->group];
}

static bool suits(enum fault_kind kind, const struct rig_switch *a, const struct rig_switch *b)
{
    if (kind == SKIPPING)
        return a->rank == b->rank + 1;
    if (kind == CROSSED || kind == MOVED)
        return a->rank == b->rank && a->group != b->group;
    return a->rank == b->rank && a != b && (kind != SWAPPED_IN_GROUP || a->group == b->group);
}

/* Faults that share a switch could be told as one. */
static bool claim(struct trial *trial, const uint32_t nodes[4])
{
    for (unsigned i = 0; i < 4; i++)
        if (g_hash_table_contains(trial->node_used, GUINT_TO_POINTER(nodes[i])))
            return false;
    for (unsigned i = 0; i < 4; i++)
        g_hash_table_add(trial->node_used, GUINT_TO_POINTER(nodes[i]));
    return true;
}

static struct fault plant(struct rig *rig, enum fault_kind kind, uint32_t a, uint32_t b)
{
    uint32_t far_a = rig->fabric->ports[a].peer, far_b = rig->fabric->ports[b].peer;
    if (kind == PULLED || kind == LOST)
        return (struct fault){kind, {a, kind == LOST ? rig_lose(rig, a) : rig_pull(rig, a)}, 2};
    if (kind == CROSSED || kind == SWAPPED_IN_GROUP) {
        rig_cross(rig, a, b);
        return (struct fault){kind, {a, far_a, b, far_b}, 4};
    }
    if (kind == SAME_RANK && rig_pick(rig, 0, 1)) {
        rig_cross(rig, a, far_b);
        return (struct fault){kind, {a, far_a, b, far_b}, 4};
    }
    const struct node *target = snapshot_node_of(rig->fabric, kind == SAME_RANK ? b : far_b);
    uint32_t spare = node_port(target, target->port_count);
    rig_pull(rig, a);
    rig_connect(rig, a, spare);
    return (struct fault){kind, {a, spare}, 2, far_a};
}

static void try_to_plant(struct trial *trial, enum fault_kind kind)
{
    struct rig *rig = trial->rig;
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        const struct rig_switch *a = any_switch(rig), *b = any_switch(rig);
        if (!can_tamper(trial, kind, a) || !can_tamper(trial, kind, b) || !suits(kind, a, b))
            continue;
        uint32_t port_a = any_uplink(rig, a), port_b = any_uplink(rig, b);
        uint32_t nodes[] = {a->node, b->node, far_node(rig, port_a), far_node(rig, port_b)};
        if (nodes[2] == nodes[3] || nodes[2] == nodes[1] || !claim(trial, nodes))
            continue;
        trial->group_used[a->group] = trial->group_used[b->group] = true;
        trial->faults[trial->fault_count++] = plant(rig, kind, port_a, port_b);
        return;
    }
}

/* Names every end of the fault, and no other cable. */
static bool tells(const struct rig *rig, const struct finding *finding, const struct fault *fault)
{
    unsigned ports_named = 0;
    for (unsigned i = 0; i < finding->subjects->len; i++)
        ports_named +=
            g_array_index(finding->subjects, struct subject, i).port != SUBJECT_WHOLE_NODE;
    for (unsigned i = 0; i < fault->port_count; i++)
        if (!cabling_is_subject(rig->fabric, finding, fault->ports[i], fault->kind != PULLED))
            return false;
    return strcmp(finding->rule, rule_of[fault->kind]) == 0 &&
           ports_named == (fault->kind == PULLED ? 0 : fault->port_count) &&
           (!fault->vacated || cabling_is_subject(rig->fabric, finding, fault->vacated, false)) &&
           (fault->kind == PULLED || fault->kind == LOST || strstr(finding->message, "move "));
}

static bool passes(const struct trial *trial)
{
    g_autoptr(Fattree) tree = rig_analyse(trial->rig, NULL, NULL);
    g_autoptr(GPtrArray) warnings = rig_warnings(tree);
    unsigned told = 0;
    for (unsigned fault = 0; fault < trial->fault_count; fault++)
        for (unsigned i = 0; i < warnings->len; i++)
            told += tells(trial->rig, warnings->pdata[i], &trial->faults[fault]);
    return rig_ranks_are_right(trial->rig, tree) && told == trial->fault_count &&
           warnings->len == trial->fault_count;
}

static void test_sound_trees(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Rig) rig = random_tree(seed, 1 + seed % RIG_MAX_LEVELS);
        if (!passes(&(struct trial){rig})) {
            g_test_message("seed %u fails", seed);
            g_test_fail();
        }
    }
}

static void test_planted_faults(void)
{
    unsigned planted[FAULT_KINDS] = {0};
    for (unsigned seed = 0; seed < 3 * SEEDS; seed++) {
        g_autoptr(Rig) rig = random_tree(seed, 2 + seed % 3);
        g_autoptr(GHashTable) node_used = g_hash_table_new(NULL, NULL);
        struct trial trial = {rig, .node_used = node_used};
        for (unsigned count = rig_pick(rig, 1, MAX_FAULTS); count; count--)
            try_to_plant(&trial, rig_pick(rig, 0, FAULT_KINDS - 1));
        for (unsigned i = 0; i < trial.fault_count; i++)
            planted[trial.faults[i].kind]++;
        if (!passes(&trial)) {
            for (unsigned i = 0; i < trial.fault_count; i++)
                g_test_message("fault of kind %d on %s and %s", trial.faults[i].kind,
                               snapshot_node_of(rig->fabric, trial.faults[i].ports[0])->name,
                               snapshot_node_of(rig->fabric, trial.faults[i].ports[1])->name);
            g_test_message("seed %u fails", seed);
            g_test_fail();
        }
    }
    for (unsigned kind = 0; kind < FAULT_KINDS; kind++)
        g_assert_cmpuint(planted[kind], >, SEEDS / 40);
}

/* Whatever the cabling, the check ends, and no two findings share an identity. */
static void test_random_graphs(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Rig) rig = random_tree(seed, 1 + seed % 3);
        for (unsigned change = rig_pick(rig, 1, 40); change; change--) {
            uint32_t port = rig_pick(rig, 0, rig->fabric->port_count - 1);
            uint32_t node = rig->fabric->ports[port].node;
            if (rig->fabric->ports[port].peer != NO_INDEX)
                rig_lose(rig, port);
            else if (rig_pick(rig, 0, 3))
                rig_cable(rig, any_switch(rig)->node, any_switch(rig)->node);
            else
                rig->fabric->nodes[node].absent_at_us = 1;
        }
        g_autoptr(Fattree) first = rig_analyse(rig, NULL, NULL);
        g_autoptr(Fattree) tree = rig_analyse(rig, NULL, first);
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (unsigned i = 0; i < fattree_findings(tree)->len; i++)
            g_assert_true(
                g_hash_table_add(seen, finding_identity(fattree_findings(tree)->pdata[i])));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fattree/sound-trees", test_sound_trees);
    g_test_add_func("/fattree/planted-faults", test_planted_faults);
    g_test_add_func("/fattree/random-graphs", test_random_graphs);
    return g_test_run();
}
