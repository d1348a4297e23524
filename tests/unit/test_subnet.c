/* The daemon's view of subnet managers, addresses and routes, over simulated time. */
#include "meddler.h"
#include "scene.h"

#include "sim/routing.h"

#include <string.h>

/* At the default interval of 10 s: short of the minute that an SM is given, and well past it. */
enum { BRIEFLY = 5, LASTINGLY = 12 };

static struct scene *settled_tree(void)
{
    struct scene *scene = scene_new_tree(NULL);
    scene->reads_tables = true;
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
    return scene;
}

static struct port *port_of(const struct scene *scene, const char *node, unsigned number)
{
    return &scene->sim->fabric->ports[scene_port(scene, node, number)];
}

static struct sim_manager *add_manager(struct scene *scene, const char *host)
{
    port_of(scene, host, 1)->capabilities |= WIRE_PORT_IS_SM;
    return &scene->sim->ports[scene_port(scene, host, 1)].manager;
}

static void set_link_state(struct scene *scene, const char *node, unsigned number,
                           enum port_state state)
{
    struct port *port = port_of(scene, node, number);
    port->state = scene->sim->fabric->ports[port->peer].state = state;
}

static unsigned alerts_ever(const struct scene *scene)
{
    return scene_events(scene, "alert-firing");
}

/* That the rule waits for the SM, then fires once, and alone. */
static void assert_fires_in_time(struct scene *scene, const char *rule)
{
    scene_sweep_times(scene, BRIEFLY);
    g_assert_cmpuint(scene_findings(scene, rule), ==, 1);
    g_assert_cmpuint(alerts_ever(scene), ==, 0);
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_firing(scene, rule), ==, 1);
    g_assert_cmpuint(alerts_ever(scene), ==, 1);
}

static const struct finding *last_event(const struct scene *scene, const char *type)
{
    for (unsigned i = scene->events->len; i--;)
        if (strcmp(g_array_index(scene->events, struct fabric_event, i).body->rule, type) == 0)
            return g_array_index(scene->events, struct fabric_event, i).body;
    g_assert_not_reached();
}

static void test_silent_master_costs_one_sweep(void)
{
    g_autoptr(Scene) scene = settled_tree();
    double healthy_seconds = scene->seconds;
    struct sim_manager *master = add_manager(scene, "gpu001");
    master->silent = true;
    assert_fires_in_time(scene, "sm-none");
    g_assert_cmpfloat(scene->seconds, <, healthy_seconds * 1.2);
    assert_contains(scene_finding(scene, "sm-none")->message, "is silent");
    master->silent = false;
    scene_sweep_times(scene, 2);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
    assert_contains(last_event(scene, "sm-changed")->message, "is master again");
}

static void test_silent_sa_costs_one_sweep(void)
{
    g_autoptr(Scene) scene = settled_tree();
    double healthy_seconds = scene->seconds;
    scene->sim->conditions.sa_silent = true;
    assert_fires_in_time(scene, "sa-unreachable");
    g_assert_cmpfloat(scene->seconds, <, healthy_seconds * 1.2);
    scene->sim->conditions.sa_silent = false;
    scene_sweep_times(scene, 2);
    g_assert_cmpuint(scene->seen->sa_state, ==, SA_ANSWERING);
}

static void test_our_own_trouble_is_not_the_sas(void)
{
    g_autoptr(Scene) scene = settled_tree();
    scene->sim->conditions.sa_silent = scene->sim->conditions.counters_blocked = true;
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene->seen->sa_state, ==, SA_UNKNOWN);
    g_assert_cmpuint(scene_findings(scene, "sa-unreachable"), ==, 0);
}

static void test_master_out_of_sight_is_unknown(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    port_of(scene, "gpu001", 1)->capabilities &= ~WIRE_PORT_IS_SM;
    sim_hand_over(scene->sim, scene_port(scene, "gpu064", 1));
    scene_sweep(scene);
    scene_node(scene, "leaf3-3")->silent = true;
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_findings(scene, "sm-unknown"), ==, 1);
    g_assert_cmpuint(scene_findings(scene, "sm-none") + scene_events(scene, "sm-changed"), ==, 0);
}

static void test_outranked(void)
{
    g_autoptr(Scene) scene = settled_tree();
    add_manager(scene, "gpu040")->priority = 9;
    assert_fires_in_time(scene, "sm-outranked");
    sim_hand_over(scene->sim, scene_port(scene, "gpu040", 1));
    scene_sweep(scene);
    g_assert_cmpuint(scene_findings(scene, NULL) + scene_findings(scene, "sm-no-standby"), ==, 0);
    assert_contains(last_event(scene, "sm-changed")->message, "gpu040 mlx5_0 took over from");
}

static void test_two_masters(void)
{
    g_autoptr(Scene) scene = settled_tree();
    add_manager(scene, "gpu040")->state = MANAGER_MASTER;
    assert_fires_in_time(scene, "sm-multiple-masters");
}

static void test_port_names_another_sm(void)
{
    g_autoptr(Scene) scene = settled_tree();
    scene->sim->ports[scene_port(scene, "gpu040", 1)].stray_sm_lid = 77;
    assert_fires_in_time(scene, "sm-lid-mismatch");
    assert_contains(scene_finding(scene, "sm-lid-mismatch")->message, "gpu040");
}

/* At every moment some host is in Init with a LID that another has, but none for long. */
static void test_rolling_reboots(void)
{
    g_autoptr(Scene) scene = settled_tree();
    for (unsigned number = 2; number < 20; number++) {
        g_autofree char *host = g_strdup_printf("gpu%03u", number);
        uint16_t lid = port_of(scene, host, 1)->lid;
        set_link_state(scene, host, 1, PORT_INIT);
        sim_set_lid(scene->sim, scene_port(scene, host, 1), port_of(scene, "gpu064", 1)->lid);
        scene_sweep_times(scene, 2);
        g_assert_cmpuint(scene_findings(scene, "port-not-active"), ==, 1);
        g_assert_cmpuint(scene_findings(scene, "lid-duplicate"), ==, 0);
        set_link_state(scene, host, 1, PORT_ACTIVE);
        sim_set_lid(scene->sim, scene_port(scene, host, 1), lid);
    }
    g_assert_cmpuint(alerts_ever(scene), ==, 0);
}

static void test_stuck_ports(void)
{
    g_autoptr(Scene) scene = settled_tree();
    set_link_state(scene, "gpu040", 1, PORT_ARMED);
    assert_fires_in_time(scene, "port-not-active");
    set_link_state(scene, "leaf0-1", 5, PORT_INIT);
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_firing(scene, "sm-stalled"), ==, 1);
}

static void test_addresses(void)
{
    g_autoptr(Scene) scene = scene_new_tree("converge_time = 0");
    sim_set_lid(scene->sim, scene_port(scene, "gpu010", 1), 0);
    sim_set_lid(scene->sim, scene_port(scene, "gpu020", 1), 400);
    sim_set_lid(scene->sim, scene_port(scene, "gpu030", 1), 403);
    sim_set_lid(scene->sim, scene_port(scene, "gpu040", 1), 404);
    port_of(scene, "gpu020", 1)->lmc = 2;
    port_of(scene, "gpu050", 1)->guid = port_of(scene, "gpu060", 1)->guid;
    scene_sweep(scene);
    assert_contains(scene_finding(scene, "lid-missing")->message, "gpu010");
    assert_contains(scene_finding(scene, "lid-duplicate")->message, "overlap those of gpu030");
    assert_contains(scene_finding(scene, "guid-duplicate")->message, "port GUID");
}

static void test_lids_reassigned(void)
{
    g_autoptr(Scene) scene = settled_tree();
    sim_set_lid(scene->sim, scene_port(scene, "gpu010", 1), 300);
    scene_sweep_times(scene, 2);
    g_assert_cmpuint(scene_events(scene, "lids-reassigned"), ==, 0);
    const struct snapshot *fabric = scene->sim->fabric;
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (snapshot_is_host_port(fabric, port))
            sim_set_lid(scene->sim, port, fabric->ports[port].lid + 1000);
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_firing(scene, "lids-reassigned"), ==, 1);
    g_assert_cmpuint(alerts_ever(scene), ==, 1);
}

static void test_link_ends_disagree(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    port_of(scene, "gpu010", 1)->mtu_bytes = 2048;
    port_of(scene, "spine1-1", 2)->data_vls = 1;
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_firing(scene, "link-mtu-mismatch"), ==, 1);
    g_assert_cmpuint(scene_firing(scene, "link-vl-mismatch"), ==, 1);
}

/* A steady sweep reads one end of a cable, and must not hold the other's old setting against it. */
static void test_both_ends_change_together(void)
{
    g_autoptr(Scene) scene = settled_tree();
    for (uint32_t port = 0; port < scene->sim->fabric->port_count; port++)
        scene->sim->fabric->ports[port].mtu_bytes = 2048;
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(alerts_ever(scene), ==, 0);
}

static void test_duplicate_guid(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "gpu040")->posing_as =
        snapshot_port_key(scene->sim->fabric, scene_port(scene, "gpu010", 1)).guid;
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_firing(scene, "guid-duplicate"), ==, 1);
    g_assert_cmpuint(alerts_ever(scene), ==, 1);
}

struct recabling {
    struct sim *sim;
    uint32_t host, place;
    uint64_t after_smps;
};

static void recable(void *pointer, struct mad_packet *reply)
{
    struct recabling *recabling = pointer;
    if (recabling->sim->stats.sent[MAD_SMI] < recabling->after_smps)
        return;
    recabling->after_smps = UINT64_MAX;
    sim_unplug(recabling->sim, recabling->host);
    sim_plug(recabling->sim, recabling->host, recabling->place);
}

/* The walk meets one adapter at two places, if it moves at the right moment. */
static void test_recabling_is_no_duplicate(void)
{
    unsigned met_twice = 0;
    for (uint64_t moment = 0; moment < 900; moment += 30) {
        struct meddler meddler;
        g_autoptr(Scene) scene = scene_new_tree(NULL);
        struct recabling recabling = {scene->sim, scene_port(scene, "gpu002", 1),
                                      scene_port(scene, "leaf3-3", 4), moment};
        sim_unplug(scene->sim, recabling.place);
        meddler_attach(&meddler, scene->sim, recable, &recabling);
        scene_sweep(scene);
        const struct port *place = &scene->seen->ports[scene_seen_port(scene, "leaf3-3", 4)];
        met_twice += port_is_up(place) && place->peer == NO_INDEX;
        g_assert_cmpuint(scene_findings(scene, "guid-duplicate"), ==, 0);
    }
    g_assert_cmpuint(met_twice, >, 0);
}

static void test_pkeys(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    struct sim_port *ports = scene->sim->ports;
    scene->reads_tables = true;
    /* In other slots, which is no difference; lacking at a port that does not enforce. */
    ports[scene_port(scene, "gpu002", 1)].pkeys[1] = 0x8005;
    ports[scene_port(scene, "leaf0-0", 2)].pkeys[35] = 0x8005;
    ports[scene_port(scene, "gpu003", 1)].pkeys[1] = 0x8006;
    port_of(scene, "leaf0-0", 3)->enforces_pkey_inbound = false;
    port_of(scene, "leaf0-0", 3)->enforces_pkey_outbound = false;
    ports[scene_port(scene, "gpu004", 1)].pkeys[39] = 0x8007;
    ports[scene_port(scene, "leaf0-0", 4)].pkeys[1] = 0x0007;
    scene_node(scene, "gpu005")->quirk = (struct sim_quirk){WIRE_CLASS_SMP, WIRE_PKEY_TABLE};
    assert_fires_in_time(scene, "pkey-mismatch");
    assert_contains(scene_finding(scene, "pkey-mismatch")->message,
                    "gpu004 mlx5_0 has P_Key 0x8007");
    assert_contains(scene_finding(scene, "pkey-unknown")->message, " 1 host link ");

    ports[scene_port(scene, "leaf0-0", 4)].pkeys[1] = 0x8007;
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_findings(scene, "pkey-mismatch"), ==, 0);
}

static uint64_t smps_between_sweeps(struct scene *scene, unsigned sweeps)
{
    uint64_t in_sweeps = 0, before = scene->sim->stats.sent[MAD_SMI];
    while (sweeps--) {
        scene_sweep(scene);
        in_sweeps += scene->smps;
    }
    return scene->sim->stats.sent[MAD_SMI] - before - in_sweeps;
}

static void test_tables_are_reread_slowly(void)
{
    g_autoptr(Scene) scene = settled_tree();
    g_assert_cmpuint(smps_between_sweeps(scene, 45), ==, 0);
    g_assert_cmpuint(smps_between_sweeps(scene, 15), >, 0);
    scene->config->table_interval_us = 0;
    sim_unplug(scene->sim, scene_port(scene, "leaf1-1", 6));
    g_assert_cmpuint(smps_between_sweeps(scene, 100), ==, 0);
}

static void test_tables_are_read_in_slices(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene->reads_tables = true;
    scene->table_slice_us = 15 * G_TIME_SPAN_MILLISECOND;
    scene->sim->conditions.round_trip_us = 2000;
    unsigned sweeps = 0;
    for (; !sweeps || !scene->view->routes.routes; sweeps++) {
        g_assert_cmpuint(sweeps, <, 100);
        scene_sweep(scene);
        int64_t spent_us = scene->clock_us % scene->config->interval_us;
        g_assert_cmpfloat(spent_us / 1e6, <, scene->seconds + 0.03);
    }
    g_assert_cmpuint(sweeps, >, 5);
    g_assert_cmpuint(scene->view->routes.routes->paths.delivered, ==, UINT64_C(64) * 63);
    g_assert_cmpuint(scene->view->routes.findings->len, ==, 0);
    g_assert_cmpuint(scene->sim->stats.peak[MAD_SMI], <=, 8);
    g_assert_cmpuint(scene->sim->stats.peak_per_device, <=, 2);
}

static void test_slow_reroute_is_a_timeline(void)
{
    g_autoptr(Scene) scene = settled_tree();
    scene->sim->conditions.manager_stalled = true;
    sim_unplug(scene->sim, scene_port(scene, "leaf1-1", 6));
    scene_sweep_times(scene, 3);
    assert_contains(last_event(scene, "routes-broken")->message, "leaf1-1 port 6");
    scene->sim->conditions.manager_stalled = false;
    scene_sweep_times(scene, LASTINGLY);
    const struct finding *event = last_event(scene, "routes-changed");
    assert_contains(event->message, "leaf1-1 port 6 went down at");
    assert_contains(event->message, "routes moved");
    assert_contains(event->message, "all hosts were reachable again by");
    g_assert_cmpuint(event->subjects->len, ==, 2);
    g_assert_cmpuint(scene_events(scene, "routes-broken"), ==, 1);
    g_assert_cmpuint(scene_firing(scene, "route-unreachable"), ==, 0);
}

static void test_stale_routes(void)
{
    g_autoptr(Scene) scene = settled_tree();
    scene->sim->conditions.manager_stalled = true;
    sim_unplug(scene->sim, scene_port(scene, "leaf1-1", 6));
    for (unsigned number = 1; number <= 8; number++)
        sim_unplug(scene->sim, scene_port(scene, "spine2-0", number));
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_findings(scene, "route-unreachable"), ==, 2);
    g_assert_cmpuint(scene_firing(scene, "sm-stalled"), ==, 1);

    g_autoptr(GHashTable) leading = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < scene->view->routes.findings->len; i++) {
        const struct finding *finding = scene->view->routes.findings->pdata[i];
        const struct subject *subjects = (const struct subject *)finding->subjects->data;
        g_assert_cmpint(finding->severity, ==, SEVERITY_WARNING);
        for (unsigned j = 0; j < MIN(finding->subjects->len, finding->identifying_subjects); j++)
            g_hash_table_add(leading, subjects[j].name);
    }
    g_assert_cmpuint(g_hash_table_size(leading), ==, 3);
    g_assert_true(g_hash_table_contains(leading, "leaf1-1"));
    g_assert_true(g_hash_table_contains(leading, "spine2-0"));
}

static void test_imbalance_and_credit_loop(void)
{
    g_autoptr(Scene) scene = scene_new_tree("table_interval = 1");
    scene->reads_tables = true;
    struct forwarding_table *leaf =
        sim_routing_table(scene->sim, port_of(scene, "leaf1-1", 1)->node);
    for (unsigned lid = 1; lid < leaf->size; lid++)
        if (leaf->exits[lid] == 6)
            leaf->exits[lid] = 5;
    scene_sweep_times(scene, 2);
    assert_contains(scene_finding(scene, "route-imbalance")->message, "leaf1-1 port 5 carries 30");

    /* Two routes that go down to a leaf and up again, in opposite senses. */
    for (unsigned i = 0; i < 2; i++) {
        unsigned lid = port_of(scene, i ? "gpu005" : "gpu009", 1)->lid;
        const struct {
            const char *node;
            uint8_t exit;
        } detour[] = {{"leaf0-0", 5 + i},
                      {i ? "spine0-1" : "spine0-0", 2 + i},
                      {i ? "leaf0-2" : "leaf0-1", 6 - i}};
        for (size_t j = 0; j < G_N_ELEMENTS(detour); j++)
            sim_routing_table(scene->sim, port_of(scene, detour[j].node, 1)->node)->exits[lid] =
                detour[j].exit;
    }
    scene_sweep_times(scene, LASTINGLY);
    g_assert_cmpuint(scene_findings(scene, "route-credit-loop"), ==, 1);
    g_assert_cmpuint(scene_firing(scene, "route-credit-loop"), ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/subnet/silent-master-costs-one-sweep", test_silent_master_costs_one_sweep);
    g_test_add_func("/subnet/silent-sa-costs-one-sweep", test_silent_sa_costs_one_sweep);
    g_test_add_func("/subnet/our-own-trouble-is-not-the-sas", test_our_own_trouble_is_not_the_sas);
    g_test_add_func("/subnet/master-out-of-sight-is-unknown", test_master_out_of_sight_is_unknown);
    g_test_add_func("/subnet/outranked", test_outranked);
    g_test_add_func("/subnet/two-masters", test_two_masters);
    g_test_add_func("/subnet/port-names-another-sm", test_port_names_another_sm);
    g_test_add_func("/subnet/rolling-reboots", test_rolling_reboots);
    g_test_add_func("/subnet/stuck-ports", test_stuck_ports);
    g_test_add_func("/subnet/addresses", test_addresses);
    g_test_add_func("/subnet/lids-reassigned", test_lids_reassigned);
    g_test_add_func("/subnet/link-ends-disagree", test_link_ends_disagree);
    g_test_add_func("/subnet/both-ends-change-together", test_both_ends_change_together);
    g_test_add_func("/subnet/duplicate-guid", test_duplicate_guid);
    g_test_add_func("/subnet/recabling-is-no-duplicate", test_recabling_is_no_duplicate);
    g_test_add_func("/subnet/pkeys", test_pkeys);
    g_test_add_func("/subnet/tables-are-reread-slowly", test_tables_are_reread_slowly);
    g_test_add_func("/subnet/tables-are-read-in-slices", test_tables_are_read_in_slices);
    g_test_add_func("/subnet/slow-reroute-is-a-timeline", test_slow_reroute_is_a_timeline);
    g_test_add_func("/subnet/stale-routes", test_stale_routes);
    g_test_add_func("/subnet/imbalance-and-credit-loop", test_imbalance_and_credit_loop);
    return g_test_run();
}
