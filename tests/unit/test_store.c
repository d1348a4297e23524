/* What is read from the database equals what was written. */
#include "scene.h"

#include "checks/usage/job.h"
#include "model/hostlist.h"
#include "sim/fat_tree.h"
#include "store/history.h"
#include "store/series.h"
#include "store/topology.h"
#include "store/usages.h"

#include <math.h>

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
    g_array_set_clear_func(written, (GDestroyNotify)reading_clear);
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
            seen == NO_INDEX ? (struct reading){0} : reading_copy(&scene->seen->readings[seen]);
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

/* Over all that is stored. The caller frees it. */
static struct usage *read_usages(const struct scene *scene)
{
    struct database *database = store_database(scene->store);
    g_auto(HistoryPlan) plan = {0};
    database_begin(database);
    history_plan(&plan, database, (struct time_range){0, scene->seen->taken_at_us}, RESOLUTION_DAY);
    struct usage *usages = usages_read(database, &plan, scene->seen, NULL);
    g_assert_true(database_finish(database, NULL));
    return usages;
}

static void test_an_outage_makes_a_gap_and_no_spike(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    uint32_t port = scene_port(scene, "leaf0-0", 5);
    scene_add_store(scene);
    sim_set_traffic(scene->sim, port, 0.25);
    scene_sweep(scene);
    uint64_t first = reading_total(scene_reading(scene, "leaf0-0", 5), COUNTER_TRANSMIT_DATA);
    scene_sweep_times(scene, 3);
    scene->clock_us += 2 * G_TIME_SPAN_HOUR;
    scene_restart(scene);
    scene_sweep_times(scene, 40);

    g_autoptr(GArray) read = read_history(scene, port, COUNTER_TRANSMIT_DATA);
    uint64_t sum = 0;
    for (unsigned i = 0; i < read->len; i++) {
        g_assert_cmpint(g_array_index(read, struct history_point, i).follows_gap, ==, i == 4);
        sum += g_array_index(read, struct history_point, i).increase;
    }
    g_assert_cmpuint(first + sum, ==,
                     reading_total(scene_reading(scene, "leaf0-0", 5), COUNTER_TRANSMIT_DATA));
    g_autofree struct usage *usages = read_usages(scene);
    const struct usage *usage = &usages[scene_seen_port(scene, "leaf0-0", 5)];
    g_assert_cmpfloat_with_epsilon(usage->transmit_share, 0.25, 0.001);
    g_assert_cmpfloat_with_epsilon(usage->peak_share, 0.25, 0.001);
}

static void test_usage_knows_what_it_does_not(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_add_store(scene);
    scene_node(scene, "gpu010")->counters_silent = true;
    scene_node(scene, "gpu020")->pma_capabilities &= ~WIRE_PMA_EXTENDED_ERRORS;
    scene_counts(scene, "gpu020", 1)[COUNTER_SYMBOL_ERROR] = 70000;
    scene_sweep_times(scene, 40);
    g_autofree struct usage *usages = read_usages(scene);
    const struct usage *silent = &usages[scene_seen_port(scene, "gpu010", 1)];
    const struct usage *stuck = &usages[scene_seen_port(scene, "gpu020", 1)];
    const struct usage *sound = &usages[scene_seen_port(scene, "gpu030", 1)];
    g_assert_true(silent->incomplete && isnan(silent->errors) && isnan(usage_share(silent)));
    g_assert_true(stuck->incomplete && isnan(stuck->errors) && usage_share(stuck) == 0);
    g_assert_true(!sound->incomplete && sound->errors == 0);
}

static void assert_ranks(const struct scene *scene, const struct job *job, unsigned rank,
                         const char *node, unsigned number, const char *reason)
{
    const struct job_link *link = &g_array_index(job->links, struct job_link, rank);
    g_autofree char *text = job_explain(link);
    g_assert_cmpuint(link->port, ==, scene_seen_port(scene, node, number));
    assert_contains(text, reason);
}

static void test_a_job_s_troubles_are_ranked(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    struct sim *sim = scene->sim;
    uint32_t flapping = scene_port(scene, "gpu002", 1), peer = sim->fabric->ports[flapping].peer;
    scene_add_store(scene);
    sim_set_traffic(sim, scene_port(scene, "leaf0-0", 6), 1);  /* two flows share an uplink */
    sim_set_traffic(sim, scene_port(scene, "gpu001", 1), 0.7); /* one of them */
    sim_set_symbol_error_rate(sim, scene_port(scene, "leaf3-3", 5), 1e6); /* not the job's */
    scene_set_lanes(scene, "gpu005", 1, 1);
    scene_sweep_times(scene, 10);
    sim_unplug(sim, flapping);
    scene_sweep(scene);
    sim_plug(sim, flapping, peer);
    scene_sweep_times(scene, 20);

    g_autoptr(GPtrArray) hosts = hostlist_expand("gpu[001-008]", NULL);
    g_autoptr(Job) job = job_new(scene->seen, hosts);
    g_autofree struct usage *usages = read_usages(scene);
    job_rank(job, usages, 300);
    assert_ranks(scene, job, 0, "gpu005", 1, "ran 75% below its rate");
    assert_ranks(scene, job, 1, "gpu002", 1, "went down 1 time; down for 10 s");
    assert_ranks(scene, job, 2, "leaf0-0", 6, "100% full");
    g_assert_cmpfloat(g_array_index(job->links, struct job_link, 3).score, <, JOB_SUSPECT_SCORE);
}

static void test_the_journal_is_kept_for_its_time(void)
{
    g_autoptr(Scene) scene =
        scene_new_tree("keep_sweeps = 1h\nkeep_five_minutes = 1h\nkeep_hours = 1h\n"
                       "keep_events = 2d\ninterval = 1h\nforget_after = 30d");
    uint32_t port = scene_port(scene, "leaf0-0", 5), peer = scene->sim->fabric->ports[port].peer;
    scene_add_store(scene);
    scene_sweep(scene);
    sim_unplug(scene->sim, port);
    scene_counts(scene, "gpu001", 1)[COUNTER_SYMBOL_ERROR] += 100;
    scene_sweep_times(scene, 2);
    int64_t down_at_us = scene->seen->taken_at_us;
    sim_plug(scene->sim, port, peer);
    sim_unplug(scene->sim, scene_port(scene, "gpu060", 1));
    scene_sweep_times(scene, 20);
    static const char *const old[] = {"SELECT count(*) FROM error_increase",
                                      "SELECT count(*) FROM event WHERE type = 'link-up'",
                                      "SELECT count(*) FROM alert WHERE resolved_at IS NOT NULL",
                                      "SELECT count(*) FROM port WHERE until IS NOT NULL",
                                      "SELECT count(*) FROM node WHERE until IS NOT NULL"};
    for (size_t i = 0; i < G_N_ELEMENTS(old); i++)
        g_assert_cmpint(ask(scene, old[i]), >, 0);
    g_autoptr(Snapshot) then = topology_read_at(store_database(scene->store), down_at_us);
    g_assert_cmpuint(snapshot_census(then).links, ==, 191);

    scene_sweep_times(scene, 40);
    for (size_t i = 0; i < G_N_ELEMENTS(old); i++)
        g_assert_cmpint(ask(scene, old[i]), ==, 0);
    g_assert_null(topology_read_at(store_database(scene->store), down_at_us));
    g_assert_cmpint(ask(scene, "SELECT count(*) FROM alert WHERE resolved_at IS NULL"), >, 0);
    g_assert_cmpint(ask(scene, "SELECT count(*) FROM port"), ==, scene->seen->known_port_count);
}

static const int64_t YEAR_US = 365 * G_TIME_SPAN_DAY;

/* A cable has been out since the second of its 12 sweeps. */
static struct scene *scene_with_a_past(const char *settings)
{
    struct scene *scene = scene_new(sim_fat_tree(4, 4, SPEED_NDR), settings);
    scene_add_store(scene);
    scene_add_traffic(scene);
    scene_sweep(scene);
    sim_unplug(scene->sim, scene_port(scene, "leaf1-1", 3));
    scene_sweep_times(scene, 11);
    return scene;
}

static int64_t horizon(const struct scene *scene, enum resolution resolution)
{
    return layout_horizon(store_database(scene->store), resolution);
}

static void assert_the_past_is_kept(const struct scene *scene)
{
    g_assert_cmpint(horizon(scene, RESOLUTION_FIVE_MINUTES), ==, 0);
    g_assert_cmpint(ask(scene, "SELECT count(*) FROM event WHERE type = 'link-down'"), ==, 1);
    g_assert_cmpuint(scene_firing(scene, "link-down"), ==, 1);
}

static void test_a_clock_far_ahead_ages_nothing_out(const void *is_set_while_stopped)
{
    g_autoptr(Scene) scene = scene_with_a_past("interval = 30m");
    scene->wall_offset_us += 2 * YEAR_US;
    if (is_set_while_stopped)
        scene_restart(scene);
    scene_sweep_times(scene, 20);
    scene_restart(scene);
    scene_sweep_times(scene, 20);
    g_assert_cmpint(horizon(scene, RESOLUTION_SWEEP), ==, 0);
    assert_the_past_is_kept(scene);

    /* Now only the days' roll-ups show where the jump was. */
    int64_t jumped_us = scene->seen->taken_at_us - G_TIME_SPAN_DAY;
    scene_sweep_times(scene, 100);
    g_assert_cmpint(horizon(scene, RESOLUTION_SWEEP), >, jumped_us);
    scene_restart(scene);
    scene_sweep_times(scene, 5);
    assert_the_past_is_kept(scene);

    scene->wall_offset_us -= 2 * YEAR_US;
    scene_sweep_times(scene, 5);
    assert_the_past_is_kept(scene);
}

static void test_ageing_resumes_after_a_month_off(void)
{
    g_autoptr(Scene) scene = scene_with_a_past("interval = 1h\nkeep_five_minutes = 3d\n"
                                               "keep_hours = 3d\nkeep_events = 3d\n"
                                               "forget_after = 3d");
    int64_t stopped_us = scene->seen->taken_at_us;
    scene->clock_us += 30 * G_TIME_SPAN_DAY;
    for (int day = 0; day < 4; day++) {
        scene_restart(scene);
        scene_sweep_times(scene, 24);
        if (!day)
            assert_the_past_is_kept(scene);
    }
    for (enum resolution resolution = 0; resolution < RESOLUTION_COUNT; resolution++)
        g_assert_cmpint(horizon(scene, resolution), >=, stopped_us);
    g_assert_cmpint(ask(scene, "SELECT count(*) FROM event WHERE type = 'link-down'"), ==, 0);
    g_assert_cmpuint(scene_firing(scene, "link-down"), ==, 0);
}

static void test_the_cap_holds_after_the_clock_is_set_back(void)
{
    g_autoptr(Scene) scene =
        scene_with_a_past("interval = 6h\nforget_after = 400d\nmax_database_gib = 0.002");
    scene->wall_offset_us -= YEAR_US;
    for (int sweep = 0; sweep < 1000; sweep++) {
        for (uint32_t port = 0; port < scene->sim->fabric->port_count; port++)
            sim_set_traffic(scene->sim, port, g_test_rand_double());
        scene_sweep(scene);
    }
    g_assert_cmpint(ask(scene, "PRAGMA page_count") * ask(scene, "PRAGMA page_size"), <,
                    0.002 * (1 << 30));
    assert_the_past_is_kept(scene);
}

static void test_the_journal_follows_a_clock_put_right(void)
{
    g_autoptr(Scene) scene = scene_with_a_past(NULL);
    scene_counts(scene, "gpu002", 1)[COUNTER_SYMBOL_ERROR] += 2;
    scene_sweep(scene);
    int64_t pulled_at_us = scene->seen->taken_at_us + scene->config->interval_us;
    scene->wall_offset_us += 8 * G_TIME_SPAN_HOUR;
    scene_counts(scene, "gpu002", 1)[COUNTER_SYMBOL_ERROR] += 3;
    sim_unplug(scene->sim, scene_port(scene, "leaf2-1", 3));
    scene_sweep_times(scene, 50);
    scene->wall_offset_us -= 8 * G_TIME_SPAN_HOUR;
    scene_sweep(scene);

    g_assert_cmpint(ask(scene, "SELECT max(at) FROM sweep"), ==, scene->seen->taken_at_us);
    g_assert_cmpint(ask(scene, "SELECT sum(follows_gap) FROM sweep"), ==, 0);
    g_assert_cmpint(ask(scene, "SELECT max(at) FROM event WHERE type = 'link-down'"), ==,
                    pulled_at_us);
    g_assert_cmpint(ask(scene, "SELECT max(minute_at) FROM error_increase"), <=, pulled_at_us);
    g_assert_cmpint(
        ask(scene, "SELECT sum(amount) FROM error_increase WHERE counter = 'symbol_error'"), ==, 5);
    struct database *database = store_database(scene->store);
    g_autoptr(Snapshot) before = topology_read_at(database, pulled_at_us - 1);
    g_autoptr(Snapshot) after = topology_read_at(database, pulled_at_us);
    g_assert_cmpuint(snapshot_census(before).links, ==, snapshot_census(after).links + 1);
}

/* It lands in a time when the daemon was off: after a reboot, or further back than that lasted. */
static void test_a_wrong_clock_moves_nothing(const void *at_a_restart)
{
    g_autoptr(Scene) scene = scene_with_a_past("interval = 1m");
    scene->clock_us += at_a_restart ? G_TIME_SPAN_DAY : G_TIME_SPAN_HOUR;
    scene_restart(scene);
    scene_sweep_times(scene, 30);
    int64_t last_us = scene->seen->taken_at_us;
    scene->wall_offset_us -= 80 * G_TIME_SPAN_MINUTE;
    if (at_a_restart)
        scene_restart(scene);
    scene_sweep_times(scene, 40);
    g_assert_cmpint(store_swept_at_us(store_database(scene->store)), ==,
                    last_us + 40 * G_TIME_SPAN_MILLISECOND);
}

static void test_the_longest_gaps_are_remembered(void)
{
    struct timeline watched = {0};
    timeline_move(&watched, YEAR_US, G_TIME_SPAN_HOUR);
    timeline_move(&watched, 2 * YEAR_US, G_TIME_SPAN_HOUR);
    for (int day = 0; day < 3 * TIMELINE_MAX_GAPS; day++)
        timeline_move(&watched, watched.end_us + G_TIME_SPAN_DAY, G_TIME_SPAN_HOUR);
    g_assert_cmpint(timeline_ago(&watched, G_TIME_SPAN_HOUR), ==, watched.end_us - G_TIME_SPAN_DAY);
    g_assert_cmpint(timeline_ago(&watched, 3 * TIMELINE_MAX_GAPS * G_TIME_SPAN_DAY), <, YEAR_US);
    timeline_move(&watched, YEAR_US * 3 / 2, G_TIME_SPAN_HOUR);
    g_assert_cmpint(timeline_ago(&watched, G_TIME_SPAN_HOUR), ==, YEAR_US);
}

static int is_out_of_time(void *checks_left)
{
    return --*(int *)checks_left < 0;
}

static void test_a_query_can_be_stopped(void)
{
    g_autoptr(Scene) scene = scene_new_tree(NULL);
    scene_add_store(scene);
    scene_sweep(scene);
    g_autofree char *path = scene_database_path(scene);
    g_autoptr(Database) reader = database_open_reader(path, NULL);
    for (int checks = 0; checks <= 1000; checks += 1000) {
        database_watch(reader, is_out_of_time, &(int){checks});
        database_begin(reader);
        snapshot_unref(topology_read(reader));
        database_watch(reader, NULL, NULL);
        g_assert_cmpint(database_finish(reader, NULL), ==, checks > 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/store/history-equals-the-sweeps", test_history_equals_the_sweeps);
    g_test_add_func("/store/topology-is-stored-as-changes", test_topology_is_stored_as_changes);
    g_test_add_func("/store/size-is-capped", test_size_is_capped);
    g_test_add_func("/store/an-outage-makes-a-gap-and-no-spike",
                    test_an_outage_makes_a_gap_and_no_spike);
    g_test_add_func("/store/usage-knows-what-it-does-not", test_usage_knows_what_it_does_not);
    g_test_add_func("/store/a-jobs-troubles-are-ranked", test_a_job_s_troubles_are_ranked);
    g_test_add_func("/store/the-journal-is-kept-for-its-time",
                    test_the_journal_is_kept_for_its_time);
    g_test_add_data_func("/store/clock-far-ahead", NULL, test_a_clock_far_ahead_ages_nothing_out);
    g_test_add_data_func("/store/clock-far-ahead-at-start", "",
                         test_a_clock_far_ahead_ages_nothing_out);
    g_test_add_func("/store/ageing-resumes-after-a-month-off",
                    test_ageing_resumes_after_a_month_off);
    g_test_add_func("/store/the-cap-holds-after-the-clock-is-set-back",
                    test_the_cap_holds_after_the_clock_is_set_back);
    g_test_add_func("/store/the-journal-follows-a-clock-put-right",
                    test_the_journal_follows_a_clock_put_right);
    g_test_add_data_func("/store/a-wrong-clock-moves-nothing", NULL,
                         test_a_wrong_clock_moves_nothing);
    g_test_add_data_func("/store/a-wrong-clock-at-start-moves-nothing", "",
                         test_a_wrong_clock_moves_nothing);
    g_test_add_func("/store/the-longest-gaps-are-remembered", test_the_longest_gaps_are_remembered);
    g_test_add_func("/store/a-query-can-be-stopped", test_a_query_can_be_stopped);
    return g_test_run();
}
