/* Discovery, and the steady link pass. */
#include "scene.h"

#include "sim/fat_tree.h"

#include <math.h>
#include <string.h>

static uint32_t add(struct snapshot *fabric, const char *name, enum node_type type, unsigned ports)
{
    uint32_t index = snapshot_add_node(fabric, 0x100 * (fabric->node_count + 1), type, ports);
    node_set_description(&fabric->nodes[index], name, strlen(name));
    fabric->nodes[index].vendor_id = 0x2c9;
    fabric->nodes[index].device_id = type == NODE_SWITCH ? 0xd2f0 : 0x101b;
    return index;
}

static void cable(struct snapshot *fabric, uint32_t a, unsigned a_port, uint32_t b, unsigned b_port,
                  struct rate rate)
{
    uint32_t near = node_port(&fabric->nodes[a], a_port),
             far = node_port(&fabric->nodes[b], b_port);
    snapshot_connect(fabric, near, far);
    fabric->ports[near].rate = fabric->ports[far].rate = rate;
}

static const struct rate HDR = {4, SPEED_HDR};

static struct snapshot *odd_fabric(void)
{
    struct snapshot *fabric = snapshot_new();
    uint32_t us = add(fabric, "monitor", NODE_ADAPTER, 2),
             first = add(fabric, "first", NODE_SWITCH, 41);
    uint32_t second = add(fabric, "second", NODE_SWITCH, 254),
             dual = add(fabric, "dual", NODE_ADAPTER, 2);
    cable(fabric, us, 1, first, 1, HDR);
    cable(fabric, us, 2, second, 1, HDR);
    cable(fabric, first, 2, second, 254, HDR);
    cable(fabric, first, 3, first, 4, HDR);
    cable(fabric, dual, 1, first, 5, HDR);
    cable(fabric, dual, 2, second, 5, HDR);
    cable(fabric, add(fabric, "router", NODE_ROUTER, 4), 3, second, 6, HDR);
    cable(fabric, add(fabric, "sharp", NODE_AGGREGATION, 1), 1, first, 41, HDR);
    snapshot_seal(fabric, 0);
    return fabric;
}

static void test_every_kind_of_node(void)
{
    g_autoptr(Scene) scene = scene_new(odd_fabric(), NULL);
    for (int sweep = 0; sweep < 3; sweep++) {
        scene_sweep(scene);
        scene_assert_topology(scene);
        struct census census = snapshot_census(scene->seen);
        g_assert_cmpuint(census.nodes[NODE_ADAPTER], ==, 2);
        g_assert_cmpuint(census.nodes[NODE_ROUTER], ==, 1);
        g_assert_cmpuint(census.nodes[NODE_AGGREGATION], ==, 1);
        g_assert_cmpuint(census.ports_read, ==, 2 * census.links);
        /* Empty ports are listed, and are no fault. */
        g_assert_cmpuint(scene->seen->ports[scene_seen_port(scene, "first", 9)].state, ==,
                         PORT_DOWN);
        g_assert_cmpuint(scene_findings(scene, "link-down") +
                             scene_findings(scene, "counters-unreachable"),
                         ==, 0);
    }
}

static void test_from_a_switch(void)
{
    g_autoptr(Scene) scene = scene_new(odd_fabric(), NULL);
    scene->sim->local = scene_port(scene, "second", 0);
    scene_sweep_times(scene, 2);
    scene_assert_topology(scene);
    g_assert_cmpuint(scene->seen->local.number, ==, 0);
}

static void test_every_rate(void)
{
    static const uint8_t widths[] = {1, 2, 4, 8, 12};
    struct snapshot *fabric = snapshot_new();
    uint32_t hub = add(fabric, "hub", NODE_SWITCH, 64);
    unsigned port = 1;
    for (size_t width = 0; width < sizeof widths; width++)
        for (enum speed speed = SPEED_SDR; speed <= SPEED_XDR; speed++)
            cable(fabric, add(fabric, "host", NODE_ADAPTER, 1), 1, hub, port++,
                  (struct rate){widths[width], speed});
    cable(fabric, add(fabric, "future", NODE_ADAPTER, 1), 1, hub, port,
          (struct rate){4, SPEED_UNKNOWN});
    snapshot_seal(fabric, 0);
    g_autoptr(Scene) scene = scene_new(fabric, NULL);
    for (int sweep = 0; sweep < 3; sweep++) {
        scene_sweep(scene);
        scene_assert_topology(scene);
        g_assert_cmpuint(scene_findings(scene, "link-slow"), ==, 0);
    }
    uint32_t odd = scene_seen_port(scene, "future", 1);
    struct throughput throughput = reading_throughput(
        &scene->seen->readings[odd], COUNTER_TRANSMIT_DATA, snapshot_link_rate(scene->seen, odd));
    g_assert_true(throughput.validity == THROUGHPUT_VALID && isnan(throughput.utilization));
    g_assert_cmpfloat(rate_gbps((struct rate){4, SPEED_XDR}), ==, 800);
    g_assert_cmpfloat(rate_gbps((struct rate){4, SPEED_FDR10}), ==, 40);
}

static void test_no_subnet_manager(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene->sim->manager = NO_INDEX;
    scene_sweep(scene);
    scene_assert_topology(scene);
    assert_contains(scene_finding(scene, "counters-unreachable")->message, "subnet manager");
    sim_hand_over(scene->sim, scene_port(scene, "gpu009", 1));
    scene_sweep(scene);
    g_assert_cmpuint(scene_findings(scene, "counters-unreachable"), ==, 0);
}

static void test_stops_at_63_hops(void)
{
    struct snapshot *fabric = snapshot_new();
    uint32_t last = add(fabric, "monitor", NODE_ADAPTER, 1);
    for (int hop = 0; hop < 70; hop++) {
        uint32_t next = add(fabric, "switch", NODE_SWITCH, 2);
        cable(fabric, last, 1, next, 2, HDR);
        last = next;
    }
    snapshot_seal(fabric, 0);
    g_autoptr(Scene) scene = scene_new(fabric, NULL);
    scene_sweep_times(scene, 2);
    g_assert_cmpuint(snapshot_census(scene->seen).nodes[NODE_SWITCH], ==, 63);
    g_assert_cmpuint(scene_findings(scene, "counters-unreachable"), ==, 1);
}

static void test_steady_sweep_is_light(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(16, 4, SPEED_HDR), NULL);
    scene_sweep(scene);
    uint64_t cold = scene->smps;
    scene_sweep(scene);
    g_assert_cmpuint(scene->smps * 5, <, cold * 2);
    /* One MAD a port, as the devices allow it. */
    g_assert_cmpuint(scene->pmas, ==, snapshot_census(scene->seen).ports_wanted + SCENE_SA_QUERIES);
    scene_sweep_parts(scene, SWEEP_COUNTERS);
    g_assert_cmpuint(scene->smps, ==, 0);
}

static void test_everything_is_verified_in_time(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(16, 4, SPEED_HDR), NULL);
    scene_sweep(scene);
    for (uint32_t node = 0; node < scene->sim->fabric->node_count; node++)
        node_set_description(&scene->sim->fabric->nodes[node], "renamed", 7);
    scene_sweep_times(scene, 31);
    for (uint32_t node = 0; node < scene->seen->node_count; node++)
        g_assert_cmpstr(scene->seen->nodes[node].name, ==, "renamed");
}

static void test_lost_port_info(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_add_store(scene);
    scene_sweep(scene);
    scene_node(scene, "leaf1-1")->quirk = (struct sim_quirk){WIRE_CLASS_SMP, WIRE_PORT_INFO, 6};
    for (int run = 0; run < 2; run++) {
        scene_restart(scene);
        scene_sweep(scene);
        const struct port *port = &scene->seen->ports[scene_seen_port(scene, "leaf1-1", 6)];
        g_assert_cmpuint(port->state, ==, PORT_UNKNOWN);
        g_assert_cmpuint(port->peer, !=, NO_INDEX);
        g_assert_cmpuint(scene_events(scene, "link-down") + scene_findings(scene, NULL), ==, 0);
    }
}

static void test_silent_switch_hides_its_hosts(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_sweep(scene);
    scene_node(scene, "leaf2-2")->silent = true;
    scene_sweep_times(scene, 4);
    g_assert_cmpuint(snapshot_census(scene->seen).links, ==, 192);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 1);
    assert_contains(scene_finding(scene, "counters-unreachable")->message, "switch leaf2-2");
    scene_node(scene, "leaf2-2")->silent = false;
    scene_sweep_times(scene, 3);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
    scene_assert_topology(scene);
}

static void test_shared_guid_is_stable(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "gpu040")->posing_as =
        snapshot_node_of(scene->sim->fabric, scene_port(scene, "gpu020", 1))->guid;
    scene_sweep_times(scene, 5);
    g_assert_cmpuint(scene_events(scene, "link-down") + scene_events(scene, "link-up"), ==, 0);
    g_assert_cmpuint(scene_findings(scene, NULL), >, 0);
    /* The second holder is not taken for a moved cable, which would repeat every pass. */
    g_assert_cmpuint(scene->pmas, ==, snapshot_census(scene->seen).ports_wanted + SCENE_SA_QUERIES);
}

static void test_ports_are_split(void)
{
    g_autoptr(Scene) scene = scene_new(odd_fabric(), NULL);
    struct node *second =
        &scene->sim->fabric->nodes[scene->sim->fabric->ports[scene_port(scene, "second", 0)].node];
    uint32_t last_port = scene_port(scene, "second", 254);
    sim_unplug(scene->sim, last_port);
    sim_plug(scene->sim, scene_port(scene, "first", 2), scene_port(scene, "second", 2));
    second->port_count = 40;
    scene_sweep(scene);
    second->port_count = 254;
    scene_counts(scene, "second", 2)[COUNTER_SYMBOL_ERROR] += 3;
    scene_sweep(scene);
    g_assert_cmpuint(reading_delta(scene_reading(scene, "second", 2), COUNTER_SYMBOL_ERROR), ==, 3);
    scene_assert_topology(scene);
    g_assert_cmpuint(scene_seen_port(scene, "second", 254), !=, NO_INDEX);
}

static void test_m_key(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene->sim->conditions.m_key = 0x1234;
    scene_sweep(scene);
    assert_contains(scene_finding(scene, "monitor-blind")->message, "M_Key");
    scene->config->sweep.smp.m_key = 0x1234;
    sweeper_configure(scene->sweeper, &scene->config->sweep);
    scene_sweep(scene);
    scene_assert_topology(scene);
}

static uint32_t random_port(const struct scene *scene, GRand *random, bool linked)
{
    const struct snapshot *fabric = scene->sim->fabric;
    for (int attempt = 0; attempt < 10000; attempt++) {
        uint32_t port = g_rand_int_range(random, 0, fabric->port_count);
        if (fabric->ports[port].number && (fabric->ports[port].peer != NO_INDEX) == linked &&
            port != scene->sim->local && fabric->ports[port].peer != scene->sim->local)
            return port;
    }
    return NO_INDEX;
}

static void recable(struct scene *scene, GRand *random)
{
    uint32_t a = random_port(scene, random, false), b = random_port(scene, random, false);
    if (a != b && b != NO_INDEX && g_rand_int_range(random, 0, 4))
        sim_plug(scene->sim, a, b);
    else
        sim_unplug(scene->sim, random_port(scene, random, true));
}

static void test_a_repeated_pass_keeps_its_suspects(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_sweep_times(scene, 2);
    scene_swap_cables(scene, scene_port(scene, "leaf3-2", 8), scene_port(scene, "leaf2-3", 8));
    scene_sweep_parts(scene, SWEEP_COUNTERS);
    sim_unplug(scene->sim, scene_port(scene, "leaf1-1", 7));
    scene_sweep(scene);
    scene_assert_topology(scene);
}

/* A cable swapped between two sweeps shows in its counters, and so in the sweep after. */
static void test_churn(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(4, 4, SPEED_HDR), "forget_after = 100");
    for (int round = 0; round < 1500; round++) {
        for (int changes = g_rand_int_range(random, 1, 6); changes--;)
            recable(scene, random);
        scene_sweep_times(scene, 2);
        g_test_message("round %d", round);
        scene_assert_topology(scene);
        g_assert_cmpuint(scene->seen->known_node_count, <=, scene->sim->fabric->node_count);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/walk/every-kind-of-node", test_every_kind_of_node);
    g_test_add_func("/walk/from-a-switch", test_from_a_switch);
    g_test_add_func("/walk/every-rate", test_every_rate);
    g_test_add_func("/walk/no-subnet-manager", test_no_subnet_manager);
    g_test_add_func("/walk/stops-at-63-hops", test_stops_at_63_hops);
    g_test_add_func("/walk/steady-sweep-is-light", test_steady_sweep_is_light);
    g_test_add_func("/walk/everything-is-verified-in-time", test_everything_is_verified_in_time);
    g_test_add_func("/walk/lost-port-info", test_lost_port_info);
    g_test_add_func("/walk/silent-switch-hides-its-hosts", test_silent_switch_hides_its_hosts);
    g_test_add_func("/walk/shared-guid-is-stable", test_shared_guid_is_stable);
    g_test_add_func("/walk/ports-are-split", test_ports_are_split);
    g_test_add_func("/walk/m-key", test_m_key);
    g_test_add_func("/walk/a-repeated-pass-keeps-its-suspects",
                    test_a_repeated_pass_keeps_its_suspects);
    g_test_add_func("/walk/churn", test_churn);
    return g_test_run();
}
