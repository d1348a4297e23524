#include "daemon/monitor.h"

#include "daemon/actions.h"
#include "daemon/alerts/desk.h"
#include "daemon/delivery/courier.h"
#include "daemon/log.h"
#include "daemon/recorder.h"
#include "daemon/watch.h"
#include "formats/load.h"
#include "model/error.h"
#include "sim/demo.h"

/* A sweep is overdue after this many intervals, or times the length of the last, and this long. */
enum { OVERDUE_FACTOR = 3, OVERDUE_MARGIN_SECONDS = 30 };

struct monitor {
    struct server *server;
    char *database_path;
    char *name;
    struct event *on_report, *on_overdue;
    struct recorder *recorder;
    struct watch *watch;
    int64_t reported_at_us; /* monotonic */

    /* Guards the rest, which a server thread touches while it applies a change. */
    GMutex lock;
    struct config *config;
    struct judge *judge;
    struct courier *courier;
    struct vitals vitals;
    char *blindness;      /* as last logged */
    struct census census; /* of the last sweep that worked */
};

static void publish(struct monitor *monitor)
{
    struct view view = {config_ref(monitor->config), .database_path = monitor->database_path,
                        .vitals = monitor->vitals};
    judge_fill_view(monitor->judge, &view);
    server_publish(monitor->server, view_new(&view));
}

static void record(struct monitor *monitor, struct store_batch *batch)
{
    log_alert_events(monitor->name, batch->events);
    recorder_submit(monitor->recorder, batch, &monitor->config->history);
}

bool monitor_apply(struct monitor *monitor, const void *action, struct change *change,
                   GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&monitor->lock);
    g_autoptr(GArray) links_to_forget = g_array_new(FALSE, FALSE, sizeof(struct port_key));
    struct action_context context = {monitor->config, monitor->judge,
                                     store_batch_new(g_get_real_time()), links_to_forget};
    if (!((const struct action *)action)->run(&context, change, error)) {
        store_batch_free(context.batch);
        return false;
    }
    watch_forget_links(monitor->watch, links_to_forget);
    record(monitor, context.batch);
    courier_wake(monitor->courier);
    publish(monitor);
    return true;
}

static void expect_report(struct monitor *monitor)
{
    double usual_seconds = MAX(monitor->config->interval_us / 1e6, monitor->vitals.sweep_seconds);
    evtimer_add(monitor->on_overdue, &(struct timeval){.tv_sec = OVERDUE_FACTOR * usual_seconds +
                                                                 OVERDUE_MARGIN_SECONDS});
}

static void describe_sight(const struct monitor *monitor, GString *out)
{
    const struct census *census = &monitor->census;
    g_string_append_printf(out, "%s: ", monitor->name);
    if (monitor->blindness)
        g_string_append_printf(out, "cannot see the fabric, and will keep trying: %s",
                               monitor->blindness);
    else if (!monitor->vitals.sweeps)
        g_string_append(out, "waiting for the first sweep");
    else
        g_string_append_printf(out, "watching %u switches, %u adapters and %u links%s",
                               census->nodes[NODE_SWITCH], census->nodes[NODE_ADAPTER],
                               census->links, monitor->vitals.simulated ? ", all simulated" : "");
}

static void note_sight(struct monitor *monitor, const struct sweep_report *report)
{
    if (report->snapshot)
        monitor->census = snapshot_census(report->snapshot);
    bool is_first = report->snapshot && monitor->vitals.sweeps == 1;
    if (!is_first && g_strcmp0(report->failure, monitor->blindness) == 0)
        return;
    g_free(monitor->blindness);
    monitor->blindness = g_strdup(report->failure);
    g_autoptr(GString) line = g_string_new(NULL);
    describe_sight(monitor, line);
    g_log(NULL, report->failure ? G_LOG_LEVEL_WARNING : G_LOG_LEVEL_MESSAGE, "%s", line->str);
}

void monitor_describe(struct monitor *monitor, GString *out)
{
    g_mutex_lock(&monitor->lock);
    describe_sight(monitor, out);
    if (monitor->vitals.storage_failing)
        g_string_append(out, "; cannot write its database");
    if (monitor->vitals.reload_failed)
        g_string_append(out, "; the last reload was refused");
    g_mutex_unlock(&monitor->lock);
}

bool monitor_is_stuck(const struct monitor *monitor, int64_t grace_us)
{
    return g_get_monotonic_time() - monitor->reported_at_us >
           monitor->config->interval_us + grace_us;
}

static void handle_report(struct monitor *monitor, const struct sweep_report *report)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&monitor->lock);
    const struct snapshot *snapshot = report->snapshot;
    g_autofree char *storage_failure = recorder_failure(monitor->recorder);
    monitor->vitals.sweeps += snapshot != NULL;
    note_sight(monitor, report);
    record(monitor, judge_sweep(monitor->judge,
                                &(struct judge_case){
                                    monitor->config, snapshot, report->failure, storage_failure,
                                    snapshot ? snapshot->taken_at_us : g_get_real_time(),
                                    report->started_at_us, report->round}));
    courier_wake(monitor->courier);

    struct vitals *vitals = &monitor->vitals;
    vitals->seeing = snapshot;
    vitals->failed_sweeps += !snapshot;
    vitals->sweep_stats = report->stats;
    vitals->storage_failing = storage_failure;
    vitals->sweeps_not_stored = recorder_sweeps_dropped(monitor->recorder);
    vitals->stored_to_us = recorder_swept_at_us(monitor->recorder);
    if (snapshot)
        vitals->sweep_seconds = (g_get_monotonic_time() - report->started_at_us) / 1e6;
    publish(monitor);
    expect_report(monitor);
}

static void on_report(evutil_socket_t unused, short what, void *pointer)
{
    struct monitor *monitor = pointer;
    struct sweep_report *report = watch_take_report(monitor->watch);
    if (report) {
        monitor->reported_at_us = g_get_monotonic_time();
        handle_report(monitor, report);
        sweep_report_free(report);
    }
}

/* By a timer, so that signals and deliveries get their turn even if a report is always ready. */
static void wake_loop(void *monitor)
{
    evtimer_add(((struct monitor *)monitor)->on_report, &(struct timeval){0});
}

static void on_overdue(evutil_socket_t unused, short what, void *pointer)
{
    struct monitor *monitor = pointer;
    handle_report(monitor, &(struct sweep_report){.failure = "a sweep is taking far too long",
                                                  .started_at_us = g_get_monotonic_time(),
                                                  .stats = monitor->vitals.sweep_stats});
}

static bool is_well(void *monitor)
{
    return ((struct monitor *)monitor)->vitals.seeing;
}

static void on_delivery(void *monitor, struct store_batch *batch)
{
    if (batch)
        record(monitor, batch);
    publish(monitor);
}

const struct config *monitor_config(const struct monitor *monitor)
{
    return monitor->config;
}

static void adopt(struct monitor *monitor, const struct config *config)
{
    config_unref(monitor->config);
    monitor->config = config_ref(config);
    judge_desk(monitor->judge)->origin = (struct alert_origin){
        monitor->name, config->external_url ? config->external_url : server_url(monitor->server),
        monitor->vitals.simulated};
    courier_configure(monitor->courier, config);
    expect_report(monitor);
}

void monitor_configure(struct monitor *monitor, const struct config *config)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&monitor->lock);
    monitor->vitals.reload_failed = !config;
    if (config) {
        adopt(monitor, config);
        watch_configure(monitor->watch, config);
    }
    publish(monitor);
}

static struct mad_transport *open_demo(const char *file, GError **error)
{
    g_autoptr(Snapshot) snapshot = file ? load_snapshot(file, error) : NULL;
    return file && !snapshot ? NULL : &sim_demo_new(snapshot, NULL)->transport;
}

static struct mad_transport *open_port(const struct config *config,
                                       const struct snapshot *remembered, GError **error)
{
    g_autoptr(MadTransport) transport = config_new_transport(config, remembered);
    if (remembered && remembered->kind != transport->kind) {
        error_set(error, "the database of '%s' holds an %s fabric, and this is %s; give it another",
                  config->name, fabric_kind_titles[remembered->kind],
                  fabric_kind_titles[transport->kind]);
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    if (transport->ops->prepare(transport, &failure)) {
        g_message("%s: reading the fabric through %s", config->name, transport->name);
    } else if (!remembered && !error_is_passing(failure)) {
        /* Where there has been a fabric, losing it is an alert. Here it is a mistake. */
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return g_steal_pointer(&transport);
}

static struct monitor *assemble(const struct config *config, const struct monitor_setup *setup,
                                struct store *store, struct judge *judge)
{
    struct monitor *monitor = g_new(struct monitor, 1);
    *monitor = (struct monitor){setup->server,
                                g_strdup(setup->database_path),
                                g_strdup(config->name),
                                event_new(setup->loop, -1, 0, on_report, monitor),
                                evtimer_new(setup->loop, on_overdue, monitor),
                                recorder_start(store),
                                .reported_at_us = g_get_monotonic_time(),
                                .judge = judge,
                                .vitals.simulated = setup->demo};
    g_mutex_init(&monitor->lock);
    struct desk *desk = judge_desk(judge);
    monitor->courier = courier_new(
        setup->loop, &(struct courier_client){&monitor->lock, desk->notifier, &desk->origin,
                                              is_well, on_delivery, monitor});
    adopt(monitor, config);
    publish(monitor);
    return monitor;
}

struct monitor *monitor_start(const struct config *config, const struct monitor_setup *setup,
                              GError **error)
{
    struct store *store = store_open(setup->database_path, setup->demo, error);
    g_autoptr(Snapshot) remembered = NULL;
    struct judge *judge =
        store
            ? judge_new(store, config, &(struct moment){g_get_real_time(), g_get_monotonic_time()},
                        &remembered, error)
            : NULL;
    struct mad_transport *transport = NULL;
    if (judge)
        transport =
            setup->demo ? open_demo(setup->demo_file, error) : open_port(config, remembered, error);
    if (!transport) {
        judge_free(judge);
        store_close(store);
        return NULL;
    }
    struct monitor *monitor = assemble(config, setup, store, judge);
    monitor->watch = watch_start(transport, config, remembered, wake_loop, monitor);
    return monitor;
}

void monitor_stop(struct monitor *monitor)
{
    watch_stop(monitor->watch);
    courier_free(monitor->courier);
    recorder_stop(monitor->recorder);
    judge_free(monitor->judge);
    event_free(monitor->on_report);
    event_free(monitor->on_overdue);
    config_unref(monitor->config);
    g_mutex_clear(&monitor->lock);
    g_free(monitor->blindness);
    g_free(monitor->database_path);
    g_free(monitor->name);
    g_free(monitor);
}
