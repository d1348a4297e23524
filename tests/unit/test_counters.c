/* What counters mean: units, saturation, resets, old devices, and whose they are. */
#include "meddler.h"
#include "scene.h"

#include "sim/fat_tree.h"

#include <string.h>

enum { OLD_PMA = WIRE_PMA_EXTENDED | WIRE_PMA_TRANSMIT_WAIT };

static void assert_delta(const struct reading *reading, enum counter counter, const char *expected)
{
    char text[COUNTER_TEXT_BYTES] = "unknown";
    if (reading->has_delta & COUNTER_BIT(counter))
        counter_format(counter, reading_delta(reading, counter), text);
    g_assert_cmpstr(text, ==, expected);
}

static struct throughput sent(const struct scene *scene, const char *node, unsigned number)
{
    uint32_t port = scene_seen_port(scene, node, number);
    return reading_throughput(&scene->seen->readings[port], COUNTER_TRANSMIT_DATA,
                              snapshot_link_rate(scene->seen, port));
}

static void test_bytes_at_every_width(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    for (unsigned port = 1; port <= 3; port++)
        sim_set_rate(scene->sim, scene_port(scene, "leaf1-0", port),
                     (struct rate){1 << (port - 1), SPEED_NDR});
    scene_sweep(scene);
    for (unsigned port = 1; port <= 3; port++)
        scene_counts(scene, "leaf1-0", port)[COUNTER_TRANSMIT_DATA] += 1000;
    scene_sweep(scene);
    for (unsigned port = 1; port <= 3; port++)
        assert_delta(scene_reading(scene, "leaf1-0", port), COUNTER_TRANSMIT_DATA, "4000");
    char text[COUNTER_TEXT_BYTES];
    counter_format(COUNTER_TRANSMIT_DATA, UINT64_MAX - 1, text);
    g_assert_cmpstr(text, ==, "73786976294838206456");
}

static void test_line_rate(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    uint32_t port = scene_port(scene, "leaf1-0", 1);
    sim_set_rate(scene->sim, port, (struct rate){2, SPEED_NDR});
    sim_set_traffic(scene->sim, port, 1);
    scene_sweep_times(scene, 2);
    g_assert_cmpfloat_with_epsilon(sent(scene, "leaf1-0", 1).bytes_per_second * 8, 200e9, 2e9);
    g_assert_cmpfloat_with_epsilon(sent(scene, "leaf1-0", 1).utilization, 1, 0.01);

    /* Neither a late sweep nor a stepped wall clock changes a rate. */
    sim_set_traffic(scene->sim, port, 0.5);
    scene->clock_us += 33 * G_TIME_SPAN_SECOND;
    scene->wall_offset_us -= G_TIME_SPAN_HOUR;
    scene_sweep(scene);
    g_assert_cmpfloat_with_epsilon(sent(scene, "leaf1-0", 1).utilization, 0.5, 0.01);

    sim_counts(scene->sim, port)[COUNTER_TRANSMIT_DATA] += UINT64_C(1) << 40;
    scene_sweep(scene);
    g_assert_cmpint(sent(scene, "leaf1-0", 1).validity, ==, THROUGHPUT_IMPOSSIBLE);
}

static void test_first_reading_is_history(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_counts(scene, "gpu010", 1)[COUNTER_SYMBOL_ERROR] = 50000;
    scene_sweep(scene);
    assert_delta(scene_reading(scene, "gpu010", 1), COUNTER_SYMBOL_ERROR, "unknown");
    scene_sweep_times(scene, 100);
    g_assert_cmpuint(reading_total(scene_reading(scene, "gpu010", 1), COUNTER_SYMBOL_ERROR), ==,
                     50000);
    g_assert_cmpuint(scene_counts(scene, "gpu010", 1)[COUNTER_SYMBOL_ERROR], ==, 50000);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
}

static void test_saturation(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "gpu010")->pma_capabilities = OLD_PMA;
    scene_counts(scene, "gpu010", 1)[COUNTER_SYMBOL_ERROR] = 70123;
    scene_counts(scene, "gpu011", 1)[COUNTER_SYMBOL_ERROR] = 70123;
    scene_counts(scene, "gpu010", 1)[COUNTER_TRANSMIT_WAIT] = UINT32_MAX;
    scene_sweep_times(scene, 2);
    const struct reading *narrow = scene_reading(scene, "gpu010", 1);
    g_assert_cmpuint(narrow->state[COUNTER_SYMBOL_ERROR], ==, COUNTER_SATURATED);
    assert_delta(narrow, COUNTER_SYMBOL_ERROR, "unknown");
    g_assert_cmpuint(reading_total(scene_reading(scene, "gpu011", 1), COUNTER_SYMBOL_ERROR), ==,
                     70123);
    g_assert_true(g_str_has_suffix(scene_finding(scene, "counter-saturated")->message, " 1 0x1"));

    sim_clear_counters(scene->sim, scene_port(scene, "gpu010", 1));
    scene_counts(scene, "gpu010", 1)[COUNTER_SYMBOL_ERROR] = 3;
    scene_sweep(scene);
    g_assert_cmpuint(reading_total(scene_reading(scene, "gpu010", 1), COUNTER_SYMBOL_ERROR), ==,
                     65538);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
    g_assert_cmpuint(scene_events(scene, "counters-reset"), ==, 1);
}

static void test_each_counter_on_each_generation(void)
{
    static const struct {
        uint32_t capabilities;
        unsigned supported;
    } generations[] = {{0, 16},
                       {WIRE_PMA_EXTENDED_WITHOUT_CASTS, 16},
                       {OLD_PMA, 21},
                       {OLD_PMA | WIRE_PMA_QP1_DROPPED | WIRE_PMA_EXTENDED_ERRORS, 22}};
    for (size_t i = 0; i < G_N_ELEMENTS(generations); i++) {
        g_autoptr(Scene) scene = scene_new_tree(NULL);
        scene_node(scene, "spine2-1")->pma_capabilities = generations[i].capabilities;
        scene_sweep(scene);
        unsigned supported = 0;
        for (enum counter raised = 0; raised <= COUNTER_TRANSMIT_WAIT; raised++) {
            scene_counts(scene, "spine2-1", 3)[raised] += 7;
            scene_sweep(scene);
            const struct reading *reading = scene_reading(scene, "spine2-1", 3);
            bool has_it = reading->state[raised] != COUNTER_UNSUPPORTED;
            supported += has_it;
            for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
                g_assert_cmpuint(reading_delta(reading, counter), ==,
                                 counter == raised && has_it ? 7 : 0);
        }
        g_assert_cmpuint(supported, ==, generations[i].supported);
    }
}

static void test_extended_counters_withheld(const void *status)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "leaf3-3")->quirk = (struct sim_quirk){
        WIRE_CLASS_PMA, WIRE_PORT_COUNTERS_EXTENDED, .status = GPOINTER_TO_UINT(status)};
    scene_counts(scene, "leaf3-3", 2)[COUNTER_RECEIVE_ERRORS] = 7;
    g_test_expect_message(NULL, G_LOG_LEVEL_MESSAGE, "1 device, such as leaf3-3, *");
    scene_sweep_times(scene, 5);
    g_test_assert_expected_messages();
    g_assert_cmpuint(scene_reading(scene, "leaf3-3", 2)->state[COUNTER_RECEIVE_ERRORS], ==,
                     COUNTER_OK);
    g_assert_cmpuint(reading_total(scene_reading(scene, "leaf3-3", 2), COUNTER_RECEIVE_ERRORS), ==,
                     7);
    g_assert_cmpuint(scene->pmas, ==, snapshot_census(scene->seen).ports_wanted + SCENE_SA_QUERIES);
}

static void test_one_bad_sweep_keeps_the_wide_counters(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "gpu040")->quirk =
        (struct sim_quirk){WIRE_CLASS_PMA, WIRE_PORT_COUNTERS_EXTENDED};
    scene_sweep(scene);
    scene_node(scene, "gpu040")->quirk = (struct sim_quirk){0};
    scene_sweep_times(scene, 3);
    g_assert_true(scene_reading(scene, "gpu040", 1)->wide & COUNTER_BIT(COUNTER_TRANSMIT_DATA));
}

static void test_one_refusing_port_leaves_the_others_wide(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_node(scene, "leaf3-3")->quirk = (struct sim_quirk){
        WIRE_CLASS_PMA, WIRE_PORT_COUNTERS_EXTENDED, .port = 8, .status = WIRE_STATUS_UNSUPPORTED};
    scene_sweep_times(scene, 3);
    g_assert_true(scene_reading(scene, "leaf3-3", 2)->wide & COUNTER_BIT(COUNTER_TRANSMIT_DATA));
}

/* In simulated time; a pass gives up after 3 s without a reply. */
static void test_blocked_counters_are_waited_for_once(void)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(16, 16, SPEED_NDR), NULL);
    scene->sim->conditions.counters_blocked = true;
    scene_sweep(scene);
    g_assert_cmpfloat(scene->seconds, <, 5);
    g_assert_cmpuint(snapshot_census(scene->seen).ports_read, ==, 0);
    g_assert_cmpuint(snapshot_census(scene->seen).ports_wanted, >=,
                     2 * snapshot_census(scene->seen).links);
}

static void swap_lids(struct scene *scene, uint32_t a, uint32_t b)
{
    uint16_t lid = scene->sim->fabric->ports[a].lid;
    sim_set_lid(scene->sim, a, scene->sim->fabric->ports[b].lid);
    sim_set_lid(scene->sim, b, lid);
}

static void test_lids_move(const void *parts)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_counts(scene, "gpu010", 1)[COUNTER_SYMBOL_ERROR] = 60000;
    scene_sweep(scene);
    swap_lids(scene, scene_port(scene, "gpu010", 1), scene_port(scene, "gpu050", 1));
    scene_counts(scene, "gpu010", 1)[COUNTER_SYMBOL_ERROR] += 5;
    scene_sweep_parts(scene, GPOINTER_TO_UINT(parts));
    assert_delta(scene_reading(scene, "gpu010", 1), COUNTER_SYMBOL_ERROR, "5");
    assert_delta(scene_reading(scene, "gpu050", 1), COUNTER_SYMBOL_ERROR, "0");
    g_assert_cmpuint(scene_events(scene, "lid-changed"), ==, 2);
    g_assert_cmpuint(scene_events(scene, "counters-reset"), ==, 0);
}

/* As when a cable moves in mid-sweep: PortInfo gives the LID of a port that is out of sight. */
static void give_another_lid(void *lids, struct mad_packet *reply)
{
    enum { LID_OFFSET = WIRE_PAYLOAD_OFFSET + 16 };
    const uint16_t *own_and_other = lids;
    uint16_t own = GUINT16_TO_BE(own_and_other[0]), other = GUINT16_TO_BE(own_and_other[1]);
    struct wire_header header = wire_decode_header(reply->bytes);
    if (header.class == WIRE_CLASS_SMP && header.attribute == WIRE_PORT_INFO &&
        memcmp(reply->bytes + LID_OFFSET, &own, sizeof own) == 0)
        memcpy(reply->bytes + LID_OFFSET, &other, sizeof other);
    else if (header.class == WIRE_CLASS_SMP && header.attribute == WIRE_PORT_INFO &&
             memcmp(reply->bytes + LID_OFFSET, &other, sizeof other) == 0)
        memset(reply->bytes + LID_OFFSET, 0, sizeof other);
}

static void test_a_rise_at_a_new_lid_is_checked(void)
{
    struct meddler meddler;
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_counts(scene, "gpu050", 1)[COUNTER_SYMBOL_ERROR] = 500;
    scene_sweep(scene);
    uint16_t lids[] = {scene->sim->fabric->ports[scene_port(scene, "gpu010", 1)].lid,
                       scene->sim->fabric->ports[scene_port(scene, "gpu050", 1)].lid};
    meddler_attach(&meddler, scene->sim, give_another_lid, lids);
    scene_sweep(scene);
    g_assert_cmpuint(reading_total(scene_reading(scene, "gpu010", 1), COUNTER_SYMBOL_ERROR), ==, 0);
}

static void test_shared_lid_is_not_read(const void *sweeps_before)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_sweep_times(scene, GPOINTER_TO_UINT(sweeps_before));
    sim_set_lid(scene->sim, scene_port(scene, "gpu010", 1),
                scene->sim->fabric->ports[scene_port(scene, "gpu050", 1)].lid);
    for (int sweep = 0; sweep < 2; sweep++) {
        scene_sweep(scene);
        g_assert_false(reading_is_fresh(scene_reading(scene, "gpu010", 1)));
        g_assert_false(reading_is_fresh(scene_reading(scene, "gpu050", 1)));
    }
    /* Once it is known, the others are not read twice. */
    g_assert_cmpuint(scene->pmas, ==, snapshot_census(scene->seen).ports_read + SCENE_SA_QUERIES);
}

/* In simulated time. */
static void test_the_first_sweep_reads_them_beside_the_links(void)
{
    g_autoptr(Scene) together = scene_new_tree(NULL), in_turn = scene_new_tree(NULL);
    in_turn->sim->transport.has_one_queue = false;
    together->sim->conditions.round_trip_us = in_turn->sim->conditions.round_trip_us = 1000;
    scene_sweep(together);
    scene_sweep(in_turn);
    struct census census = snapshot_census(together->seen);
    g_assert_cmpuint(census.ports_read, ==, snapshot_census(in_turn->seen).ports_wanted);
    g_assert_cmpuint(together->pmas, ==, in_turn->pmas);
    g_assert_cmpfloat(together->seconds, <, in_turn->seconds);
    g_assert_cmpuint(together->sim->stats.peak_per_device, <=, 2);
}

static void test_each_cabled_port_is_asked_once(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    bool cabled[9];
    for (unsigned number = 1; number <= 8; number++) {
        cabled[number] = number == 6 || g_test_rand_bit();
        if (!cabled[number])
            sim_unplug(scene->sim, scene_port(scene, "leaf3-3", number));
        scene_counts(scene, "leaf3-3", number)[COUNTER_RECEIVE_ERRORS] = 100 + number;
    }
    scene_sweep_times(scene, 2);
    for (unsigned number = 1; number <= 8; number++)
        g_assert_cmpuint(
            reading_total(scene_reading(scene, "leaf3-3", number), COUNTER_RECEIVE_ERRORS), ==,
            cabled[number] ? 100 + number : 0);
    g_assert_cmpuint(scene->pmas, ==, snapshot_census(scene->seen).ports_wanted + SCENE_SA_QUERIES);
}

static void test_excluded_node_is_left_alone(void)
{
    g_autoptr(Scene) scene = scene_new_tree("exclude = {\"gpu01*\", \"0x0200fab000000010\"}");
    scene_add_store(scene);
    scene_sweep_times(scene, 3);
    g_assert_cmpuint(scene_node(scene, "gpu015")->received[MAD_GSI], ==, 0);
    g_assert_cmpuint(scene_node(scene, "core0-0")->received[MAD_GSI], ==, 0);
    g_assert_cmpuint(scene_node(scene, "gpu020")->received[MAD_GSI], >, 0);
    scene_restart(scene);
    scene_sweep(scene);
    g_assert_cmpuint(scene_node(scene, "gpu015")->received[MAD_GSI], ==, 0);
    g_assert_cmpuint(scene_findings(scene, NULL), ==, 0);
}

/* Totals equal all that ever happened, through clears, reboots, silences, new LIDs and restarts. */
static void test_totals_are_exact(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(4, 2, SPEED_HDR), NULL);
    uint32_t host = scene_port(scene, "gpu005", 1), other = scene_port(scene, "gpu007", 1);
    uint32_t leaf = scene->sim->fabric->ports[host].peer;
    scene_add_store(scene);
    scene_sweep(scene);
    uint64_t happened = 0;
    for (int round = 0; round < 300; round++) {
        /* A clear can only be seen if the count has not grown back. */
        uint64_t before = sim_counts(scene->sim, host)[COUNTER_RECEIVE_ERRORS],
                 errors = g_rand_int_range(random, 0, 9);
        bool can_clear = before > errors;
        switch (g_rand_int_range(random, 0, 8)) {
        case 0:
            sim_unplug(scene->sim, host);
            scene_sweep(scene);
            scene_restart(scene);
            scene_sweep(scene);
            sim_plug(scene->sim, host, leaf);
            /* fall through */
        case 1:
            if (can_clear)
                sim_clear_counters(scene->sim, host);
            break;
        case 2:
            scene_node(scene, "gpu005")->counters_silent = true;
            scene_sweep(scene);
            scene_node(scene, "gpu005")->counters_silent = false;
            scene_sweep(scene);
            break;
        case 3:
            swap_lids(scene, host, other);
            break;
        case 4:
            scene_restart(scene);
            break;
        }
        sim_counts(scene->sim, host)[COUNTER_RECEIVE_ERRORS] += errors;
        happened += errors;
        scene_sweep(scene);
        g_assert_cmpuint(reading_total(scene_reading(scene, "gpu005", 1), COUNTER_RECEIVE_ERRORS),
                         ==, happened);
        g_assert_cmpuint(reading_total(scene_reading(scene, "gpu007", 1), COUNTER_RECEIVE_ERRORS),
                         ==, 0);
    }
}

/* Copies share storage: a write to one must show in no other, nor in another counter. */
static void test_copies_are_independent(void)
{
    enum { COPIES = 4 };
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    struct reading readings[COPIES] = {0};
    struct count {
        uint64_t raw, total, delta;
    } counts[COPIES][COUNTER_COUNT] = {0};
    for (int step = 0; step < 2000; step++) {
        int to = g_rand_int_range(random, 0, COPIES), from = g_rand_int_range(random, 0, COPIES);
        enum counter written = g_rand_int_range(random, 0, COUNTER_COUNT);
        if (to != from && !g_rand_int_range(random, 0, 8)) {
            reading_clear(&readings[to]);
            readings[to] = reading_copy(&readings[from]);
            memcpy(counts[to], counts[from], sizeof counts[to]);
        }
        struct count count = {g_rand_int_range(random, 0, 3), g_rand_int_range(random, 0, 3),
                              g_rand_int_range(random, 0, 3)};
        counts[to][written] = count;
        reading_set_total(&readings[to], written, count.raw, count.total);
        reading_set_delta(&readings[to], written, count.delta);
        for (int copy = 0; copy < COPIES; copy++) {
            for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
                const struct reading *reading = &readings[copy];
                count =
                    (struct count){reading_raw(reading, counter), reading_total(reading, counter),
                                   reading_delta(reading, counter)};
                g_assert_cmpmem(&count, sizeof count, &counts[copy][counter], sizeof count);
            }
        }
    }
    for (int copy = 0; copy < COPIES; copy++)
        reading_clear(&readings[copy]);
}

static void test_old_errors_take_little_room(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_sweep(scene);
    scene_counts(scene, "gpu005", 1)[COUNTER_SYMBOL_ERROR] += 7;
    scene_counts(scene, "gpu005", 1)[COUNTER_QP1_DROPPED] += 3;
    scene_sweep_times(scene, 2);
    g_auto(Reading) before = reading_copy(scene_reading(scene, "gpu005", 1));
    scene_add_traffic(scene);
    scene_sweep(scene);
    g_assert_true(scene_reading(scene, "gpu005", 1)->quiet == before.quiet);
    g_assert_cmpuint(quiet_counts_place(before.quiet, COUNTER_COUNT, COUNT_PARTS - 1), ==, 2);
    g_assert_null(scene_reading(scene, "gpu007", 1)->quiet);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/counters/bytes-at-every-width", test_bytes_at_every_width);
    g_test_add_func("/counters/line-rate", test_line_rate);
    g_test_add_func("/counters/first-reading-is-history", test_first_reading_is_history);
    g_test_add_func("/counters/saturation", test_saturation);
    g_test_add_func("/counters/each-counter-on-each-generation",
                    test_each_counter_on_each_generation);
    g_test_add_data_func("/counters/extended-refused", GUINT_TO_POINTER(WIRE_STATUS_UNSUPPORTED),
                         test_extended_counters_withheld);
    g_test_add_data_func("/counters/extended-ignored", NULL, test_extended_counters_withheld);
    g_test_add_func("/counters/one-bad-sweep-keeps-the-wide-counters",
                    test_one_bad_sweep_keeps_the_wide_counters);
    g_test_add_func("/counters/one-refusing-port-leaves-the-others-wide",
                    test_one_refusing_port_leaves_the_others_wide);
    g_test_add_func("/counters/blocked-counters-are-waited-for-once",
                    test_blocked_counters_are_waited_for_once);
    g_test_add_data_func("/counters/lids-move", GUINT_TO_POINTER(SWEEP_LINKS | SWEEP_COUNTERS),
                         test_lids_move);
    g_test_add_data_func("/counters/lids-move-between-link-passes",
                         GUINT_TO_POINTER(SWEEP_COUNTERS), test_lids_move);
    g_test_add_func("/counters/a-rise-at-a-new-lid-is-checked",
                    test_a_rise_at_a_new_lid_is_checked);
    g_test_add_data_func("/counters/shared-lid-is-not-read", GUINT_TO_POINTER(1),
                         test_shared_lid_is_not_read);
    g_test_add_data_func("/counters/shared-lid-at-the-start", NULL, test_shared_lid_is_not_read);
    g_test_add_func("/counters/first-sweep-reads-them-beside-the-links",
                    test_the_first_sweep_reads_them_beside_the_links);
    g_test_add_func("/counters/each-cabled-port-is-asked-once",
                    test_each_cabled_port_is_asked_once);
    g_test_add_func("/counters/excluded-node-is-left-alone", test_excluded_node_is_left_alone);
    g_test_add_func("/counters/totals-are-exact", test_totals_are_exact);
    g_test_add_func("/counters/copies-are-independent", test_copies_are_independent);
    g_test_add_func("/counters/old-errors-take-little-room", test_old_errors_take_little_room);
    return g_test_run();
}
