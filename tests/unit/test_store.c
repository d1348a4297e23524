/* What is read from the database equals what was written. */
#include "scene.h"

#include "sim/fat_tree.h"
#include "store/history.h"

#include <string.h>

static uint64_t random_count(GRand *random, unsigned bits)
{
    uint64_t value = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return bits ? value >> (64 - bits) : 0;
}

static void test_blocks_are_lossless(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    for (int round = 0; round < 3000; round++) {
        struct deltas written[CODEC_BLOCK_SWEEPS] = {0}, read[CODEC_BLOCK_SWEEPS];
        unsigned count = g_rand_int_range(random, 1, CODEC_BLOCK_SWEEPS + 1);
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
            unsigned bits = g_rand_int_range(random, 0, 65), gaps = g_rand_int_range(random, 0, 4);
            bool follows_another = counter >= 2 && g_rand_boolean(random);
            for (struct deltas *sweep = written; sweep < written + count; sweep++) {
                if (g_rand_int_range(random, 0, 3) < (int)gaps)
                    continue;
                sweep->known |= COUNTER_BIT(counter);
                sweep->value[counter] =
                    follows_another ? sweep->value[counter - 2] / 500 + random_count(random, 2)
                                    : random_count(random, bits);
            }
        }
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        codec_put_block(bytes, written, count);
        struct packed in = {bytes->data, bytes->data + bytes->len};
        codec_get_block(&in, read, count);
        g_assert_true(!in.failed && in.at == in.end);
        g_assert_cmpmem(read, count * sizeof *read, written, count * sizeof *written);

        in = (struct packed){bytes->data, bytes->data + g_rand_int_range(random, 0, bytes->len)};
        codec_get_block(&in, read, count);
        g_assert_true(in.failed);
    }
}

static void collect(void *read, int64_t at_us, const struct deltas *deltas)
{
    g_array_append_vals(read, deltas, 1);
}

static GArray *read_history(const struct scene *scene, uint32_t port)
{
    GArray *read = g_array_new(FALSE, FALSE, sizeof(struct deltas));
    struct database *database = store_database(scene->store);
    database_begin(database);
    history_read_port(database, snapshot_port_key(scene->sim->fabric, port), 0, INT64_MAX, collect,
                      read);
    g_assert_true(database_finish(database, NULL));
    return read;
}

static void test_history_equals_the_sweeps(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    g_autoptr(Scene) scene = scene_new_tree("interval = 3");
    g_autoptr(GArray) written = g_array_new(FALSE, FALSE, sizeof(struct deltas));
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
        struct deltas deltas = {0};
        if (seen != NO_INDEX) {
            deltas.known = scene->seen->readings[seen].has_delta;
            for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
                deltas.value[counter] = reading_delta(&scene->seen->readings[seen], counter);
        }
        g_array_append_val(written, deltas);
    }
    g_autoptr(GArray) read = read_history(scene, host);
    g_assert_cmpmem(read->data, read->len * sizeof(struct deltas), written->data,
                    written->len * sizeof(struct deltas));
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
    g_autoptr(Scene) scene = scene_new_tree("max_database_gib = 0.001\ninterval = 60");
    scene_add_store(scene);
    for (uint32_t port = 0; port < scene->sim->fabric->port_count; port++)
        sim_set_traffic(scene->sim, port, 0.9);
    scene_sweep_times(scene, 200);
    g_assert_cmpint(ask(scene, "PRAGMA page_count") * ask(scene, "PRAGMA page_size"), <,
                    1.3 * (1 << 20));
    g_autoptr(GArray) read = read_history(scene, scene_port(scene, "gpu064", 1));
    g_assert_cmpuint(read->len, >, 5);
    g_assert_cmpuint(read->len, <, 200);
    g_assert_cmpuint(g_array_index(read, struct deltas, 0).value[COUNTER_TRANSMIT_DATA], >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/store/blocks-are-lossless", test_blocks_are_lossless);
    g_test_add_func("/store/history-equals-the-sweeps", test_history_equals_the_sweeps);
    g_test_add_func("/store/topology-is-stored-as-changes", test_topology_is_stored_as_changes);
    g_test_add_func("/store/size-is-capped", test_size_is_capped);
    return g_test_run();
}
