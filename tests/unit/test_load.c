/* The load that we put on a fabric, and sweeps of one that misbehaves. Times are simulated. */
#include "scene.h"

#include "sim/fat_tree.h"

#include <string.h>

static void assert_gentle(const struct scene *scene)
{
    g_assert_cmpuint(scene->sim->stats.peak[MAD_SMI], <=, 8);
    g_assert_cmpuint(scene->sim->stats.peak[MAD_GSI], <=, 64);
    g_assert_cmpuint(scene->sim->stats.peak_per_device, <=, 2);
}

static void assert_whole(const struct scene *scene)
{
    struct census census = snapshot_census(scene->seen);
    scene_assert_topology(scene);
    g_assert_cmpuint(census.ports_read, ==, census.ports_wanted);
}

static struct mad_stats stats_of(const struct scene *scene, enum mad_channel channel)
{
    return sweeper_stats(scene->sweeper).mads[channel];
}

static void test_slow_switch(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "spine1-1")->service_us = 20000;
    scene_sweep_times(scene, 3);
    assert_whole(scene);
    assert_gentle(scene);
    g_assert_cmpuint(scene->sim->stats.peak[MAD_SMI], ==, 8);
}

static void test_configured_windows(void)
{
    g_autoptr(Scene) scene =
        scene_new_tree("mad { smp_window = 1 pma_window = 3 device_window = 1 }");
    scene_sweep(scene);
    assert_whole(scene);
    g_assert_cmpuint(scene->sim->stats.peak[MAD_SMI], ==, 1);
    g_assert_cmpuint(scene->sim->stats.peak[MAD_GSI], ==, 3);
    g_assert_cmpuint(scene->sim->stats.peak_per_device, ==, 1);
}

static void test_busy_and_redirect(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "leaf2-0")->busy_replies = 4;
    scene_node(scene, "leaf2-1")->redirect_qp = 77;
    scene_sweep(scene);
    assert_whole(scene);
    g_assert_cmpuint(stats_of(scene, MAD_SMI).busy, ==, 4);
    /* Once for the cabled ports, and once for port 0, which is found to have counters later. */
    g_assert_cmpuint(stats_of(scene, MAD_GSI).redirects, ==, 2);

    scene_node(scene, "leaf2-0")->busy_replies = 1000000;
    scene_sweep_times(scene, 3);
    g_assert_cmpuint(scene_node(scene, "leaf2-0")->busy_replies, >, 1000000 - 3 * 50);
    g_assert_cmpuint(scene_findings(scene, "counters-unreachable"), ==, 1);
}

static void test_window_shrinks_when_vl15_overflows(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(16, 4, SPEED_HDR), NULL);
    scene->sim->conditions.vl15_buffer = 3;
    scene_sweep_times(scene, 3);
    assert_whole(scene);
    struct mad_stats smps = stats_of(scene, MAD_SMI);
    g_assert_cmpuint(smps.timeouts * 50, <, smps.sent);
    scene->sim->conditions.vl15_buffer = 0;
    scene_sweep_times(scene, 2);
    g_assert_cmpuint(stats_of(scene, MAD_SMI).window, ==, 8);
}

static void test_one_silent_node_in_a_thousand(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(16, 16, SPEED_HDR), NULL);
    scene_node(scene, "gpu500")->silent = true;
    scene_sweep(scene);
    struct census census = snapshot_census(scene->seen);
    g_assert_cmpuint(census.nodes[NODE_ADAPTER], ==, 1023);
    g_assert_cmpuint(census.ports_read, ==, census.ports_wanted);
    assert_contains(scene_finding(scene, "counters-unreachable")->message, "leaf7-6 port 4");
}

static void test_silent_devices_cost_no_time(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(16, 4, SPEED_HDR), NULL);
    scene_sweep_times(scene, 2);
    double healthy_seconds = scene->seconds;
    for (unsigned host = 0; host < 50; host++) {
        g_autofree char *name = g_strdup_printf("gpu%03u", 10 + host * 4);
        *(host % 2 ? &scene_node(scene, name)->silent : &scene_node(scene, name)->counters_silent) =
            true;
    }
    scene_node(scene, "spine3-3")->silent = true;
    scene_sweep(scene);
    g_assert_cmpfloat(scene->seconds, <, 10);
    scene_sweep_times(scene, 8);
    uint64_t probes = scene_node(scene, "gpu014")->received[MAD_SMI];
    for (int sweep = 0; sweep < 12; sweep++) {
        scene_sweep(scene);
        g_assert_cmpfloat(scene->seconds, <, healthy_seconds * 1.2);
        g_assert_true(reading_is_fresh(scene_reading(scene, "gpu011", 1)));
    }
    g_assert_cmpuint(scene_node(scene, "gpu014")->received[MAD_SMI] - probes, <=, 4);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    assert_gentle(scene);
}

static void test_hosts_go_down_in_bulk(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(16, 16, SPEED_HDR), NULL);
    scene_sweep(scene);
    for (uint32_t port = 0; port < scene->sim->fabric->port_count; port++)
        if (snapshot_node_of(scene->sim->fabric, port)->type == NODE_ADAPTER &&
            port != scene->sim->local)
            sim_unplug(scene->sim, port);
    scene_sweep(scene);
    scene_assert_topology(scene);
    g_assert_cmpuint(stats_of(scene, MAD_SMI).timeouts, <=, 16);
}

static void test_no_counters_answer(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(16, 16, SPEED_HDR), NULL);
    scene->sim->conditions.counters_blocked = true;
    scene_sweep(scene);
    g_assert_cmpfloat(scene->seconds, <, 10);
    scene_sweep_times(scene, 3);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    assert_contains(scene_alert(scene, "counters-unreachable")->finding->message, "P_Key");
    scene->sim->conditions.counters_blocked = false;
    scene_sweep_times(scene, 5);
    assert_whole(scene);
}

static void test_unreliable_fabric(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_sweep(scene);
    scene->sim->conditions.loss = 0.05;
    scene->sim->conditions.corruption = 0.01;
    scene->sim->conditions.duplication = 0.02;
    scene->sim->conditions.vanishing = 0.001;
    for (int sweep = 0; sweep < 200; sweep++) {
        scene_sweep(scene);
        g_assert_cmpuint(scene_firing(scene, NULL), ==, 0);
    }
    g_assert_cmpuint(scene_events(scene, "link-down"), ==, 0);
    g_assert_cmpuint(stats_of(scene, MAD_GSI).malformed, >, 0);
    g_assert_cmpuint(stats_of(scene, MAD_GSI).late, >, 0);
    assert_gentle(scene);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/load/slow-switch", test_slow_switch);
    g_test_add_func("/load/configured-windows", test_configured_windows);
    g_test_add_func("/load/busy-and-redirect", test_busy_and_redirect);
    g_test_add_func("/load/window-shrinks-when-vl15-overflows",
                    test_window_shrinks_when_vl15_overflows);
    g_test_add_func("/load/one-silent-node-in-a-thousand", test_one_silent_node_in_a_thousand);
    g_test_add_func("/load/silent-devices-cost-no-time", test_silent_devices_cost_no_time);
    g_test_add_func("/load/hosts-go-down-in-bulk", test_hosts_go_down_in_bulk);
    g_test_add_func("/load/no-counters-answer", test_no_counters_answer);
    g_test_add_func("/load/unreliable-fabric", test_unreliable_fabric);
    return g_test_run();
}
