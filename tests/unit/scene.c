#include "scene.h"

#include "config/fabrics.h"
#include "daemon/actions.h"
#include "model/lookup.h"
#include "sim/fat_tree.h"

#include <glib/gstdio.h>
#include <string.h>

static const int64_t START_WALL_US = INT64_C(1800000000) * G_USEC_PER_SEC;

static int64_t wall_us(const struct scene *scene)
{
    return scene->clock_us + scene->wall_offset_us;
}

static struct config *load_settings(const char *settings)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) error = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, settings ? settings : "", -1, NULL));
    g_autoptr(GPtrArray) configs = fabrics_load(path, NULL, &error);
    g_unlink(path);
    g_assert_no_error(error);
    return config_ref(configs->pdata[0]);
}

static void start(struct scene *scene)
{
    g_autoptr(Snapshot) remembered = NULL;
    g_autoptr(GError) error = NULL;
    scene->judge =
        judge_new(scene->store, scene->config, &(struct moment){wall_us(scene), scene->clock_us},
                  &remembered, &error);
    g_assert_no_error(error);
    scene->sweeper = sweeper_new(&scene->sim->transport, &scene->config->sweep, remembered);
    scene->rounds = rounds_new(scene->sweeper, &scene->sim->transport);
}

struct scene *scene_new(struct snapshot *fabric, const char *settings)
{
    struct scene *scene = g_new0(struct scene, 1);
    scene->clock_us = G_TIME_SPAN_HOUR;
    scene->wall_offset_us = START_WALL_US;
    scene->sim = sim_new(fabric, &scene->clock_us, g_test_initialized() ? g_test_rand_int() : 0);
    scene->sim->conditions = (struct sim_conditions){.round_trip_us = 100, .service_us = 100};
    scene->config = load_settings(settings);
    scene->events = events_new();
    snapshot_unref(fabric);
    start(scene);
    return scene;
}

struct scene *scene_new_tree(const char *settings)
{
    return scene_new(sim_fat_tree(8, 4, SPEED_NDR), settings);
}

char *scene_database_path(const struct scene *scene)
{
    return g_build_filename(scene->folder, "fabwatch.db", NULL);
}

void scene_restart(struct scene *scene)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = scene_database_path(scene);
    rounds_free(scene->rounds);
    sweeper_free(scene->sweeper);
    judge_free(scene->judge);
    store_close(scene->store);
    scene->store = store_open(path, true, &error);
    g_assert_no_error(error);
    start(scene);
}

void scene_add_store(struct scene *scene)
{
    scene->folder = g_dir_make_tmp(NULL, NULL);
    scene_restart(scene);
}

void scene_free(struct scene *scene)
{
    g_assert_cmpuint(scene->sim->stats.not_gets, ==, 0);
    rounds_free(scene->rounds);
    sweeper_free(scene->sweeper);
    judge_free(scene->judge);
    store_close(scene->store);
    if (scene->folder) {
        g_autofree char *path = scene_database_path(scene);
        g_unlink(path);
        g_rmdir(scene->folder);
    }
    mad_transport_free(&scene->sim->transport);
    view_unref(scene->view);
    config_unref(scene->config);
    g_array_unref(scene->events);
    g_free(scene->folder);
    g_free(scene);
}

void scene_keep(struct scene *scene, struct store_batch *batch)
{
    g_autoptr(GError) error = NULL;
    if (scene->store)
        store_write(scene->store, batch, &scene->config->history, &error);
    g_assert_no_error(error);
    size_t count;
    g_autofree void *events = g_array_steal(batch->events, &count);
    g_array_append_vals(scene->events, events, count);
    store_batch_free(batch);

    struct view view = {config_ref(scene->config)};
    judge_fill_view(scene->judge, &view);
    view_unref(scene->view);
    scene->view = view_new(&view);
    scene->seen = view.snapshot;
}

struct slice {
    const struct scene *scene;
    int64_t start_us;
};

static bool has_time(void *pointer)
{
    const struct slice *slice = pointer;
    return !slice->scene->table_slice_us ||
           slice->scene->clock_us - slice->start_us < slice->scene->table_slice_us;
}

static void read_tables(struct scene *scene, const struct snapshot *snapshot)
{
    struct slice slice = {scene, scene->clock_us};
    rounds_work(scene->rounds, snapshot, scene->config, (struct mad_watcher){has_time, &slice});
}

void scene_sweep_parts(struct scene *scene, unsigned parts)
{
    int64_t interval_us = scene->config->interval_us;
    int64_t start_us = scene->clock_us = (scene->clock_us / interval_us + 1) * interval_us;
    int64_t start_wall_us = wall_us(scene);
    struct sim_stats before = scene->sim->stats;
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) snapshot =
        sweeper_sweep(scene->sweeper, parts, start_wall_us, (struct mad_watcher){0}, &error);
    scene->seconds = (scene->clock_us - start_us) / 1e6;
    scene->smps = scene->sim->stats.sent[MAD_SMI] - before.sent[MAD_SMI];
    scene->pmas = scene->sim->stats.sent[MAD_GSI] - before.sent[MAD_GSI];
    struct round *round = rounds_take(scene->rounds, true);
    scene_keep(scene, judge_sweep(scene->judge,
                                  &(struct judge_case){.config = scene->config,
                                                       .snapshot = snapshot,
                                                       .blindness = error ? error->message : NULL,
                                                       .wall_us = start_wall_us,
                                                       .steady_us = start_us,
                                                       .round = round}));
    round_free(round);
    if (snapshot)
        sweeper_probe_silent(scene->sweeper, (struct mad_watcher){0});
    if (snapshot && scene->reads_tables)
        read_tables(scene, snapshot);
}

void scene_sweep(struct scene *scene)
{
    scene_sweep_parts(scene, SWEEP_LINKS | SWEEP_COUNTERS);
}

void scene_sweep_times(struct scene *scene, unsigned count)
{
    while (count--)
        scene_sweep(scene);
}

const char *scene_act(struct scene *scene, const char *method, const char *pattern,
                      const char *subject, const char *body)
{
    const struct change_route *route = action_routes;
    while (strcmp(route->method, method) != 0 || strcmp(route->pattern, pattern) != 0)
        route++;
    g_autofree char *text = g_strdelimit(g_strdup(body), "'", '"');
    json_auto_t *object = json_loads(text, 0, NULL);
    g_autoptr(GString) reply = g_string_new(NULL);
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(struct port_key));
    g_autoptr(GError) error = NULL;
    struct action_context context = {scene->config, scene->judge, store_batch_new(wall_us(scene)),
                                     links};
    ((const struct action *)route->action)
        ->run(&context, &(struct change){subject, object, {reply}}, &error);
    if (links->len)
        sweeper_forget_links(scene->sweeper, links);
    scene_keep(scene, context.batch);
    return error ? g_intern_string(error->message) : NULL;
}

void scene_add_traffic(struct scene *scene)
{
    for (uint32_t port = 0; port < scene->sim->fabric->port_count; port++) {
        sim_set_traffic(scene->sim, port, 0.5);
        sim_counts(scene->sim, port)[COUNTER_TRANSMIT_DATA] += UINT64_C(1) << 30;
    }
}

void scene_replug(struct scene *scene, const char *node, unsigned number)
{
    uint32_t port = scene_port(scene, node, number),
             far = scene->sim->fabric->ports[port].lost_peer;
    if (far != NO_INDEX)
        sim_plug(scene->sim, port, far);
}

void scene_swap_cables(struct scene *scene, uint32_t a, uint32_t b)
{
    struct sim *sim = scene->sim;
    uint32_t far_a = sim->fabric->ports[a].peer, far_b = sim->fabric->ports[b].peer;
    sim_unplug(sim, a);
    sim_unplug(sim, b);
    sim_plug(sim, a, far_b);
    sim_plug(sim, b, far_a);
}

void scene_power(struct scene *scene, const char *node, bool on)
{
    unsigned count = snapshot_node_of(scene->sim->fabric, scene_port(scene, node, 1))->port_count;
    for (unsigned number = 1; number <= count; number++) {
        if (on) {
            sim_clear_counters(scene->sim, scene_port(scene, node, number));
            scene_replug(scene, node, number);
        } else {
            sim_unplug(scene->sim, scene_port(scene, node, number));
        }
    }
}

void scene_set_lanes(struct scene *scene, const char *node, unsigned number, uint8_t lanes)
{
    sim_set_rate(scene->sim, scene_port(scene, node, number), (struct rate){lanes, SPEED_NDR});
}

uint32_t scene_port(const struct scene *scene, const char *node, unsigned number)
{
    g_autoptr(GError) error = NULL;
    uint32_t index = lookup_node(scene->sim->fabric, node, &error);
    g_assert_no_error(error);
    return node_port(&scene->sim->fabric->nodes[index], number);
}

struct sim_node *scene_node(const struct scene *scene, const char *node)
{
    return &scene->sim->nodes[scene->sim->fabric->ports[scene_port(scene, node, 1)].node];
}

uint64_t *scene_counts(const struct scene *scene, const char *node, unsigned number)
{
    return sim_counts(scene->sim, scene_port(scene, node, number));
}

uint32_t scene_seen_port(const struct scene *scene, const char *node, unsigned number)
{
    struct port_key key = snapshot_port_key(scene->sim->fabric, scene_port(scene, node, number));
    uint32_t port = snapshot_recall_port(scene->seen, key);
    g_assert_cmpuint(port, !=, NO_INDEX);
    return port;
}

const struct reading *scene_reading(const struct scene *scene, const char *node, unsigned number)
{
    return &scene->seen->readings[scene_seen_port(scene, node, number)];
}

static bool is_of(const struct finding *finding, const char *rule)
{
    return rule ? strcmp(finding->rule, rule) == 0 : finding->severity > SEVERITY_INFO;
}

unsigned scene_findings(const struct scene *scene, const char *rule)
{
    unsigned count = 0;
    for (unsigned i = 0; i < scene->view->findings->len; i++) {
        const struct finding *finding = scene->view->findings->pdata[i];
        count += is_of(finding, rule);
        if (is_of(finding, rule))
            g_test_message("finding %s: %s", finding->rule, finding->message);
    }
    return count;
}

unsigned scene_firing(const struct scene *scene, const char *rule)
{
    unsigned count = 0;
    for (unsigned i = 0; i < scene->view->alerts->len; i++) {
        const struct alert *alert = scene->view->alerts->pdata[i];
        if (!alert->resolved_at_us && is_of(alert->finding, rule) && ++count)
            g_test_message("firing %s: %s", alert->finding->rule, alert->finding->message);
    }
    return count;
}

unsigned scene_events(const struct scene *scene, const char *type)
{
    unsigned count = 0;
    for (unsigned i = 0; i < scene->events->len; i++)
        count += is_of(g_array_index(scene->events, struct fabric_event, i).body, type);
    return count;
}

const struct finding *scene_finding(const struct scene *scene, const char *rule)
{
    g_assert_cmpuint(scene_findings(scene, rule), ==, 1);
    void **finding = scene->view->findings->pdata;
    while (!is_of(*finding, rule))
        finding++;
    return *finding;
}

const struct alert *scene_alert(const struct scene *scene, const char *rule)
{
    const struct alert *found = NULL;
    for (unsigned i = 0; i < scene->view->alerts->len; i++) {
        const struct alert *alert = scene->view->alerts->pdata[i];
        if (is_of(alert->finding, rule)) {
            g_assert_null(found);
            found = alert;
        }
    }
    g_assert_nonnull(found);
    return found;
}

static bool is_reachable(const struct scene *scene, uint32_t port)
{
    const struct snapshot *truth = scene->sim->fabric;
    return sim_find_lid(scene->sim, truth->ports[snapshot_addressed_port(truth, port)].lid) !=
           NO_INDEX;
}

void scene_assert_topology(const struct scene *scene)
{
    const struct snapshot *truth = scene->sim->fabric, *seen = scene->seen;
    unsigned links = 0;
    for (uint32_t port = 0; port < truth->port_count; port++) {
        if (!snapshot_starts_link(truth, port) || !is_reachable(scene, port))
            continue;
        uint32_t near = snapshot_find_port(seen, snapshot_port_key(truth, port));
        uint32_t far = snapshot_find_port(seen, snapshot_port_key(truth, truth->ports[port].peer));
        g_assert_true(near != NO_INDEX && far != NO_INDEX);
        g_assert_cmpuint(seen->ports[near].peer, ==, far);
        g_assert_cmpuint(snapshot_link_rate(seen, near).lanes, ==, truth->ports[port].rate.lanes);
        g_assert_cmpuint(snapshot_link_rate(seen, near).speed, ==, truth->ports[port].rate.speed);
        g_assert_cmpuint(seen->ports[near].state, ==, seen->ports[far].state);
        links++;
    }
    g_assert_cmpuint(snapshot_census(seen).links, ==, links);
}
