/* The fat-tree check, one situation at a time. */
#include "contains.h"
#include "fattree_rig.h"

#include <math.h>

/* 4 spines over 6 leaves; and 4 pods of 4 leaves and 4 spines, under 16 cores. */
static const struct rig_plan two_levels = {2, {{6, 4, 1}}, .hosts = 8};
static const struct rig_plan three_levels = {3, {{4, 4, 1}, {4, 4, 1}}, .hosts = 8};

static const struct finding *only_warning(const struct fattree *tree, const char *rule)
{
    g_autoptr(GPtrArray) warnings = rig_warnings(tree);
    g_assert_cmpuint(warnings->len, ==, 1);
    const struct finding *finding = warnings->pdata[0];
    g_assert_cmpstr(finding->rule, ==, rule);
    return finding;
}

static void assert_says(const struct rig *rig, const char *rule, const char *message)
{
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    g_assert_cmpstr(only_warning(tree, rule)->message, ==, message);
}

static void assert_sound(const struct rig *rig, unsigned rank_count)
{
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    g_autoptr(GPtrArray) warnings = rig_warnings(tree);
    g_assert_true(rig_ranks_are_right(rig, tree));
    g_assert_cmpuint(tree->rank_count, ==, rank_count);
    g_assert_cmpuint(warnings->len, ==, 0);
}

static uint32_t nth(const struct rig *rig, int rank, unsigned number)
{
    g_autofree char *name = g_strdup_printf("r%d-%u", rank, number);
    return rig_node(rig, name);
}

static uint32_t add_leaf(struct rig *rig, unsigned hosts)
{
    uint32_t leaf = rig_add_node(rig, NODE_SWITCH, "extra");
    rig_add_hosts(rig, leaf, hosts);
    return leaf;
}

static void pull_hosts(struct rig *rig, uint32_t from, uint32_t to)
{
    for (uint32_t node = from; node < to; node++) {
        const struct node *host = &rig->fabric->nodes[node];
        if (host->type == NODE_ADAPTER && rig->fabric->ports[host->first_port].peer != NO_INDEX)
            rig_pull(rig, host->first_port);
    }
}

static void test_pulled_cables(void)
{
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){2, {{6, 4, 2}}, .hosts = 8}, 1);
    rig_pull(rig, rig_port(rig, "r1-2", "r0-1"));
    assert_says(rig, FATTREE_UNEVEN_UPLINKS,
                "r1-2 has 7 uplinks, expected 8; it lacks 1 to r0-1, probably from port 3");
    rig_pull(rig, rig_port(rig, "r1-2", "r0-1"));
    assert_says(rig, FATTREE_UNEVEN_UPLINKS,
                "r1-2 has 6 uplinks, expected 8; it lacks 2 to r0-1, probably from port 3 and "
                "port 4");
}

static void test_tie_goes_to_the_larger(void)
{
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){2, {{2, 4, 1}}, .hosts = 4}, 1);
    rig_pull(rig, rig_port(rig, "r1-1", "r0-3"));
    assert_says(rig, FATTREE_UNEVEN_UPLINKS,
                "r1-1 has 3 uplinks, expected 4; it lacks 1 to r0-3, probably from port 4");
}

static void test_crossed_cables(void)
{
    g_autoptr(Rig) rig = rig_new(&three_levels, 1);
    rig_cross(rig, rig_port(rig, "r2-3", "r1-2"), rig_port(rig, "r2-9", "r1-10"));
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    const char *message = only_warning(tree, FATTREE_INVALID_LINK)->message;
    assert_contains(message, "move r2-3 port 3 from r1-10 to r1-2");
    assert_contains(message, "move r2-9 port 3 from r1-2 to r1-10");
    g_assert_cmpuint(tree->groups->len, ==, 8);
}

static void test_cable_on_the_wrong_leaf(void)
{
    g_autoptr(Rig) rig = rig_new(&two_levels, 1);
    uint32_t spine_port = rig_pull(rig, rig_port(rig, "r1-0", "r0-1"));
    rig_connect(rig, spine_port, node_port(&rig->fabric->nodes[nth(rig, 1, 5)], 30));
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    g_assert_true(g_str_has_suffix(only_warning(tree, FATTREE_MISSING_LINK)->message,
                                   "move r0-1 port 21 from r1-5 to r1-0"));
}

static void test_extra_cables(void)
{
    static const struct {
        const char *a, *b, *rule;
    } cases[] = {
        {"r2-0", "r2-0", FATTREE_INVALID_LINK},   {"r2-0", "r2-9", FATTREE_SAME_RANK_LINK},
        {"r0-0", "r0-9", FATTREE_SAME_RANK_LINK}, {"r1-0", "r1-1", FATTREE_SAME_RANK_LINK},
        {"r2-0", "r0-3", FATTREE_INVALID_LINK},   {"r2-0", "r1-9", FATTREE_INVALID_LINK},
        {"r2-0", "r1-1", FATTREE_UNEVEN_UPLINKS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(&three_levels, i);
        uint32_t port = rig_cable(rig, rig_node(rig, cases[i].a), rig_node(rig, cases[i].b));
        g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
        g_assert_true(rig_ranks_are_right(rig, tree));
        g_assert_true(
            cabling_is_subject(rig->fabric, only_warning(tree, cases[i].rule), port, true));
    }
}

static void test_spine_that_most_leaves_lack(void)
{
    g_autoptr(Rig) rig = rig_new(&two_levels, 1);
    for (const char *const *leaf = (const char *[]){"r1-0", "r1-1", "r1-2", "r1-3", NULL}; *leaf;
         leaf++)
        rig_pull(rig, rig_port(rig, *leaf, "r0-2"));
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    g_assert_true(g_str_has_prefix(only_warning(tree, FATTREE_UNEVEN_DOWNLINKS)->message,
                                   "r0-2 has 2 downlinks, expected 6"));
}

static void test_spine_without_uplinks(void)
{
    g_autoptr(Rig) rig = rig_new(&three_levels, 1);
    for (const char *const *core = (const char *[]){"r0-0", "r0-1", "r0-2", "r0-3", NULL}; *core;
         core++)
        rig_pull(rig, rig_port(rig, "r1-4", *core));
    assert_says(rig, FATTREE_UNEVEN_UPLINKS, "r1-4 has no uplinks");
}

static void test_half_cabled_empty_leaf(void)
{
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){3, {{4, 8, 1}, {4, 4, 1}}, 8}, 1);
    uint32_t leaf = add_leaf(rig, 0);
    for (unsigned spine = 0; spine < 4; spine++)
        rig_cable(rig, leaf, nth(rig, 1, spine));
    assert_sound(rig, 3);
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    g_assert_cmpint(fattree_rank(tree, rig->fabric->nodes[leaf].guid), ==, 2);
}

static void test_full_leaf_with_one_uplink_left(void)
{
    g_autoptr(Rig) rig = rig_new(&two_levels, 1);
    for (const char *const *spine = (const char *[]){"r0-0", "r0-1", "r0-2", NULL}; *spine; spine++)
        rig_pull(rig, rig_port(rig, "r1-4", *spine));
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    g_assert_true(g_str_has_prefix(only_warning(tree, FATTREE_UNEVEN_UPLINKS)->message,
                                   "r1-4 has 1 uplink, expected 4"));
}

/* A lone switch, or a tree of two levels, cabled to one or two switches of any rank. */
static void test_management_trees(void)
{
    for (unsigned seed = 0; seed < 400; seed++) {
        const struct rig_plan *plan = seed % 2 ? &two_levels : &three_levels;
        g_autoptr(Rig) rig = rig_new(plan, seed);
        unsigned rank = rig_pick(rig, 0, plan->levels - 1), head_count = rig_pick(rig, 1, 2);
        unsigned leaves = head_count > 1 || rig_pick(rig, 0, 1) ? rig_pick(rig, 2, 3) : 0;
        unsigned first = rig_pick(rig, 0, rig->named[rank] - 1), links = rig_pick(rig, 1, 2);
        unsigned step = rig_pick(rig, 0, 5);
        uint32_t heads[2];
        for (unsigned head = 0; head < head_count; head++) {
            heads[head] = add_leaf(rig, leaves ? 0 : rig_pick(rig, 1, 4));
            for (unsigned link = 0; link < links; link++)
                rig_cable(rig, heads[head], nth(rig, rank, (first += step) % rig->named[rank]));
        }
        for (unsigned i = 0; i < leaves; i++) {
            uint32_t leaf = add_leaf(rig, rig_pick(rig, 1, 3));
            for (unsigned head = 0; head < head_count; head++)
                rig_cable(rig, leaf, heads[head]);
        }
        g_test_message("seed %u", seed);
        assert_sound(rig, plan->levels);
    }
}

static void test_storage_leaves_on_the_cores(void)
{
    for (unsigned count = 1; count <= 6; count++) {
        g_autoptr(Rig) rig = rig_new(&three_levels, count);
        for (unsigned i = 0; i < count; i++) {
            uint32_t leaf = add_leaf(rig, 8);
            for (unsigned core = 0; core < 16; core++)
                rig_cable(rig, leaf, nth(rig, 0, core));
        }
        assert_sound(rig, 3);
    }
}

static void test_leaf_with_fewer_parallel_links(void)
{
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){2, {{6, 4, 3}}, .hosts = 8}, 1);
    uint32_t leaf = add_leaf(rig, 8);
    for (unsigned spine = 0; spine < 4; spine++)
        rig_cable(rig, leaf, nth(rig, 0, spine));
    assert_sound(rig, 2);
}

/* Each leaf takes the next few spines in turn, so no two neighbours are cabled alike. */
static void test_uplinks_dealt_in_turn(void)
{
    enum { SPINES = 9 };
    for (unsigned leaves = 3; leaves <= 24; leaves += 3) {
        /* Enough for any two leaves to share a spine, and for each spine to join two leaves. */
        for (unsigned uplinks = MAX(SPINES / 2 + 1, 2 * SPINES / leaves); uplinks <= 20;
             uplinks++) {
            g_autoptr(Rig) rig = rig_new(NULL, uplinks);
            for (unsigned spine = 0; spine < SPINES; spine++)
                add_leaf(rig, 0);
            for (unsigned i = 0; i < leaves; i++) {
                uint32_t leaf = add_leaf(rig, 8);
                for (unsigned link = 0; link < uplinks; link++)
                    rig_cable(rig, leaf, (i * uplinks + link) % SPINES);
            }
            g_test_message("%u leaves with %u uplinks", leaves, uplinks);
            assert_sound(rig, 2);
        }
    }
}

/* Each leaf reaches a few of a director's line chips, picked at random. */
static void test_leaves_scattered_over_a_director(void)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        g_autoptr(Rig) rig = rig_new(&(struct rig_plan){2, {{18, 9, 2}}}, seed);
        unsigned uplinks = rig_pick(rig, 4, 16);
        for (unsigned leaves = rig_pick(rig, 12, 40); leaves; leaves--) {
            uint32_t leaf = add_leaf(rig, 12);
            for (unsigned chip = 0, left = uplinks; left; chip++) {
                if (rig_pick(rig, 1, 18 - chip) <= left) {
                    rig_cable(rig, leaf, nth(rig, 1, chip));
                    left--;
                }
            }
        }
        g_test_message("seed %u, %u uplinks", seed, uplinks);
        assert_sound(rig, 3);
    }
}

static void test_hosts_in_one_pod_or_none(void)
{
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){3, {{4, 4, 1}, {6, 4, 1}}, 8}, 1);
    uint32_t first_host = rig_node(rig, "host");
    for (unsigned left = 64; left; left /= 4) {
        pull_hosts(rig, first_host + left, rig->fabric->node_count);
        assert_sound(rig, 3);
    }
    pull_hosts(rig, first_host, rig->fabric->node_count);
    assert_sound(rig, 3);
}

/* Its spine chips are cabled to its line chips exactly as the leaves are. */
static void test_director_under_full_leaves(void)
{
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){3, {{6, 4, 1}, {1, 2, 1, true}}, 8}, 1);
    for (unsigned i = 0; i < rig->switch_count; i++)
        if (rig->switches[i].rank < 2)
            rig->fabric->nodes[rig->switches[i].node].system_guid = 0x77;
    assert_sound(rig, 3);
}

static void test_star(void)
{
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){2, {{2, 1, 4}}, .hosts = 10}, 1);
    rig_add_hosts(rig, nth(rig, 0, 0), 28);
    assert_sound(rig, 2);
}

static void assert_not_a_tree(const struct rig *rig)
{
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    only_warning(tree, FATTREE_NOT_A_TREE);
    g_assert_cmpuint(fattree_findings(tree)->len, ==, 1);
    g_assert_cmpuint(tree->rank_count, ==, 0);
    g_assert_true(isnan(tree->bisection_gbps));

    g_autoptr(Fattree) optional =
        rig_analyse(rig, &(struct fattree_options){.optional = true}, tree);
    g_assert_cmpint(findings_worst(fattree_findings(optional)), ==, SEVERITY_INFO);
}

/* Switches that are nodes 0 onwards, of which the first `with_hosts` have hosts. */
static struct rig *loose_switches(unsigned count, unsigned with_hosts)
{
    struct rig *rig = rig_new(NULL, count);
    for (unsigned i = 0; i < count; i++)
        add_leaf(rig, 0);
    for (unsigned i = 0; i < with_hosts; i++)
        rig_add_hosts(rig, i, rig_pick(rig, 5, 6));
    return rig;
}

static void test_tori_and_meshes(void)
{
    static const unsigned shapes[][3] = {{5, 1, 1}, {6, 1, 1}, {40, 1, 1}, {3, 2, 1}, {3, 3, 1},
                                         {4, 4, 1}, {5, 4, 1}, {8, 8, 1},  {2, 2, 2}, {3, 3, 3},
                                         {4, 4, 4}, {6, 5, 4}, {8, 8, 8}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(shapes); i++) {
        const unsigned *sides = shapes[i / 2];
        unsigned count = sides[0] * sides[1] * sides[2];
        g_autoptr(Rig) rig = loose_switches(count, count);
        for (unsigned axis = 0, stride = 1; axis < 3; stride *= sides[axis++]) {
            for (unsigned node = 0; node < count; node++) {
                unsigned at = node / stride % sides[axis];
                if (at + 1 < sides[axis])
                    rig_cable(rig, node, node + stride);
                else if (i % 2 && at > 1)
                    rig_cable(rig, node, node - at * stride);
            }
        }
        g_test_message("%u x %u x %u, wrapped: %zu", sides[0], sides[1], sides[2], i % 2);
        assert_not_a_tree(rig);
    }
}

static void test_dragonflies(void)
{
    for (unsigned groups = 1; groups <= 9; groups++) {
        enum { SIZE = 4 };
        g_autoptr(Rig) rig = loose_switches(groups * SIZE, groups * SIZE);
        for (unsigned a = 0; a < groups * SIZE; a++)
            for (unsigned b = 0; b < a; b++)
                if (a / SIZE == b / SIZE ||
                    (a % SIZE == b / SIZE % SIZE && b % SIZE == a / SIZE % SIZE))
                    rig_cable(rig, a, b);
        assert_not_a_tree(rig);
    }
}

/* Two-level trees whose spines are cabled to one another. */
static void test_dragonfly_plus(void)
{
    for (unsigned size = 4; size <= 8; size += 2) {
        for (unsigned groups = 3; groups <= 9; groups++) {
            unsigned leaves = groups * size;
            g_autoptr(Rig) rig = loose_switches(2 * leaves, leaves);
            for (unsigned a = 0; a < leaves; a++) {
                for (unsigned b = 0; b < leaves; b++) {
                    if (a / size == b / size)
                        rig_cable(rig, a, leaves + b);
                    else if (a < b && a % size == b % size)
                        rig_cable(rig, leaves + a, leaves + b);
                }
            }
            g_test_message("%u groups of %u", groups, size);
            assert_not_a_tree(rig);
        }
    }
}

static void test_no_switches(void)
{
    g_autoptr(Rig) rig = rig_new(NULL, 1);
    assert_not_a_tree(rig);
    rig_add_hosts(rig, rig_add_node(rig, NODE_ADAPTER, "host"), 1);
    assert_not_a_tree(rig);
}

static void test_lost_links_keep_their_identity(void)
{
    g_autoptr(Rig) rig = rig_new(&three_levels, 1);
    uint32_t port = rig_port(rig, "r2-5", "r1-6"), far = rig_lose(rig, port);
    g_autoptr(Fattree) first = rig_analyse(rig, NULL, NULL);
    const struct finding *finding = only_warning(first, FATTREE_UNEVEN_UPLINKS);
    g_assert_true(cabling_is_subject(rig->fabric, finding, port, true));
    g_assert_true(cabling_is_subject(rig->fabric, finding, far, true));

    rig_connect(rig, port, far);
    rig_pull(rig, port);
    rig_lose(rig, rig_port(rig, "r2-5", "r1-7"));
    g_autoptr(Fattree) second = rig_analyse(rig, NULL, first);
    g_autofree char *before = finding_identity(finding);
    g_autofree char *after = finding_identity(only_warning(second, FATTREE_UNEVEN_UPLINKS));
    g_assert_cmpstr(before, ==, after);
}

static void test_unknown_is_not_missing(void)
{
    g_autoptr(Rig) rig = rig_new(&two_levels, 1);
    uint32_t index = rig_port(rig, "r1-3", "r0-1"), far = rig_pull(rig, index);
    struct port *port = &rig->fabric->ports[index];
    port->state = PORT_UNKNOWN;
    assert_sound(rig, 2);
    g_autoptr(Fattree) partial = rig_analyse(rig, NULL, NULL);
    g_assert_cmpuint(partial->unknown_ports, ==, 1);

    port->state = PORT_DOWN;
    rig->fabric->nodes[port->node].silent = true;
    assert_sound(rig, 2);

    /* A port that is up may face a silent host, and so excuses nothing alone. */
    rig->fabric->nodes[port->node].silent = false;
    port->physical_state = PHYSICAL_LINK_UP;
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    only_warning(tree, FATTREE_UNEVEN_UPLINKS);
    rig->fabric->ports[far].physical_state = PHYSICAL_LINK_UP;
    assert_sound(rig, 2);
}

static void test_absent_switch_blames_no_neighbour(void)
{
    for (int rank = 0; rank < 3; rank++) {
        g_autoptr(Rig) rig = rig_new(&three_levels, 1);
        rig->fabric->nodes[nth(rig, rank, 5)].absent_at_us = 1;
        assert_sound(rig, 3);
        g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
        g_autoptr(GArray) listed = fattree_list_rank(tree, rank);
        g_assert_cmpuint(listed->len, ==, 15);
    }
}

static void test_ranks_outlast_the_hosts(void)
{
    g_autoptr(Rig) rig = rig_new(&two_levels, 1);
    g_autoptr(Fattree) before = rig_analyse(rig, NULL, NULL);
    pull_hosts(rig, 0, rig->fabric->node_count);
    rig_add_hosts(rig, nth(rig, 0, 0), 2);
    g_autoptr(Fattree) afresh = rig_analyse(rig, NULL, NULL);
    g_autoptr(Fattree) after = rig_analyse(rig, NULL, before);
    g_assert_false(rig_ranks_are_right(rig, afresh));
    g_assert_true(rig_ranks_are_right(rig, after));

    /* A wrong first guess is given up once there is more to go on. */
    for (unsigned leaf = 0; leaf < 6; leaf++)
        rig_add_hosts(rig, nth(rig, 1, leaf), 8);
    g_autoptr(Fattree) corrected = rig_analyse(rig, NULL, afresh);
    g_assert_true(rig_ranks_are_right(rig, corrected));
}

static void test_bandwidth(void)
{
    /* Leaves have 8 hosts on 4 uplinks, and spines 4 leaves on 1 uplink; all at 100 Gb/s. */
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){3, {{4, 4, 1}, {3, 1, 1}}, 8}, 1);
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    g_assert_cmpfloat(tree->bisection_gbps, ==, 12 * 100 / 2.0);
    g_assert_cmpfloat(tree->worst->host_gbps, ==, 100 / 8.0);
    for (unsigned i = 0; i < tree->groups->len; i++) {
        const struct fattree_group *group = tree->groups->pdata[i];
        g_assert_cmpfloat(group->oversubscription, ==, group->rank ? 2 : 4);
    }

    uint32_t port = rig_port(rig, "r2-0", "r1-0"), far = rig->fabric->ports[port].peer;
    rig->fabric->ports[port].rate.speed = rig->fabric->ports[far].rate.speed = SPEED_UNKNOWN;
    g_autoptr(Fattree) unknown = rig_analyse(rig, NULL, NULL);
    g_assert_true(isnan(unknown->bisection_gbps));
    g_assert_null(unknown->worst);
}

static void set_flid(struct rig *rig, const char *leaf, uint64_t flid)
{
    uint32_t host = rig->fabric->ports[rig_port(rig, leaf, "host")].peer;
    rig->fabric->ports[host].gid_prefix = 0xfec0000000000001 | flid << 16;
}

static void test_flids(void)
{
    g_autoptr(Rig) rig = rig_new(&three_levels, 1);
    for (uint32_t port = 0; port < rig->fabric->port_count; port++)
        rig->fabric->ports[port].gid_prefix = 0xfec0000012340000;
    assert_sound(rig, 3);
    for (uint32_t port = 0; port < rig->fabric->port_count; port++)
        rig->fabric->ports[port].gid_prefix = 0xfe80000000000000;
    set_flid(rig, "r2-0", 155);
    set_flid(rig, "r2-1", 155);
    set_flid(rig, "r2-4", 156);
    assert_sound(rig, 3);

    set_flid(rig, "r2-9", 155);
    g_autoptr(Fattree) tree = rig_analyse(rig, NULL, NULL);
    g_assert_true(
        g_regex_match_simple("^FLID=155 appears in the following neighborhoods: \\d, \\d$",
                             only_warning(tree, FATTREE_FLID)->message, 0, 0));
}

static void test_rails(void)
{
    g_autoptr(Rig) rig = rig_new(&(struct rig_plan){2, {{4, 2, 1}}, .hosts = 1}, 1);
    g_autoptr(GRegex) pattern = g_regex_new("mlx5_(\\d)", 0, 0, NULL);
    const struct fattree_options options = {.rail_pattern = pattern};
    g_autoptr(Fattree) unmatched = rig_analyse(rig, &options, NULL);
    assert_contains(only_warning(unmatched, FATTREE_RAIL)->message, "matches no adapter");

    for (unsigned i = 0; i < 16; i++) {
        g_autofree char *name = g_strdup_printf("gpu%u mlx5_%u", i / 4, i % 4);
        rig_cable(rig, nth(rig, 1, i % 4), rig_add_node(rig, NODE_ADAPTER, name));
    }
    g_autoptr(Fattree) sound = rig_analyse(rig, &options, NULL);
    g_assert_cmpuint(fattree_findings(sound)->len, ==, 0);

    rig_cross(rig, rig_port(rig, "r1-0", "gpu2 mlx5_0"), rig_port(rig, "r1-3", "gpu2 mlx5_3"));
    assert_sound(rig, 2);
    g_autoptr(Fattree) swapped = rig_analyse(rig, &options, NULL);
    assert_contains(only_warning(swapped, FATTREE_RAIL)->message,
                    "swap its cable with that of gpu2");

    rig_pull(rig, rig_port(rig, "r1-0", "gpu2 mlx5_3"));
    g_autoptr(Fattree) moved = rig_analyse(rig, &options, NULL);
    g_assert_cmpstr(only_warning(moved, FATTREE_RAIL)->message, ==,
                    "gpu2 mlx5_0, of rail 0, is on r1-3 port 6, a leaf of rail 3: move it to r1-0");

    /* With no stray of its own host to change places with, another host's will do. */
    rig_cable(rig, nth(rig, 1, 0), rig_add_node(rig, NODE_ADAPTER, "gpu9 mlx5_3"));
    g_autoptr(Fattree) between_hosts = rig_analyse(rig, &options, NULL);
    assert_contains(only_warning(between_hosts, FATTREE_RAIL)->message,
                    "swap its cable with that of gpu");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fattree/pulled-cables", test_pulled_cables);
    g_test_add_func("/fattree/tie-goes-to-the-larger", test_tie_goes_to_the_larger);
    g_test_add_func("/fattree/crossed-cables", test_crossed_cables);
    g_test_add_func("/fattree/cable-on-the-wrong-leaf", test_cable_on_the_wrong_leaf);
    g_test_add_func("/fattree/extra-cables", test_extra_cables);
    g_test_add_func("/fattree/spine-that-most-leaves-lack", test_spine_that_most_leaves_lack);
    g_test_add_func("/fattree/spine-without-uplinks", test_spine_without_uplinks);
    g_test_add_func("/fattree/half-cabled-empty-leaf", test_half_cabled_empty_leaf);
    g_test_add_func("/fattree/full-leaf-with-one-uplink-left", test_full_leaf_with_one_uplink_left);
    g_test_add_func("/fattree/management-trees", test_management_trees);
    g_test_add_func("/fattree/storage-leaves-on-the-cores", test_storage_leaves_on_the_cores);
    g_test_add_func("/fattree/leaf-with-fewer-parallel-links", test_leaf_with_fewer_parallel_links);
    g_test_add_func("/fattree/uplinks-dealt-in-turn", test_uplinks_dealt_in_turn);
    g_test_add_func("/fattree/leaves-scattered-over-a-director",
                    test_leaves_scattered_over_a_director);
    g_test_add_func("/fattree/hosts-in-one-pod-or-none", test_hosts_in_one_pod_or_none);
    g_test_add_func("/fattree/director-under-full-leaves", test_director_under_full_leaves);
    g_test_add_func("/fattree/star", test_star);
    g_test_add_func("/fattree/tori-and-meshes", test_tori_and_meshes);
    g_test_add_func("/fattree/dragonflies", test_dragonflies);
    g_test_add_func("/fattree/dragonfly-plus", test_dragonfly_plus);
    g_test_add_func("/fattree/no-switches", test_no_switches);
    g_test_add_func("/fattree/lost-links-keep-their-identity", test_lost_links_keep_their_identity);
    g_test_add_func("/fattree/unknown-is-not-missing", test_unknown_is_not_missing);
    g_test_add_func("/fattree/absent-switch-blames-no-neighbour",
                    test_absent_switch_blames_no_neighbour);
    g_test_add_func("/fattree/ranks-outlast-the-hosts", test_ranks_outlast_the_hosts);
    g_test_add_func("/fattree/bandwidth", test_bandwidth);
    g_test_add_func("/fattree/flids", test_flids);
    g_test_add_func("/fattree/rails", test_rails);
    return g_test_run();
}
