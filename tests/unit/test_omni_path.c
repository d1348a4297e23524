/* A fabric whose manager gives whole pictures, through the daemon's cycle. */
#include "scene.h"

#include "sim/fat_tree.h"

#include <string.h>

static struct scene *new_scene_with(const char *settings)
{
    struct snapshot *fabric = sim_fat_tree(8, 4, SPEED_OPA_25G);
    fabric->kind = FABRIC_OMNI_PATH;
    for (uint32_t port = 0; port < fabric->port_count; port++)
        fabric->ports[port].speeds_enabled = RATE_BIT(SPEED_OPA_12G) | RATE_BIT(SPEED_OPA_25G);
    return scene_new(fabric, settings);
}

static struct scene *new_scene(void)
{
    return new_scene_with(NULL);
}

static void test_each_counter(void)
{
    g_autoptr(Scene) scene = new_scene();
    scene_add_store(scene);
    scene_sweep(scene);
    for (enum counter raised = 0; raised < COUNTER_COUNT; raised++) {
        scene_counts(scene, "gpu005", 1)[raised] += 7;
        if (raised % 2)
            scene_restart(scene);
        scene_sweep(scene);
        const struct reading *reading = scene_reading(scene, "gpu005", 1);
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
            bool exists = counter_exists(counter, FABRIC_OMNI_PATH);
            g_assert_cmpuint(reading->state[counter], ==,
                             exists ? COUNTER_OK : COUNTER_UNSUPPORTED);
            g_assert_cmpuint(reading_delta(reading, counter), ==,
                             exists && counter == raised ? 7 : 0);
            g_assert_cmpuint(reading_total(reading, counter), ==,
                             exists && counter <= raised ? 7 : 0);
        }
    }
    g_assert_cmpuint(scene->sim->stats.sent[MAD_SMI] + scene->sim->stats.sent[MAD_GSI], ==, 0);
}

static void test_unread_counters_are_unknown(void)
{
    g_autoptr(Scene) scene = new_scene();
    scene_sweep(scene);
    scene_node(scene, "gpu005")->counters_silent = true;
    scene_sweep(scene);
    g_assert_false(reading_is_fresh(scene_reading(scene, "gpu005", 1)));
    g_assert_cmpuint(scene_findings(scene, "counters-unreachable"), ==, 1);
}

static void test_a_byte_saturates(void)
{
    g_autoptr(Scene) scene = new_scene();
    scene_counts(scene, "gpu005", 1)[COUNTER_UNCORRECTABLE_ERRORS] = UINT8_MAX;
    scene_counts(scene, "gpu005", 1)[COUNTER_LINK_DOWNED] = UINT8_MAX;
    scene_sweep(scene);
    assert_contains(scene_finding(scene, "counter-saturated")->message,
                    "maximum of uncorrectable_errors, so");
}

static void test_lost_host_is_remembered(void)
{
    g_autoptr(Scene) scene = new_scene();
    scene_counts(scene, "gpu005", 1)[COUNTER_RECEIVE_BUBBLE] = 100;
    scene_sweep(scene);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
    uint32_t port = scene_port(scene, "gpu005", 1), far = scene->sim->fabric->ports[port].peer;
    sim_unplug(scene->sim, port);
    scene_sweep_times(scene, 2);
    scene_assert_topology(scene);
    assert_contains(scene_finding(scene, "link-down")->message, "gpu005");

    sim_clear_counters(scene->sim, port);
    scene_counts(scene, "gpu005", 1)[COUNTER_RECEIVE_BUBBLE] = 5;
    sim_plug(scene->sim, port, far);
    scene_sweep(scene);
    scene_assert_topology(scene);
    g_assert_cmpuint(scene_findings(scene, "link-down"), ==, 0);
    g_assert_cmpuint(reading_total(scene_reading(scene, "gpu005", 1), COUNTER_RECEIVE_BUBBLE), ==,
                     105);
}

static void test_dropped_lane_is_slow(void)
{
    g_autoptr(Scene) scene = new_scene();
    scene->sim->fabric->ports[scene_port(scene, "gpu005", 1)].lanes_receiving = 3;
    scene_sweep(scene);
    assert_contains(scene_finding(scene, "link-slow")->message,
                    "3x 25G (75 Gb/s) after dropping 1 lane");
}

static void test_dropped_lane_fails_a_repair(void)
{
    g_autoptr(Scene) scene = new_scene();
    scene_sweep(scene);
    g_assert_null(scene_act(scene, "POST", "/api/v1/marks", NULL,
                            "{'name': 'repair', 'hosts': 'gpu005', 'minimum_bytes': 0}"));
    g_assert_null(scene_act(scene, "POST", "/api/v1/silences", NULL,
                            "{'hosts': 'gpu005', 'owner': 'a', 'reason': 'b', "
                            "'duration_seconds': 15}"));
    scene->sim->fabric->ports[scene_port(scene, "gpu005", 1)].lanes_receiving = 3;
    scene_sweep_times(scene, 2);
    g_autoptr(GPtrArray) findings = findings_new();
    g_assert_cmpint(mark_judge(scene->view->marks->pdata[0], scene->seen, 10, findings).verdict, ==,
                    MARK_FAIL);
    const struct silence *silence = scene->view->silences->pdata[0];
    assert_contains(silence->outcome, "came back slower, at 3x 25G and not 4x 25G");
}

static void test_rules_apply_to_link_quality(void)
{
    g_autoptr(Scene) scene =
        new_scene_with("rule { name = counter-threshold match = \"gpu005*\" severity = off }\n"
                       "rule { name = counter-threshold match = \"gpu006*\" severity = critical }");
    for (const char *const *host = (const char *[]){"gpu005", "gpu006", NULL}; *host; host++) {
        struct port *port = &scene->sim->fabric->ports[scene_port(scene, *host, 1)];
        port->known |= PORT_KNOWS_LINK_QUALITY;
        port->link_quality = 2;
    }
    scene_sweep(scene);
    const struct finding *finding = scene_finding(scene, "counter-threshold");
    assert_contains(finding->message, "gpu006");
    g_assert_cmpint(finding->severity, ==, SEVERITY_CRITICAL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/omni_path/each_counter", test_each_counter);
    g_test_add_func("/omni_path/unread_counters_are_unknown", test_unread_counters_are_unknown);
    g_test_add_func("/omni_path/a_byte_saturates", test_a_byte_saturates);
    g_test_add_func("/omni_path/lost_host_is_remembered", test_lost_host_is_remembered);
    g_test_add_func("/omni_path/dropped_lane_is_slow", test_dropped_lane_is_slow);
    g_test_add_func("/omni_path/dropped_lane_fails_a_repair", test_dropped_lane_fails_a_repair);
    g_test_add_func("/omni_path/rules_apply_to_link_quality", test_rules_apply_to_link_quality);
    return g_test_run();
}
