/* Each story changes a copy of a fat tree, and says what the comparison must make of it. */
#include "cabling.h"
#include "checks/drift/drift.h"
#include "contains.h"
#include "model/lookup.h"
#include "sim/fat_tree.h"

enum { RADIX = 8, HOSTS_A_LEAF = RADIX / 2, SEEDS = 300, NEW_GUID = 0x800000 };

struct story {
    struct snapshot *before, *now; /* indexes are the same in both until the end */
    GPtrArray *findings;
    unsigned unseen;
};

static void begin(struct story *story, const void *unused)
{
    *story = (struct story){sim_fat_tree(RADIX, 2, SPEED_HDR), .findings = findings_new()};
    story->now = snapshot_copy_topology(story->before);
}

static void end(struct story *story, const void *unused)
{
    snapshot_unref(story->before);
    snapshot_unref(story->now);
    g_ptr_array_unref(story->findings);
}

static uint32_t node_named(const struct story *story, const char *name)
{
    uint32_t node = lookup_node(story->before, name, NULL);
    g_assert_cmpuint(node, !=, NO_INDEX);
    return node;
}

static uint32_t at(const struct story *story, const char *name, unsigned number)
{
    return node_port(&story->before->nodes[node_named(story, name)], number);
}

static void swap(struct snapshot *fabric, uint32_t a, uint32_t b)
{
    uint32_t from_a = cabling_lose(fabric, a), from_b = cabling_lose(fabric, b);
    cabling_plug(fabric, from_a, b);
    cabling_plug(fabric, from_b, a);
}

/* With the hosts that hang from it. */
static void take_out(struct snapshot *fabric, uint32_t index)
{
    struct node *node = &fabric->nodes[index];
    node->absent_at_us = 1;
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        if (fabric->ports[port].peer == NO_INDEX)
            continue;
        struct node *far = &fabric->nodes[fabric->ports[cabling_lose(fabric, port)].node];
        if (far->type == NODE_ADAPTER)
            far->absent_at_us = 1;
    }
}

/* The new node has its maker's description, so only its place tells what it replaces. */
static void replace(struct snapshot *fabric, uint32_t index)
{
    fabric->nodes[index].guid += NEW_GUID;
    node_set_description(&fabric->nodes[index], "factory default", G_MAXUINT);
}

/* Returns the rules found, in order, with a space after each. */
static const char *compare(struct story *story, const struct snapshot *a, const struct snapshot *b)
{
    g_ptr_array_set_size(story->findings, 0);
    story->unseen = drift_compare(a, b, story->findings);
    g_autoptr(GString) rules = g_string_new(NULL);
    for (unsigned i = 0; i < story->findings->len; i++)
        g_string_append_printf(rules, "%s ", ((struct finding *)story->findings->pdata[i])->rule);
    return g_intern_string(rules->str);
}

/* Copying indexes the GUIDs that were changed in place. */
static void seal(struct story *story)
{
    g_autoptr(Snapshot) changed = story->now;
    story->now = snapshot_copy_topology(changed);
    snapshot_seal(story->now, 0);
}

static void expect(struct story *story, const char *rules, const char *words)
{
    seal(story);
    g_assert_cmpstr(compare(story, story->before, story->now), ==, rules);
    if (words)
        assert_contains(((struct finding *)story->findings->pdata[0])->message, words);
}

static void expect_backwards(struct story *story, const char *rules)
{
    g_assert_cmpstr(compare(story, story->now, story->before), ==, rules);
}

static bool has_subject(const struct story *story, uint32_t port)
{
    for (unsigned i = 0; i < story->findings->len; i++)
        if (cabling_is_subject(story->before, story->findings->pdata[i], port, true))
            return true;
    return false;
}

static void lids_and_unknown_fields_are_no_difference(struct story *story, const void *unused)
{
    for (uint32_t index = 0; index < story->now->port_count; index++) {
        struct port *port = &story->now->ports[index];
        port->lid = index + 1;
        port->mtu_bytes = 4096;
        port->lmc = 2;
        port->known |= PORT_KNOWS_LMC;
        port->widths_enabled = port->rate.speed = 0;
    }
    expect(story, "", NULL);
    expect_backwards(story, "");
}

static void lost_leaf_is_one_finding(struct story *story, const void *unused)
{
    take_out(story->now, node_named(story, "leaf1-2"));
    expect(story, "node-missing ", "the 4 nodes behind it: gpu025 mlx5_0, gpu026");
    g_assert_cmpint(findings_worst(story->findings), ==, SEVERITY_CRITICAL);
    g_assert_true(has_subject(story, at(story, "spine1-0", 3)));
    expect_backwards(story, "node-added ");
}

static void neighbours_lost_together_are_two_causes(struct story *story, const void *unused)
{
    take_out(story->now, node_named(story, "leaf1-2"));
    take_out(story->now, node_named(story, "spine1-0"));
    expect(story, "node-missing node-missing ", "spine1-0");
}

static void chips_of_a_chassis_are_one_cause(struct story *story, const void *unused)
{
    uint32_t leaf = node_named(story, "leaf1-2"), spine = node_named(story, "spine1-0");
    story->before->nodes[leaf].system_guid = story->before->nodes[spine].system_guid;
    take_out(story->now, leaf);
    take_out(story->now, spine);
    expect(story, "node-missing ", "5 nodes");
}

static void silence_is_not_drift(struct story *story, const void *unused)
{
    take_out(story->now, node_named(story, "leaf1-2"));
    for (unsigned port = HOSTS_A_LEAF + 1; port <= RADIX; port++)
        cabling_set_up(&story->now->ports[story->before->ports[at(story, "leaf1-2", port)].peer],
                       true);
    uint32_t host = node_named(story, "gpu025");
    struct manager manager = {{story->before->nodes[host].guid, 1}, .state = MANAGER_STANDBY};
    snapshot_add_manager(story->before, manager);
    story->now->managers_read = true;
    expect(story, "", NULL);
    g_assert_cmpuint(story->unseen, ==, RADIX);
    expect_backwards(story, "");
    g_assert_cmpuint(story->unseen, ==, RADIX);
}

static void new_leaf_with_new_hosts_is_replaced(struct story *story, const void *unused)
{
    replace(story->now, node_named(story, "gpu001"));
    replace(story->now, node_named(story, "gpu002"));
    replace(story->now, node_named(story, "leaf0-0"));
    story->now->nodes[node_named(story, "leaf0-0")].device_id = 0xd2f4;
    expect(story, "node-replaced node-replaced node-replaced ",
           "device went from 0xd2f2 to 0xd2f4");
}

static void replaced_and_moved_is_known_by_name(struct story *story, const void *unused)
{
    story->now->nodes[node_named(story, "gpu001")].guid += NEW_GUID;
    swap(story->now, at(story, "leaf0-0", 1), at(story, "leaf0-1", 1));
    expect(story, "cables-swapped node-replaced ", "leads to leaf0-1 port 1, not leaf0-0 port 1");
}

static void three_rotated_cables_are_one_finding(struct story *story, const void *unused)
{
    swap(story->now, at(story, "leaf0-0", 1), at(story, "leaf0-0", 2));
    swap(story->now, at(story, "leaf0-0", 2), at(story, "leaf0-0", 3));
    expect(story, "cables-swapped ", "3 cables");
}

static void host_takes_a_lost_hosts_port(struct story *story, const void *unused)
{
    take_out(story->now, node_named(story, "gpu002"));
    cabling_plug(story->now, cabling_lose(story->now, at(story, "leaf0-0", 1)),
                 at(story, "leaf0-0", 2));
    expect(story, "cable-moved node-missing ", "gpu001 mlx5_0 port 1 leads to leaf0-0 port 2");
}

static void one_setting_everywhere_is_one_finding(struct story *story, const void *unused)
{
    for (uint32_t port = 0; port < story->now->port_count; port++) {
        story->before->ports[port].mtu_bytes = 4096;
        story->now->ports[port].mtu_bytes = 2048;
    }
    expect(story, "setting-changed ", "MTU went from 4096 to 2048 on core0-0 port 0, ");
}

static void booting_port_has_no_settings_yet(struct story *story, const void *unused)
{
    uint32_t port = at(story, "gpu001", 1);
    story->before->ports[port].mtu_bytes = 4096;
    story->now->ports[port].mtu_bytes = 256;
    story->now->ports[port].state = PORT_INIT;
    expect(story, "", NULL);
}

static void handover_is_one_finding(struct story *story, const void *unused)
{
    struct port_key a = snapshot_port_key(story->before, at(story, "gpu001", 1));
    struct port_key b = snapshot_port_key(story->before, at(story, "gpu002", 1));
    snapshot_add_manager(story->before, (struct manager){a, 1, MANAGER_MASTER, 9});
    snapshot_add_manager(story->before, (struct manager){b, 1, MANAGER_STANDBY, 5});
    snapshot_add_manager(story->now, (struct manager){b, 7, MANAGER_MASTER, 6});
    expect(story, "sm-changed ",
           "gpu001 mlx5_0 port 1 (master) is gone; the subnet manager on gpu002 mlx5_0 port 1 went "
           "from standby to master; the subnet manager on gpu002 mlx5_0 port 1 went from priority");
    story->now->manager_count = 0;
    g_assert_cmpstr(compare(story, story->before, story->now), ==, "");
}

enum fault { PULL, SWAP, SLOW, REPLACE, RENAME, FAULT_COUNT };

static const char *const fault_rules[FAULT_COUNT] = {RULE_CABLE_MISSING, RULE_CABLES_SWAPPED,
                                                     RULE_LINK_RATE_CHANGED, RULE_NODE_REPLACED,
                                                     RULE_NODE_RENAMED};

/* An end of a link between two nodes that no other fault has touched. */
static uint32_t pick_port(const struct snapshot *fabric, GRand *random, bool *touched)
{
    for (;;) {
        const struct port *port = &fabric->ports[g_rand_int_range(random, 0, fabric->port_count)];
        if (port->peer == NO_INDEX || touched[port->node] ||
            touched[fabric->ports[port->peer].node])
            continue;
        touched[port->node] = touched[fabric->ports[port->peer].node] = true;
        return port - fabric->ports;
    }
}

static void plant(struct story *story, enum fault fault, uint32_t port, uint32_t other)
{
    struct snapshot *now = story->now;
    if (fault == PULL)
        cabling_lose(now, port);
    else if (fault == SWAP)
        swap(now, port, other);
    else if (fault == SLOW)
        now->ports[port].rate.lanes = now->ports[now->ports[port].peer].rate.lanes = 1;
    else if (fault == REPLACE)
        replace(now, now->ports[port].node);
    else
        node_set_description(&now->nodes[now->ports[port].node], "renamed", G_MAXUINT);
}

static void each_random_fault_is_one_finding(void)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct story story;
        begin(&story, NULL);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree bool *touched = g_new0(bool, story.before->node_count);
        enum fault faults[3];
        uint32_t ports[G_N_ELEMENTS(faults)];
        for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
            faults[i] = g_rand_int_range(random, 0, FAULT_COUNT);
            ports[i] = pick_port(story.before, random, touched);
            plant(&story, faults[i], ports[i], pick_port(story.before, random, touched));
        }
        seal(&story);
        g_autoptr(GString) rules = g_string_new(compare(&story, story.before, story.now));
        for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
            g_autofree char *rule = g_strconcat(fault_rules[faults[i]], " ", NULL);
            g_assert_cmpuint(g_string_replace(rules, rule, "", 1), ==, 1);
            g_assert_true(faults[i] > SLOW ||
                          (has_subject(&story, ports[i]) &&
                           has_subject(&story, story.before->ports[ports[i]].peer)));
        }
        g_assert_cmpstr(rules->str, ==, "");
        end(&story, NULL);
    }
}

#define STORY(name) g_test_add("/drift/" #name, struct story, NULL, begin, name, end)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    STORY(lids_and_unknown_fields_are_no_difference);
    STORY(lost_leaf_is_one_finding);
    STORY(neighbours_lost_together_are_two_causes);
    STORY(chips_of_a_chassis_are_one_cause);
    STORY(silence_is_not_drift);
    STORY(new_leaf_with_new_hosts_is_replaced);
    STORY(replaced_and_moved_is_known_by_name);
    STORY(three_rotated_cables_are_one_finding);
    STORY(host_takes_a_lost_hosts_port);
    STORY(one_setting_everywhere_is_one_finding);
    STORY(booting_port_has_no_settings_yet);
    STORY(handover_is_one_finding);
    g_test_add_func("/drift/each_random_fault_is_one_finding", each_random_fault_is_one_finding);
    return g_test_run();
}
