/* I/O units and port settings, from the simulator's agents to the database. */
#include "scene.h"

#include "mad/io_wire.h"

#include <string.h>

#define TARGET "gpu005"

static struct node *simulated_node(struct scene *scene)
{
    return &scene->sim->fabric->nodes[scene->sim->fabric->ports[scene_port(scene, TARGET, 1)].node];
}

static const struct node *seen_node(const struct scene *scene, const char *name)
{
    return snapshot_node_of(scene->seen, scene_seen_port(scene, name, 1));
}

static void offer(struct scene *scene, unsigned services)
{
    struct io_unit *unit = io_unit_new();
    unit->slot_count = IO_MAX_CONTROLLERS;
    static const uint8_t slots[] = {255, 1, 4};
    for (size_t i = 0; i < sizeof slots; i++) {
        const struct io_controller profile = {0xabc0 + i, 0x2c9, 0x1017, 3,       0x100,
                                              0x609e,     0x108, 1,      slots[i]};
        io_unit_add_controller(unit, &profile, "SRP target", G_MAXSSIZE);
    }
    for (unsigned i = 0; i < services; i++) {
        /* As long as the field, so with no NUL on the wire. */
        g_autofree char *name = g_strdup_printf("SRP.T10:%032u", i);
        io_unit_add_service(unit, 4, UINT64_MAX - i, name, G_MAXSSIZE);
    }
    node_set_io_unit(simulated_node(scene), unit);
    scene->sim->fabric->ports[scene_port(scene, TARGET, 1)].capabilities |=
        WIRE_PORT_HAS_DEVICE_MANAGEMENT;
}

static void assert_unit_is_seen(struct scene *scene)
{
    g_autofree char *seen = io_unit_describe(seen_node(scene, TARGET)->io_unit);
    g_autofree char *offered = io_unit_describe(simulated_node(scene)->io_unit);
    g_assert_true(seen_node(scene, TARGET)->io_unit_known);
    g_assert_cmpstr(seen, ==, offered);
}

static void test_read_in_full(void)
{
    static const unsigned counts[] = {0, 1, 4, 5, IO_MAX_SERVICES};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(Scene) scene = scene_new_tree(NULL);
        offer(scene, counts[i]);
        scene_sweep(scene);
        assert_unit_is_seen(scene);
        g_assert_true(seen_node(scene, "gpu006")->io_unit_known);
        g_assert_null(seen_node(scene, "gpu006")->io_unit);
        g_assert_cmpuint(scene->sim->stats.not_gets, ==, 0);
        g_assert_cmpuint(scene->sim->stats.peak_per_device, <=, 2);
    }
}

static void test_asked_hourly(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    offer(scene, 1);
    scene_sweep(scene);
    offer(scene, 2);
    scene_sweep_times(scene, 5);
    g_assert_false(
        io_unit_equal(seen_node(scene, TARGET)->io_unit, simulated_node(scene)->io_unit));
    scene->clock_us += G_TIME_SPAN_HOUR;
    scene_sweep(scene);
    assert_unit_is_seen(scene);

    node_set_io_unit(simulated_node(scene), NULL);
    scene->sim->fabric->ports[scene_port(scene, TARGET, 1)].capabilities = 0;
    scene->clock_us += G_TIME_SPAN_HOUR;
    scene_sweep(scene);
    assert_unit_is_seen(scene);
}

static void test_half_an_answer_is_unknown(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    offer(scene, 2);
    scene_node(scene, TARGET)->quirk =
        (struct sim_quirk){WIRE_CLASS_DEVICE_MANAGEMENT, (enum wire_attribute)IO_SERVICE_ENTRIES};
    scene_sweep(scene);
    g_assert_false(seen_node(scene, TARGET)->io_unit_known);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
}

static void test_survive_a_restart(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_add_store(scene);
    offer(scene, 5);
    struct port *port = &scene->sim->fabric->ports[scene_port(scene, TARGET, 1)];
    port->physical_error_limit = 8;
    port->overrun_error_limit = 3;
    port->enforces_pkey_outbound = true;
    port->mtu_supported_bytes = 2048;
    port->vls_supported = 8;
    scene_sweep(scene);

    /* Only the database can tell of them now. */
    scene_restart(scene);
    scene_node(scene, TARGET)->silent = true;
    scene_sweep(scene);
    assert_unit_is_seen(scene);
    const struct port *seen = &scene->seen->ports[scene_seen_port(scene, TARGET, 1)];
    g_assert_cmpuint(seen->physical_error_limit, ==, 8);
    g_assert_cmpuint(seen->overrun_error_limit, ==, 3);
    g_assert_true(seen->enforces_pkey_outbound && !seen->enforces_pkey_inbound);
    g_assert_cmpuint(seen->mtu_supported_bytes, ==, 2048);
    g_assert_cmpuint(seen->vls_supported, ==, 8);
    g_assert_true(seen->known & PORT_KNOWS_ERROR_LIMITS &&
                  !(seen->known & PORT_KNOWS_ERROR_ACTIONS));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/io_units/read_in_full", test_read_in_full);
    g_test_add_func("/io_units/asked_hourly", test_asked_hourly);
    g_test_add_func("/io_units/half_an_answer_is_unknown", test_half_an_answer_is_unknown);
    g_test_add_func("/io_units/survive_a_restart", test_survive_a_restart);
    return g_test_run();
}
