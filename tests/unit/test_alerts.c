/* One alert a cause, and its life cycle. Sweeps are 10 s apart. */
#include "scene.h"

#include "checks/health/cables.h"
#include "checks/health/host_verdict.h"
#include "formats/plan_readers.h"

#include <string.h>

enum { MINUTE = 6, QUIET_PERIOD = 5 * MINUTE, HOUR = 60 * MINUTE };

static struct scene *busy_tree(const char *settings)
{
    struct scene *scene = scene_new_tree(settings);
    scene_add_traffic(scene);
    scene_sweep(scene);
    return scene;
}

static bool has_evidence(const struct alert *alert, const char *rule)
{
    for (unsigned i = 0; i < alert->evidence->len; i++)
        if (strcmp(((struct finding *)alert->evidence->pdata[i])->rule, rule) == 0)
            return true;
    return false;
}

static enum verdict verdict_of(struct scene *scene, const char *host)
{
    struct host_verdict verdict =
        host_verdict(scene->seen, hosts_find(view_hosts(scene->view), host), scene->view->findings,
                     scene->view->vitals.seeing);
    g_test_message("%s", verdict.reason);
    g_free(verdict.reason);
    return verdict.verdict;
}

static void test_dead_leaf_is_one_alert(void)
{
    g_autoptr(Scene) scene = busy_tree(NULL);
    scene_power(scene, "leaf2-1", false);
    scene_sweep_times(scene, HOUR);
    g_assert_cmpuint(scene_events(scene, "alert-firing"), ==, 1);
    const struct alert *alert = scene_alert(scene, "switch-down");
    assert_contains(alert->finding->message,
                    "4 hosts: gpu037, gpu038, gpu039, gpu040. 96.8% of the capacity");
    g_assert_cmpuint(alert->hosts->len, ==, 4);
    g_assert_true(has_evidence(alert, "link-down"));
    g_assert_cmpint(verdict_of(scene, "gpu037"), ==, VERDICT_BAD);

    /* Its links come back one by one, and one stays down. */
    for (unsigned port = 8; port > 1; port--) {
        scene_replug(scene, "leaf2-1", port);
        scene_sweep(scene);
    }
    g_assert_cmpuint(scene_events(scene, "alert-firing"), ==, 1);
    scene_sweep_times(scene, QUIET_PERIOD);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    assert_contains(scene_alert(scene, "link-down")->finding->message, "gpu037");
}

static void test_switch_dies_by_degrees(void)
{
    g_autoptr(Scene) scene = busy_tree(NULL);
    sim_unplug(scene->sim, scene_port(scene, "spine3-0", 1));
    scene_sweep(scene);
    scene_power(scene, "spine3-0", false);
    scene_sweep(scene);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    g_assert_cmpint(scene_alert(scene, "link-down")->ending, ==, ALERT_SUPERSEDED);
    assert_contains(scene_alert(scene, "switch-down")->finding->message, "no host");
}

static void test_bad_cable_is_one_alert(void)
{
    g_autoptr(Scene) scene = busy_tree(NULL);
    scene_counts(scene, "gpu020", 1)[COUNTER_SYMBOL_ERROR] += 1500;
    scene_counts(scene, "leaf1-0", 4)[COUNTER_TRANSMIT_DISCARDS] += 500;
    scene_counts(scene, "leaf1-0", 5)[COUNTER_TRANSMIT_WAIT] += UINT32_MAX;
    scene_counts(scene, "leaf1-0", 6)[COUNTER_SYMBOL_ERROR] += 1400;
    scene_sweep(scene);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    assert_contains(scene_alert(scene, "counter-threshold")->finding->message,
                    "symbol_error rose by 1500 within 1 h (limit 1440) at gpu020 mlx5_0 port 1, "
                    "receiving from leaf1-0 port 4");
    g_assert_cmpint(verdict_of(scene, "GPU020.example.org"), ==, VERDICT_BAD);
    g_assert_cmpint(verdict_of(scene, "gpu019"), ==, VERDICT_GOOD);

    const struct cable_record *worst = &g_array_index(scene->view->cables, struct cable_record, 0);
    g_assert_cmpuint(worst->port, ==, scene_seen_port(scene, "gpu020", 1));
    scene_sweep_times(scene, HOUR - 1);
    worst = &g_array_index(scene->view->cables, struct cable_record, 0);
    g_assert_cmpfloat_with_epsilon(worst->long_bit_error_rate, 1500 / (400e9 * 3600), 1e-15);
    g_assert_cmpfloat(worst->short_bit_error_rate, ==, 0);
}

static void test_pulled_trunk_blames_no_host(void)
{
    g_autoptr(Scene) scene = busy_tree(NULL);
    sim_unplug(scene->sim, scene_port(scene, "leaf1-0", 5));
    scene_sweep(scene);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    g_assert_true(has_evidence(scene_alert(scene, "link-down"), "fattree-uneven-uplinks"));
    g_assert_cmpint(verdict_of(scene, "gpu017"), ==, VERDICT_GOOD);
}

/* Counter queries go by LID, so they are lost until the subnet manager has rerouted. */
static void test_counters_wait_for_rerouting(void)
{
    g_autoptr(Scene) scene = busy_tree(NULL);
    scene_sweep_times(scene, 2 * MINUTE);
    sim_unplug(scene->sim, scene_port(scene, "leaf1-0", 5));
    scene_node(scene, "gpu017")->counters_silent = true;
    scene_sweep_times(scene, 4);
    g_assert_cmpuint(scene_findings(scene, "counters-unreachable"), ==, 1);
    scene_node(scene, "gpu017")->counters_silent = false;
    scene_sweep_times(scene, 2 * MINUTE);
    g_assert_cmpuint(scene_firing(scene, "counters-unreachable"), ==, 0);

    /* With no change to blame, there is nothing to wait for. */
    scene_node(scene, "gpu018")->counters_silent = true;
    scene_sweep_times(scene, 3);
    g_assert_cmpuint(scene_firing(scene, "counters-unreachable"), ==, 1);

    /* Further changes do not put it off. */
    scene_node(scene, "gpu019")->counters_silent = true;
    for (int sweep = 0; sweep < MINUTE + 2; sweep++) {
        scene_power(scene, "gpu050", sweep % 2);
        scene_sweep(scene);
    }
    g_assert_cmpuint(scene_firing(scene, "counters-unreachable"), ==, 2);
}

static void test_slow_links(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    uint32_t old_card = scene_port(scene, "gpu030", 1);
    scene->sim->fabric->ports[old_card].speeds_enabled &= RATE_BIT(SPEED_HDR) - 1;
    sim_set_rate(scene->sim, old_card, (struct rate){4, SPEED_EDR});
    sim_set_rate(scene->sim, scene_port(scene, "gpu031", 1), (struct rate){4, SPEED_HDR});
    scene_set_lanes(scene, "gpu032", 1, 2);
    scene_sweep(scene);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 2);
    g_assert_cmpuint(scene_firing(scene, "link-slow"), ==, 2);
}

/* Restarts with a plan of the hosts' cables, at 400 Gb/s, that leaves out some of the even ones. */
static void plan_hosts(struct scene *scene, unsigned left_out)
{
    const struct snapshot *truth = scene->sim->fabric;
    plan_free(scene->config->plan);
    struct plan *plan = scene->config->plan = plan_new();
    for (unsigned number = 1; number <= 64; number++) {
        if (number % 2 == 0 && number <= 2 * left_out)
            continue;
        g_autofree char *host = g_strdup_printf("gpu%03u", number);
        uint32_t far = truth->ports[scene_port(scene, host, 1)].peer;
        struct plan_entry cable = {
            .ends = {plan_parse_end(plan, host, ""),
                     plan_parse_end(plan, snapshot_node_of(truth, far)->name, "")},
            .gbps = 400};
        plan_add_entry(plan, &(struct text_file){"plan.csv", .line = number}, &cable, NULL);
    }
    scene_restart(scene);
    scene_sweep(scene);
}

static void test_slow_link_explains_the_plans_rate(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_add_store(scene);
    plan_hosts(scene, 0);
    scene_set_lanes(scene, "gpu032", 1, 2);
    scene_sweep(scene);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    g_assert_true(has_evidence(scene_alert(scene, "link-slow"), "link-rate-changed"));
}

static void test_many_new_nodes_are_one_alert(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_add_store(scene);
    plan_hosts(scene, 2);
    g_assert_cmpuint(scene_firing(scene, "node-added"), ==, 2);
    plan_hosts(scene, 24);
    g_assert_cmpuint(scene_findings(scene, "node-added"), ==, 24);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    for (unsigned i = 0; i < scene->view->alerts->len; i++) {
        const struct alert *alert = scene->view->alerts->pdata[i];
        if (alert->resolved_at_us) {
            g_assert_cmpint(alert->ending, ==, ALERT_SUPERSEDED);
            continue;
        }
        assert_contains(alert->finding->message, "in 24 places, such as: adapter gpu002");
        g_assert_cmpuint(alert->evidence->len, ==, 24);
        g_assert_cmpuint(alert->hosts->len, ==, 24);
    }
    plan_hosts(scene, 0);
    scene_sweep_times(scene, QUIET_PERIOD + 1);
    g_assert_cmpuint(scene_firing(scene, "node-added"), ==, 0);
}

static void test_quiet_period_and_identity(void)
{
    g_autoptr(Scene) scene = busy_tree("rule { name = link-flapping severity = off }");
    sim_unplug(scene->sim, scene_port(scene, "leaf1-0", 5));
    scene_sweep_times(scene, 3);
    g_autofree char *id = g_strdup(scene_alert(scene, "link-down")->id);
    scene_replug(scene, "leaf1-0", 5);
    scene_sweep_times(scene, QUIET_PERIOD - 1);
    g_assert_true(scene_alert(scene, "link-down")->quiet);
    scene_sweep(scene);
    g_assert_cmpint(scene_alert(scene, "link-down")->ending, ==, ALERT_RECOVERED);
    g_assert_cmpuint(scene_events(scene, "link-down"), ==, 1);

    uint32_t port = scene_port(scene, "leaf1-0", 5);
    node_set_description(&scene->sim->fabric->nodes[scene->sim->fabric->ports[port].node],
                         "renamed", 7);
    scene_sweep_times(scene, QUIET_PERIOD + 1);
    sim_unplug(scene->sim, port);
    scene_sweep(scene);
    g_assert_cmpstr(scene_alert(scene, "link-down")->id, ==, id);
    assert_contains(scene_alert(scene, "link-down")->finding->message, "renamed");
    g_assert_cmpuint(scene_events(scene, "alert-firing"), ==, 2);
}

static void test_flapping(void)
{
    g_autoptr(Scene) scene = scene_new_tree("interval = 60");
    scene_add_store(scene);
    scene_add_traffic(scene);
    scene_sweep(scene);
    for (int flap = 1; flap <= 4; flap++) {
        sim_unplug(scene->sim, scene_port(scene, "gpu050", 1));
        scene_replug(scene, "gpu050", 1);
        scene_sweep(scene);
        scene_restart(scene);
        scene_sweep_times(scene, 2 * 60);
        g_assert_cmpuint(scene_firing(scene, "link-flapping"), ==, flap > 1);
    }
    scene_sweep_times(scene, 2 * 60 + 10);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 0);
    g_assert_cmpuint(scene_events(scene, "alert-firing"), ==, 1);
}

static void test_reboot(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    struct snapshot *truth = scene->sim->fabric;
    node_set_description(&truth->nodes[truth->ports[scene_port(scene, "gpu060", 1)].node],
                         "gpu010 mlx5_1", 13);
    scene_add_traffic(scene);
    scene_sweep(scene);
    for (int reboot = 0; reboot < 3; reboot++) {
        scene_power(scene, "gpu010 mlx5_0", false);
        scene_sweep(scene);
        scene_power(scene, "gpu010 mlx5_1", false);
        scene_sweep_times(scene, 10 * MINUTE);
        g_assert_cmpint(verdict_of(scene, "gpu010"), ==, VERDICT_BAD);
        scene_power(scene, "gpu010 mlx5_0", true);
        scene_counts(scene, "leaf0-2", 2)[COUNTER_SYMBOL_ERROR] += 65000;
        scene_sweep_times(scene, MINUTE);
        scene_power(scene, "gpu010 mlx5_1", true);
        scene_sweep_times(scene, MINUTE);
        g_assert_cmpint(verdict_of(scene, "gpu010"), ==, VERDICT_GOOD);
    }
    g_assert_cmpuint(scene_events(scene, "alert-firing"), ==, 0);
    g_assert_cmpuint(scene_events(scene, "host-down"), ==, 3);

    scene_power(scene, "gpu010 mlx5_0", false);
    scene_power(scene, "gpu010 mlx5_1", false);
    scene_sweep_times(scene, 15 * MINUTE);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 0);
    scene_sweep(scene);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);

    scene_power(scene, "gpu010 mlx5_0", true);
    scene_power(scene, "gpu010 mlx5_1", true);
    scene_sweep_times(scene, QUIET_PERIOD + 1);
    sim_unplug(scene->sim, scene_port(scene, "gpu010 mlx5_1", 1));
    scene_sweep_times(scene, 2);
    g_assert_cmpuint(scene_firing(scene, "link-down"), ==, 1);
}

static void test_unknown_neither_fires_nor_resolves(void)
{
    g_autoptr(Scene) scene = busy_tree(NULL);
    scene_set_lanes(scene, "gpu032", 1, 2);
    scene_sweep(scene);
    scene->sim->conditions.port_gone = true;
    scene_sweep(scene);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    scene_sweep_times(scene, HOUR);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 2);
    g_assert_cmpint(verdict_of(scene, "gpu032"), ==, VERDICT_UNKNOWN);
    scene->sim->conditions.port_gone = false;

    scene_node(scene, "leaf1-3")->silent = true;
    scene_sweep_times(scene, HOUR);
    g_assert_cmpuint(scene_firing(scene, "monitor-blind"), ==, 0);
    g_assert_cmpuint(scene_firing(scene, "link-slow"), ==, 1);
    g_assert_cmpint(verdict_of(scene, "gpu031"), ==, VERDICT_UNKNOWN);
}

static void test_saturation_leaves_a_host_unknown(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "leaf1-3")->pma_capabilities = WIRE_PMA_EXTENDED;
    scene_counts(scene, "leaf1-3", 3)[COUNTER_RECEIVE_ERRORS] = UINT16_MAX;
    scene_sweep(scene);
    g_assert_cmpint(verdict_of(scene, "gpu031"), ==, VERDICT_UNKNOWN);
}

static void test_rules_and_scopes(void)
{
    g_autoptr(Scene) scene =
        busy_tree("rule { name = link-slow links = access severity = info }\n"
                  "rule { name = link-slow rank = 0 severity = critical }\n"
                  "rule { name = \"link-*\" match = \"spine3-*\" severity = off }\n"
                  "rule { name = counter-threshold counter = receive_errors match = \"gpu00?*\" "
                  "limit = 2 window = 1m }\n"
                  "rule { name = link-down window = 2m }");
    const struct rate slow = {1, SPEED_NDR};
    sim_set_rate(scene->sim, scene_port(scene, "gpu032", 1), slow);
    sim_set_rate(scene->sim, scene_port(scene, "spine1-1", 5), slow);
    sim_set_rate(scene->sim, scene_port(scene, "spine3-1", 1), slow);
    scene_counts(scene, "gpu009", 1)[COUNTER_RECEIVE_ERRORS] += 3;
    scene_counts(scene, "gpu010", 1)[COUNTER_RECEIVE_ERRORS] += 3;
    sim_unplug(scene->sim, scene_port(scene, "leaf2-2", 6));
    scene_sweep(scene);
    g_assert_cmpuint(scene_findings(scene, "link-slow"), ==, 2);
    g_assert_cmpint(scene_alert(scene, "link-slow")->finding->severity, ==, SEVERITY_CRITICAL);
    assert_contains(scene_finding(scene, "counter-threshold")->message,
                    "within 1 min (limit 2) at gpu009");
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 2);
    scene_sweep_times(scene, 2 * MINUTE);
    g_assert_cmpuint(scene_findings(scene, "counter-threshold"), ==, 0);
    g_assert_cmpuint(scene_firing(scene, "link-down"), ==, 1);

    ((struct rule_override *)scene->config->rules->pdata[1])->severity = RULE_OFF;
    scene_sweep(scene);
    g_assert_cmpint(scene_alert(scene, "link-slow")->ending, ==, ALERT_RULE_RETIRED);
}

static void test_retiring(void)
{
    g_autoptr(Scene) scene = busy_tree("forget_after = 1h\nreboot_grace = 0");
    scene_power(scene, "leaf2-1", false);
    scene_power(scene, "gpu002", false);
    scene_sweep(scene);
    g_assert_null(scene_act(scene, "POST", "/api/v1/retirements", NULL, "{'switch': 'leaf2-1'}"));
    scene_sweep(scene);
    g_assert_cmpint(scene_alert(scene, "switch-down")->ending, ==, ALERT_DEVICE_RETIRED);
    g_assert_cmpuint(scene_firing(scene, "link-down"), ==, 1);
    scene_sweep_times(scene, HOUR);
    g_assert_cmpint(scene_alert(scene, "link-down")->ending, ==, ALERT_DEVICE_RETIRED);
}

static enum mark_verdict mark_verdict(const struct scene *scene)
{
    g_autoptr(GPtrArray) findings = findings_new();
    return mark_judge(scene->view->marks->pdata[0], scene->seen, 10, findings).verdict;
}

static void test_marks(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_add_store(scene);
    scene_counts(scene, "gpu020", 1)[COUNTER_SYMBOL_ERROR] = 500;
    scene_sweep(scene);
    g_assert_null(scene_act(scene, "POST", "/api/v1/marks", NULL,
                            "{'name': 'repair', 'cable': 'leaf1-0:4'}"));
    scene_counts(scene, "gpu021", 1)[COUNTER_SYMBOL_ERROR]++;
    scene_sweep(scene);
    g_assert_cmpint(mark_verdict(scene), ==, MARK_TOO_LITTLE_TRAFFIC);
    scene_add_traffic(scene);
    scene_sweep_times(scene, 2);
    sim_clear_counters(scene->sim, scene_port(scene, "gpu020", 1));
    scene_restart(scene);
    scene_sweep(scene);
    g_assert_cmpint(mark_verdict(scene), ==, MARK_PASS);
    scene_counts(scene, "gpu020", 1)[COUNTER_SYMBOL_ERROR]++;
    scene_sweep(scene);
    g_assert_cmpint(mark_verdict(scene), ==, MARK_FAIL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/alerts/dead-leaf-is-one-alert", test_dead_leaf_is_one_alert);
    g_test_add_func("/alerts/switch-dies-by-degrees", test_switch_dies_by_degrees);
    g_test_add_func("/alerts/bad-cable-is-one-alert", test_bad_cable_is_one_alert);
    g_test_add_func("/alerts/pulled-trunk-blames-no-host", test_pulled_trunk_blames_no_host);
    g_test_add_func("/alerts/counters-wait-for-rerouting", test_counters_wait_for_rerouting);
    g_test_add_func("/alerts/slow-links", test_slow_links);
    g_test_add_func("/alerts/slow-link-explains-the-plans-rate",
                    test_slow_link_explains_the_plans_rate);
    g_test_add_func("/alerts/many-new-nodes-are-one-alert", test_many_new_nodes_are_one_alert);
    g_test_add_func("/alerts/quiet-period-and-identity", test_quiet_period_and_identity);
    g_test_add_func("/alerts/flapping", test_flapping);
    g_test_add_func("/alerts/reboot", test_reboot);
    g_test_add_func("/alerts/unknown-neither-fires-nor-resolves",
                    test_unknown_neither_fires_nor_resolves);
    g_test_add_func("/alerts/saturation-leaves-a-host-unknown",
                    test_saturation_leaves_a_host_unknown);
    g_test_add_func("/alerts/rules-and-scopes", test_rules_and_scopes);
    g_test_add_func("/alerts/retiring", test_retiring);
    g_test_add_func("/alerts/marks", test_marks);
    return g_test_run();
}
