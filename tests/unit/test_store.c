/* What is read from the database equals what was written. */
#include "scene.h"

#include "sim/fat_tree.h"
#include "store/history.h"
#include "store/series.h"

static void collect(void *read, const struct history_point *point)
{
    g_array_append_vals(read, point, 1);
}

/* Of struct history_point, a sweep each. */
static GArray *read_history(const struct scene *scene, uint32_t port, enum counter counter)
{
    GArray *read = g_array_new(FALSE, FALSE, sizeof(struct history_point));
    struct database *database = store_database(scene->store);
    g_auto(HistoryPlan) plan = {0};
    database_begin(database);
    history_plan(&plan, database,
                 (struct time_range){layout_horizon(database, RESOLUTION_SWEEP), INT64_MAX / 2},
                 RESOLUTION_SWEEP);
    history_read_counter(database, &plan,
                         series_find(database, snapshot_port_key(scene->sim->fabric, port)),
                         counter, collect, read);
    g_assert_true(database_finish(database, NULL));
    return read;
}

static void assert_history(const struct scene *scene, uint32_t port, const GArray *readings)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        g_autoptr(GArray) read = read_history(scene, port, counter);
        g_assert_cmpuint(read->len, ==, readings->len);
        for (unsigned i = 0; i < read->len; i++) {
            const struct history_point *point = &g_array_index(read, struct history_point, i);
            const struct reading *reading = &g_array_index(readings, struct reading, i);
            g_assert_cmpint(point->known, ==, reading->has_delta >> counter & 1);
            g_assert_cmpuint(point->increase, ==, reading_delta(reading, counter));
        }
    }
}

static void test_history_equals_the_sweeps(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    g_autoptr(Scene) scene = scene_new_tree("interval = 3");
    g_autoptr(GArray) written = g_array_new(FALSE, FALSE, sizeof(struct reading));
    uint32_t host = scene_port(scene, "gpu064", 1), leaf = scene->sim->fabric->ports[host].peer;
    scene_add_store(scene);
    /* Its series begins in the middle of a block. */
    sim_unplug(scene->sim, host);
    for (int sweep = 0; sweep < 260; sweep++) {
        if (sweep % 50 == 10)
            sim_plug(scene->sim, host, leaf);
        else if (sweep % 50 == 40)
            sim_unplug(scene->sim, host);
        if (!g_rand_int_range(random, 0, 20))
            scene_restart(scene);
        if (sweep == 120)
            scene->wall_offset_us -= G_TIME_SPAN_MINUTE;
        sim_set_traffic(scene->sim, host, g_rand_double(random));
        sim_counts(scene->sim, host)[g_rand_int_range(random, 0, COUNTER_TRANSMIT_WAIT + 1)]++;
        scene_sweep(scene);

        uint32_t seen =
            snapshot_find_port(scene->seen, snapshot_port_key(scene->sim->fabric, host));
        struct reading reading =
            seen == NO_INDEX ? (struct reading){0} : scene->seen->readings[seen];
        g_array_append_val(written, reading);
    }
    assert_history(scene, host, written);
}

static int64_t ask(const struct scene *scene, const char *sql)
{
    return database_integer(store_database(scene->store), sql, "");
}

static void test_topology_is_stored_as_changes(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_add_store(scene);
    scene_sweep_times(scene, 5);
    scene_restart(scene);
    scene_sweep(scene);
    g_assert_cmpint(ask(scene, "SELECT count(*) FROM port"), ==, scene->seen->port_count);
    sim_unplug(scene->sim, scene_port(scene, "leaf1-1", 5));
    scene_sweep_times(scene, 5);
    g_assert_cmpint(ask(scene, "SELECT count(*) FROM port WHERE until IS NOT NULL"), ==, 2);
    g_assert_cmpint(ask(scene, "SELECT count(*) FROM node"), ==, scene->seen->node_count);
    g_assert_cmpint(ask(scene, "SELECT count(*) FROM event WHERE type = 'link-down'"), ==, 1);
}

static void test_size_is_capped(void)
{
    g_autoptr(Scene) scene = scene_new_tree("max_database_gib = 0.002\ninterval = 60");
    scene_add_store(scene);
    for (uint32_t port = 0; port < scene->sim->fabric->port_count; port++)
        sim_set_traffic(scene->sim, port, 0.9);
    scene_sweep_times(scene, 200);
    g_assert_cmpint(ask(scene, "PRAGMA page_count") * ask(scene, "PRAGMA page_size"), <,
                    0.002 * (1 << 30));
    g_autoptr(GArray) read =
        read_history(scene, scene_port(scene, "gpu064", 1), COUNTER_TRANSMIT_DATA);
    g_assert_cmpuint(read->len, >, 5);
    g_assert_cmpuint(read->len, <, 200);
    g_assert_cmpuint(g_array_index(read, struct history_point, 0).increase, >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/store/history-equals-the-sweeps", test_history_equals_the_sweeps);
    g_test_add_func("/store/topology-is-stored-as-changes", test_topology_is_stored_as_changes);
    g_test_add_func("/store/size-is-capped", test_size_is_capped);
    return g_test_run();
}
