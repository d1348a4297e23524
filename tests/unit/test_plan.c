/* The audit against random faults: its counts are right, and its work list mends the fabric. */
#include "cabling.h"
#include "checks/plan/audit.h"
#include "formats/plan_readers.h"
#include "model/lookup.h"
#include "sim/fat_tree.h"

#include <stdlib.h>
#include <string.h>

enum { TRIALS = 200, MAX_FAULTS = 6 };

static struct plan_end end_of(struct plan *plan, const struct snapshot *fabric, uint32_t port)
{
    g_autofree char *name = g_ascii_strup(snapshot_node_of(fabric, port)->name, -1);
    g_autofree char *number = g_strdup_printf("Port %u", fabric->ports[port].number);
    return plan_parse_end(plan, name, number);
}

/* Each cable from both ends. */
static struct plan *plan_of(const struct snapshot *fabric)
{
    struct plan *plan = plan_new();
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t far = fabric->ports[port].peer;
        if (far == NO_INDEX)
            continue;
        struct plan_entry cable = {.ends = {end_of(plan, fabric, port), end_of(plan, fabric, far)}};
        plan_add_entry(plan, &(struct text_file){"plan.csv", .line = port + 1}, &cable, NULL);
    }
    return plan;
}

static uint32_t unplug(struct snapshot *fabric, uint32_t port)
{
    return fabric->ports[port].peer == NO_INDEX ? NO_INDEX : cabling_pull(fabric, port);
}

static void plug(struct snapshot *fabric, uint32_t a, uint32_t b)
{
    if (a == NO_INDEX || b == NO_INDEX || a == b)
        return;
    unplug(fabric, a);
    unplug(fabric, b);
    cabling_plug(fabric, a, b);
}

static uint32_t random_port(const struct snapshot *fabric, GRand *random)
{
    for (;;) {
        uint32_t port = g_rand_int_range(random, 0, (int)fabric->port_count);
        if (fabric->ports[port].number)
            return port;
    }
}

/* Pulls a cable, moves one, or swaps two. */
static void plant_fault(struct snapshot *fabric, GRand *random)
{
    uint32_t a = random_port(fabric, random), b = random_port(fabric, random);
    int kind = g_rand_int_range(random, 0, 3);
    uint32_t far_a = unplug(fabric, a), far_b = kind ? unplug(fabric, b) : NO_INDEX;
    if (kind)
        plug(fabric, far_a, b);
    if (kind == 2)
        plug(fabric, far_b, a);
}

static uint32_t port_at(const struct snapshot *fabric, struct task_place place)
{
    uint32_t node = lookup_node(fabric, place.device, NULL);
    g_assert_cmpuint(node, !=, NO_INDEX);
    return node_port(&fabric->nodes[node], strtoul(place.port + strlen("port "), NULL, 10));
}

static void do_the_work(struct snapshot *fabric, const struct audit *audit)
{
    for (unsigned turn = 0; turn < 2; turn++) {
        for (unsigned i = 0; i < audit->tasks->len; i++) {
            const struct task *task = &g_array_index(audit->tasks, struct task, i);
            if (!turn && (task->action == TASK_REMOVE || task->action == TASK_MOVE))
                unplug(fabric, port_at(fabric, task->at));
            if (turn && task->action != TASK_REMOVE)
                plug(fabric, port_at(fabric, task->at), port_at(fabric, task->planned));
        }
    }
}

static void test_work_list_mends(void)
{
    g_autoptr(Snapshot) design = sim_fat_tree(4, 4, SPEED_HDR);
    g_autoptr(Plan) plan = plan_of(design);
    for (unsigned seed = 0; seed < TRIALS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Snapshot) fabric = snapshot_copy_topology(design);
        for (unsigned fault = 0; fault <= seed % MAX_FAULTS; fault++)
            plant_fault(fabric, random);
        unsigned kept = 0;
        for (uint32_t port = 0; port < design->port_count; port++)
            kept += snapshot_starts_link(design, port) &&
                    design->ports[port].peer == fabric->ports[port].peer;

        g_autoptr(Audit) audit = audit_run(plan, fabric);
        g_assert_cmpuint(audit->planned, ==, snapshot_census(design).links);
        g_assert_cmpuint(audit->matched, ==, kept);
        g_assert_cmpuint(audit->mismatched, ==, audit->planned - kept);
        g_assert_cmpuint(audit->unplanned, ==, snapshot_census(fabric).links - kept);
        do_the_work(fabric, audit);
        for (uint32_t port = 0; port < design->port_count; port++)
            g_assert_cmpuint(fabric->ports[port].peer, ==, design->ports[port].peer);
    }
}

static void test_unknown_is_not_missing(void)
{
    g_autoptr(Snapshot) design = sim_fat_tree(4, 4, SPEED_HDR);
    g_autoptr(Plan) plan = plan_of(design);
    g_autoptr(Snapshot) fabric = snapshot_copy_topology(design);
    uint32_t host = lookup_node(fabric, "gpu003", NULL);
    uint32_t far = unplug(fabric, fabric->nodes[host].first_port);
    cabling_set_up(&fabric->ports[far], true);
    snapshot_drop_node(fabric, host);
    snapshot_seal(fabric, SNAPSHOT_LONG_AGO_US + 1);

    g_autoptr(Audit) audit = audit_run(plan, fabric);
    g_assert_cmpuint(audit->unknown, ==, 1);
    g_assert_cmpuint(audit->mismatched + audit->tasks->len, ==, 0);
    g_assert_cmpuint(audit->findings->len, ==, 1);
    g_assert_cmpstr(((struct finding *)audit->findings->pdata[0])->rule, ==,
                    "comparison-incomplete");
    g_assert_false(audit_still_holds(design, fabric));
    g_assert_true(audit_still_holds(fabric, fabric));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/work_list_mends", test_work_list_mends);
    g_test_add_func("/plan/unknown_is_not_missing", test_unknown_is_not_missing);
    return g_test_run();
}
