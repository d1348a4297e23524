/*
 * A week on a fast clock, with reboots, clears by another tool and lost MADs throughout. Each of
 * 100 planted faults must be found within two sweeps of its rule's window, and nothing else may
 * fire.
 */
#include "scene.h"

#include "sim/fat_tree.h"

#include <string.h>

enum { INTERVAL_SECONDS = 30, MINUTE = 60 / INTERVAL_SECONDS, FAULTS = 100 };
enum { SWEEPS_PER_FAULT = 7 * 24 * 60 * MINUTE / FAULTS + 1, FAULT_SWEEPS = 25 * MINUTE };
/* Two drops of one cable within six hours would rightly be called flapping. */
enum { FAULTS_BETWEEN_USES = 5 };
/* A host that stayed off for 15 minutes would rightly be called down. */
static const int64_t LONGEST_REBOOT_US = 14 * G_TIME_SPAN_MINUTE;

enum kind { PULLED, SLOW, ERRORS, FLAPS, DEAD_SWITCH, DEAD_HOST, SILENT_HOST, KIND_COUNT };

static const struct {
    const char *rule;
    unsigned window_sweeps;
} expected[KIND_COUNT] = {
    [PULLED] = {"link-down"},
    [SLOW] = {"link-slow"},
    [ERRORS] = {"counter-threshold"},
    [FLAPS] = {"link-flapping"},
    [DEAD_SWITCH] = {"switch-down"},
    [DEAD_HOST] = {"link-down", 15 * MINUTE},
    [SILENT_HOST] = {"counters-unreachable", 2},
};

struct week {
    struct scene *scene;
    struct snapshot *truth;
    GRand *random;
    int *last_used; /* by node: the number of the first fault that may touch it again */
    int fault;
    uint32_t rebooting; /* a port, or NO_INDEX */
    int64_t rebooted_at_us;
    unsigned reboots, clears;
};

static const char *owner_name(const struct week *week, uint32_t port)
{
    return snapshot_node_of(week->truth, port)->name;
}

static bool is_rested(const struct week *week, uint32_t port)
{
    return week->last_used[week->truth->ports[port].node] <= week->fault;
}

static uint32_t pick_port(const struct week *week, enum node_type type, bool switch_beyond)
{
    const struct snapshot *truth = week->truth;
    uint32_t own_leaf = truth->ports[truth->ports[week->scene->sim->local].peer].node;
    for (int attempt = 0; attempt < 100000; attempt++) {
        uint32_t port = g_rand_int_range(week->random, 0, truth->port_count),
                 peer = truth->ports[port].peer;
        if (peer != NO_INDEX && snapshot_node_of(truth, port)->type == type &&
            (!switch_beyond || snapshot_node_of(truth, peer)->type == NODE_SWITCH) &&
            truth->ports[port].node != own_leaf && truth->ports[peer].node != own_leaf &&
            is_rested(week, port) && is_rested(week, peer))
            return port;
    }
    return NO_INDEX;
}

static void live_one_sweep(struct week *week, bool may_reboot)
{
    struct scene *scene = week->scene;
    if (week->rebooting != NO_INDEX &&
        (!may_reboot || !g_rand_int_range(week->random, 0, 3) ||
         scene->clock_us - week->rebooted_at_us >= LONGEST_REBOOT_US)) {
        scene_power(scene, owner_name(week, week->rebooting), true);
        week->rebooting = NO_INDEX;
    } else if (week->rebooting == NO_INDEX && may_reboot &&
               !g_rand_int_range(week->random, 0, 20) &&
               (week->rebooting = pick_port(week, NODE_ADAPTER, true)) != NO_INDEX) {
        scene_power(scene, owner_name(week, week->rebooting), false);
        week->rebooted_at_us = scene->clock_us;
        week->reboots++;
    }
    if (may_reboot && !g_rand_int_range(week->random, 0, 60)) {
        for (uint32_t port = 0; port < week->truth->port_count; port++)
            sim_clear_counters(scene->sim, port);
        week->clears++;
    }
    scene_sweep(scene);
}

static void set_fault(struct week *week, enum kind kind, uint32_t port, bool on)
{
    struct scene *scene = week->scene;
    unsigned number = week->truth->ports[port].number;
    if (kind == PULLED && on) {
        sim_unplug(scene->sim, port);
    } else if (kind == PULLED) {
        scene_replug(scene, owner_name(week, port), number);
    } else if (kind == SLOW) {
        sim_set_rate(scene->sim, port, (struct rate){on ? 2 : 4, SPEED_NDR});
    } else if (kind == ERRORS) {
        sim_set_symbol_error_rate(scene->sim, port, on ? 100 : 0);
    } else if (kind == SILENT_HOST) {
        scene_node(scene, owner_name(week, port))->silent = on;
    } else if (kind != FLAPS) {
        scene_power(scene, owner_name(week, port), !on);
    }
    for (int flap = 0; kind == FLAPS && on && flap < 2; flap++) {
        sim_unplug(scene->sim, port);
        scene_replug(scene, owner_name(week, port), number);
    }
}

static unsigned count_pages(const struct week *week)
{
    return scene_events(week->scene, "alert-firing");
}

static void plant_and_find(struct week *week)
{
    struct scene *scene = week->scene;
    enum kind kind;
    uint32_t port;
    do {
        kind = g_rand_int_range(week->random, 0, KIND_COUNT);
        port = pick_port(week, kind >= DEAD_HOST ? NODE_ADAPTER : NODE_SWITCH, kind == PULLED);
    } while (port == NO_INDEX);
    g_test_message("fault %d: %s at %s port %u", week->fault, expected[kind].rule,
                   owner_name(week, port), week->truth->ports[port].number);
    week->last_used[week->truth->ports[port].node] = week->fault + FAULTS_BETWEEN_USES;
    if (kind != DEAD_SWITCH && kind < DEAD_HOST)
        week->last_used[week->truth->ports[week->truth->ports[port].peer].node] =
            week->fault + FAULTS_BETWEEN_USES;

    set_fault(week, kind, port, true);
    unsigned sweeps = expected[kind].window_sweeps + 2;
    scene_sweep_times(scene, sweeps);
    bool found = false;
    for (unsigned i = 0; i < scene->view->alerts->len; i++) {
        const struct alert *alert = scene->view->alerts->pdata[i];
        found |= !alert->resolved_at_us && strcmp(alert->finding->rule, expected[kind].rule) == 0 &&
                 finding_is_about(alert->finding, snapshot_node_of(week->truth, port)->guid);
    }
    scene_firing(scene, NULL);
    g_assert_true(found);
    for (; sweeps < SWEEPS_PER_FAULT; sweeps++) {
        if (sweeps == FAULT_SWEEPS)
            set_fault(week, kind, port, false);
        live_one_sweep(week, sweeps < SWEEPS_PER_FAULT - 3 &&
                                 (kind != DEAD_SWITCH || sweeps > FAULT_SWEEPS));
    }
}

static void test_week(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(4, 4, SPEED_NDR), "interval = 30");
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    g_autofree int *last_used = g_new0(int, scene->sim->fabric->node_count);
    struct week week = {scene, scene->sim->fabric, random, last_used, .rebooting = NO_INDEX};
    scene_add_traffic(scene);
    scene_sweep(scene);
    scene->sim->conditions.loss = 0.005;
    for (; week.fault < FAULTS; week.fault++) {
        plant_and_find(&week);
        for (unsigned i = 0; i < scene->events->len; i++)
            if (strcmp(g_array_index(scene->events, struct fabric_event, i).body->rule,
                       "alert-firing") == 0)
                g_test_message("paged: %s",
                               g_array_index(scene->events, struct fabric_event, i).body->message);
        g_assert_cmpuint(count_pages(&week), ==, 1);
        g_array_set_size(scene->events, 0);
    }
    g_assert_cmpint(scene->clock_us, >, 7 * G_TIME_SPAN_DAY);
    g_assert_cmpuint(MIN(week.reboots, week.clears), >, 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/week/week", test_week);
    return g_test_run();
}
