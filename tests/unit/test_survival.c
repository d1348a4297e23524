/* What a real fabric and a real host can do to the daemon, at moments of the seed's choosing. */
#include "daemon/watch.h"
#include "meddler.h"
#include "scene.h"
#include "sim/fat_tree.h"

#include <malloc.h>
#include <stdatomic.h>
#include <string.h>

struct trial {
    struct scene *scene;
    struct meddler meddler;
    void (*mishap)(struct trial *trial, struct mad_packet *reply);
    int replies_to_go; /* before the mishap */
    unsigned mishaps;
};

static void count_down(void *pointer, struct mad_packet *reply)
{
    struct trial *trial = pointer;
    if (trial->replies_to_go && !--trial->replies_to_go) {
        trial->mishap(trial, reply);
        trial->mishaps++;
    }
}

static void set_up(struct trial *trial, const void *unused)
{
    struct scene *scene = trial->scene = scene_new(sim_fat_tree(4, 4, SPEED_NDR), NULL);
    meddler_attach(&trial->meddler, scene->sim, count_down, trial);
    scene_add_traffic(scene);
    /* Old errors, which a reading that is misplaced or miscounted would show as new. */
    for (uint32_t port = 0; port < scene->sim->fabric->port_count; port++)
        sim_counts(scene->sim, port)[COUNTER_RECEIVE_ERRORS] = 100 * (uint64_t)(port + 1);
    scene_sweep_times(scene, 2);
}

static void tear_down(struct trial *trial, const void *unused)
{
    scene_free(trial->scene);
}

static void sweep(struct trial *trial)
{
    scene_sweep(trial->scene);
    const struct snapshot *seen = trial->scene->seen;
    for (uint32_t port = 0; seen->readings && port < seen->port_count; port++) {
        struct throughput throughput = reading_throughput(
            &seen->readings[port], COUNTER_TRANSMIT_DATA, snapshot_link_rate(seen, port));
        if (throughput.validity == THROUGHPUT_VALID)
            g_assert_cmpfloat(throughput.bytes_per_second, <=, 400e9 / 8 * 1.1);
    }
}

static void sweep_with_mishap(struct trial *trial)
{
    trial->replies_to_go = g_test_rand_int_range(1, 170);
    sweep(trial);
    trial->replies_to_go = 0;
}

static void assert_nothing_ever_fired(const struct scene *scene)
{
    scene_firing(scene, NULL);
    g_assert_cmpuint(scene_events(scene, "alert-firing"), ==, 0);
}

static void assert_recovered(struct trial *trial)
{
    const struct scene *scene = trial->scene;
    sweep(trial);
    sweep(trial);
    scene_assert_topology(scene);
    for (uint32_t port = 0; port < scene->seen->port_count; port++)
        if (scene->seen->ports[port].peer != NO_INDEX)
            g_assert_true(reading_is_fresh(&scene->seen->readings[port]));
}

static void run_harmless_mishaps(struct trial *trial)
{
    for (int round = 0; round < 400; round++) {
        sweep_with_mishap(trial);
        assert_nothing_ever_fired(trial->scene);
        assert_recovered(trial);
        assert_nothing_ever_fired(trial->scene);
    }
    g_assert_cmpuint(trial->mishaps, >, 200);
}

static void fill_with_noise(struct trial *trial, struct mad_packet *reply)
{
    for (int i = WIRE_PAYLOAD_OFFSET; i < MAD_BYTES; i++)
        reply->bytes[i] = g_test_rand_int();
}

static void test_noise(struct trial *trial, const void *unused)
{
    trial->mishap = fill_with_noise;
    run_harmless_mishaps(trial);
}

/* As a device gives while it resets: all zeros, or all ones, under a sound first word. */
static void blank_out(struct trial *trial, struct mad_packet *reply)
{
    enum { KEPT = WIRE_PAYLOAD_OFFSET + 4 };
    memset(reply->bytes + KEPT, g_test_rand_bit() ? 0 : UINT8_MAX, MAD_BYTES - KEPT);
}

static void test_blanks(struct trial *trial, const void *unused)
{
    trial->mishap = blank_out;
    run_harmless_mishaps(trial);
}

/* Our own process stands still, as under a debugger, in swap or in a paused machine. */
static void stall(struct trial *trial, struct mad_packet *reply)
{
    trial->scene->clock_us += g_test_rand_int_range(1, 60) * G_TIME_SPAN_SECOND;
}

static void test_stalls(struct trial *trial, const void *unused)
{
    trial->mishap = stall;
    run_harmless_mishaps(trial);
}

static uint32_t random_cabled_port(const struct sim *sim)
{
    for (;;) {
        uint32_t port = g_test_rand_int_range(0, (int)sim->fabric->port_count);
        uint32_t peer = sim->fabric->ports[port].peer;
        if (peer != NO_INDEX && port != sim->local && peer != sim->local)
            return port;
    }
}

static void swap_two_cables(struct trial *trial, struct mad_packet *reply)
{
    struct sim *sim = trial->scene->sim;
    uint32_t a = random_cabled_port(sim), b = random_cabled_port(sim);
    if (a != b && a != sim->fabric->ports[b].peer)
        scene_swap_cables(trial->scene, a, b);
}

/* The sweep may show the cables as they were or as they are, but may invent and lose none. */
static void sweep_while_recabling(struct trial *trial)
{
    const struct snapshot *truth = trial->scene->sim->fabric;
    g_autofree struct port *before =
        g_memdup2(truth->ports, truth->port_count * sizeof *truth->ports);
    sweep_with_mishap(trial);
    const struct snapshot *seen = trial->scene->seen;
    for (uint32_t port = 0; port < seen->port_count; port++) {
        uint32_t near = snapshot_find_port(truth, snapshot_port_key(seen, port));
        uint32_t far = seen->ports[port].peer;
        if (far != NO_INDEX)
            far = snapshot_find_port(truth, snapshot_port_key(seen, far));
        if (before[near].peer == truth->ports[near].peer)
            g_assert_cmpuint(far, ==, before[near].peer);
        else
            g_assert_true(far == NO_INDEX || far == before[near].peer ||
                          far == truth->ports[near].peer);
    }
}

static void test_recabling(struct trial *trial, const void *unused)
{
    trial->mishap = swap_two_cables;
    for (int round = 0; round < 300; round++) {
        sweep_while_recabling(trial);
        sweep(trial);
        sweep(trial);
        sweep(trial);
        scene_assert_topology(trial->scene);
        const struct snapshot *seen = trial->scene->seen;
        for (uint32_t port = 0; port < seen->port_count; port++)
            g_assert_cmpuint(reading_total(&seen->readings[port], COUNTER_RECEIVE_ERRORS), ==,
                             reading_raw(&seen->readings[port], COUNTER_RECEIVE_ERRORS));
    }
}

static void test_silent_host_is_sought_by_the_present_route(void)
{
    for (unsigned kept = 3; kept <= 4; kept++) {
        g_autoptr(Scene) scene = scene_new(sim_fat_tree(4, 4, SPEED_NDR), NULL);
        scene_sweep(scene);
        scene_node(scene, "gpu010")->silent = true;
        scene_sweep_times(scene, 3);
        sim_unplug(scene->sim, scene_port(scene, "leaf0-0", kept == 3 ? 4 : 3));
        scene_sweep_times(scene, 3);
        scene_node(scene, "gpu010")->silent = false;
        scene_sweep_times(scene, 6);
        g_assert_true(reading_is_fresh(scene_reading(scene, "gpu010", 1)));
    }
}

static void remove_our_port(struct trial *trial, struct mad_packet *reply)
{
    trial->scene->sim->conditions.port_gone = true;
}

static void test_port_vanishes(struct trial *trial, const void *unused)
{
    struct scene *scene = trial->scene;
    trial->mishap = remove_our_port;
    for (int round = 0; round < 200; round++) {
        sweep_with_mishap(trial);
        g_assert_cmpuint(scene_firing(scene, NULL), ==, scene_firing(scene, "monitor-blind"));
        scene->sim->conditions.port_gone = false;
        assert_recovered(trial);
        g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
    }
    g_assert_cmpuint(trial->mishaps, >, 100);
    g_assert_cmpuint(scene_events(scene, "link-down"), ==, 0);
}

static void test_clock_steps(struct trial *trial, const void *unused)
{
    struct scene *scene = trial->scene;
    scene_add_store(scene);
    scene_sweep(scene);
    sim_unplug(scene->sim, scene_port(scene, "leaf2-0", 3));
    scene_sweep_times(scene, 2);
    int64_t true_offset_us = scene->wall_offset_us;
    for (int round = 0; round < 40; round++) {
        scene->wall_offset_us =
            true_offset_us + g_test_rand_int_range(-240, 240) * G_TIME_SPAN_HOUR;
        /* A host that reboots across the step is owed its grace all the same. */
        g_autofree char *host = g_strdup_printf("gpu%03d", 2 + round / 2);
        if (round < 24)
            scene_power(scene, host, round % 2);
        sweep(trial);
        sweep(trial);
        g_assert_cmpuint(scene_firing(scene, NULL), ==, 1);
    }
    g_assert_cmpuint(scene_events(scene, "alert-firing"), ==, 1);
}

/* A week, so that every window and list has filled by the middle. */
static void test_memory_stays_flat(void)
{
    enum { SWEEPS = 10000, PARTS = 10 };
    if (!g_test_slow()) {
        g_test_skip("./run soak runs it; the sanitizers' heap cannot be weighed");
        return;
    }
    struct trial trial = {scene_new(sim_fat_tree(4, 4, SPEED_NDR), "interval = 60")};
    g_autoptr(Scene) scene = trial.scene;
    scene->reads_tables = true;
    scene->sim->conditions.loss = 0.01;
    scene_add_traffic(scene);
    size_t peaks[PARTS] = {0};
    for (int done = 0; done < SWEEPS; done++) {
        uint32_t port = random_cabled_port(scene->sim), far = scene->sim->fabric->ports[port].peer;
        sim_counts(scene->sim, port)[COUNTER_RECEIVE_ERRORS] += 20;
        if (done % 10 == 0)
            swap_two_cables(&trial, NULL);
        else
            sim_unplug(scene->sim, port);
        scene_sweep(scene);
        if (done % 10)
            sim_plug(scene->sim, port, far);
        g_array_set_size(scene->events, 0);
        size_t *peak = &peaks[done * PARTS / SWEEPS],
               bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
        *peak = MAX(*peak, bytes);
    }
    for (int part = 0; part < PARTS; part++)
        g_test_message("peak heap in part %d: %zu KiB", part + 1, peaks[part] / 1024);
    g_assert_cmpuint(peaks[PARTS - 1], <, peaks[PARTS / 2] + peaks[PARTS / 2] / 10);
}

static atomic_uint sweeps_begun;

static void count_sweep(struct sim *sim)
{
    sweeps_begun++;
}

static void ignore_report(void *unused)
{
}

static void test_reports_do_not_pile_up(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(4, 2, SPEED_NDR), NULL);
    scene->config->interval_us = G_TIME_SPAN_MILLISECOND;
    struct sim *sim = sim_new(scene->sim->fabric, NULL, 1);
    sim->before_sweep = count_sweep;
    struct watch *watch = watch_start(&sim->transport, scene->config, NULL, ignore_report, NULL);
    for (unsigned taken = 0; taken < 3; taken++) {
        while (sweeps_begun < taken + 2)
            g_usleep(1000);
        g_usleep(G_USEC_PER_SEC / 10); /* a hundred intervals, in which none may begin */
        g_assert_cmpuint(sweeps_begun, ==, taken + 2);
        sweep_report_free(watch_take_report(watch));
    }
    watch_stop(watch);
}

static void add_trial(const char *path, void (*test)(struct trial *trial, const void *unused))
{
    g_test_add(path, struct trial, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_trial("/survival/noise", test_noise);
    add_trial("/survival/blanks", test_blanks);
    add_trial("/survival/stalls", test_stalls);
    add_trial("/survival/recabling", test_recabling);
    add_trial("/survival/port-vanishes", test_port_vanishes);
    add_trial("/survival/clock-steps", test_clock_steps);
    g_test_add_func("/survival/silent-host-is-sought-by-the-present-route",
                    test_silent_host_is_sought_by_the_present_route);
    g_test_add_func("/survival/memory-stays-flat", test_memory_stays_flat);
    g_test_add_func("/survival/reports-do-not-pile-up", test_reports_do_not_pile_up);
    return g_test_run();
}
