#include "daemon/daemon.h"

#include "api/server.h"
#include "config/token.h"
#include "daemon/actions.h"
#include "daemon/alert_tracker.h"
#include "daemon/judge.h"
#include "daemon/log.h"
#include "daemon/recorder.h"
#include "daemon/state_path.h"
#include "daemon/watch.h"
#include "formats/load.h"
#include "formats/name_map.h"
#include "model/error.h"
#include "model/text.h"
#include "sim/demo.h"

#include <event2/event.h>
#include <event2/thread.h>
#include <signal.h>

/* A sweep is overdue after this many intervals, or times the length of the last, and this long. */
enum { OVERDUE_FACTOR = 3, OVERDUE_MARGIN_SECONDS = 30 };

enum { ON_REPORT, ON_OVERDUE, ON_HANGUP, ON_TERMINATE, ON_INTERRUPT, TRIGGER_COUNT };

struct daemon {
    const struct daemon_options *options;
    /* Held by each of the loop's callbacks, and by a server thread while it applies a change. */
    GMutex lock;
    char *token;
    struct config *config;
    struct state_path state;
    struct server *server;
    struct judge *judge;
    struct recorder *recorder;
    struct watch *watch;
    struct vitals vitals;
    char *blindness; /* as last logged */
    struct event_base *loop;
    struct event *triggers[TRIGGER_COUNT];
};

static void publish(struct daemon *daemon)
{
    struct view view = {config_ref(daemon->config), .database_path = daemon->state.database,
                        .vitals = daemon->vitals};
    judge_fill_view(daemon->judge, &view);
    server_publish(daemon->server, view_new(&view));
}

static void record(struct daemon *daemon, struct store_batch *batch)
{
    log_alert_events(batch->events);
    recorder_submit(daemon->recorder, batch, daemon->config->max_database_gib * (1 << 30));
}

static bool apply_change(void *pointer, const void *action, struct change *change, GError **error)
{
    struct daemon *daemon = pointer;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&daemon->lock);
    struct action_context context = {daemon->config, daemon->judge,
                                     store_batch_new(g_get_real_time())};
    if (!((const struct action *)action)->run(&context, change, error)) {
        store_batch_free(context.batch);
        return false;
    }
    record(daemon, context.batch);
    publish(daemon);
    return true;
}

static int64_t overdue_after_us(const struct daemon *daemon)
{
    int64_t usual_us =
        MAX(daemon->config->interval_us, (int64_t)(daemon->vitals.sweep_seconds * 1e6));
    return OVERDUE_FACTOR * usual_us + OVERDUE_MARGIN_SECONDS * G_TIME_SPAN_SECOND;
}

static void expect_report(struct daemon *daemon)
{
    evtimer_add(daemon->triggers[ON_OVERDUE],
                &(struct timeval){.tv_sec = overdue_after_us(daemon) / G_USEC_PER_SEC});
}

static void log_sight(struct daemon *daemon, const struct sweep_report *report)
{
    if (report->failure && g_strcmp0(report->failure, daemon->blindness) != 0) {
        g_warning("cannot see the fabric, and will keep trying: %s", report->failure);
    } else if (report->snapshot && (daemon->blindness || !daemon->vitals.sweeps)) {
        struct census census = snapshot_census(report->snapshot);
        g_message("watching %u switches, %u adapters and %u links%s", census.nodes[NODE_SWITCH],
                  census.nodes[NODE_ADAPTER], census.links,
                  report->snapshot->simulated ? ", all simulated" : "");
    }
    g_free(daemon->blindness);
    daemon->blindness = g_strdup(report->failure);
}

static void handle_report(struct daemon *daemon, const struct sweep_report *report)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&daemon->lock);
    const struct snapshot *snapshot = report->snapshot;
    g_autofree char *storage_failure = recorder_failure(daemon->recorder);
    log_sight(daemon, report);
    struct store_batch *batch =
        judge_sweep(daemon->judge,
                    &(struct judge_case){daemon->config, snapshot, report->failure, storage_failure,
                                         snapshot ? snapshot->taken_at_us : g_get_real_time(),
                                         report->started_at_us, report->round});
    record(daemon, batch);

    struct vitals *vitals = &daemon->vitals;
    vitals->sweeps += snapshot != NULL;
    vitals->failed_sweeps += !snapshot;
    vitals->sweep_stats = report->stats;
    vitals->storage_failing = storage_failure;
    vitals->sweeps_not_stored = recorder_sweeps_dropped(daemon->recorder);
    if (snapshot)
        vitals->sweep_seconds = (g_get_monotonic_time() - report->started_at_us) / 1e6;
    publish(daemon);
    expect_report(daemon);
}

static void on_report(evutil_socket_t unused, short what, void *daemon)
{
    for (struct sweep_report *report;
         (report = watch_take_report(((struct daemon *)daemon)->watch));) {
        handle_report(daemon, report);
        sweep_report_free(report);
    }
}

static void wake_loop(void *daemon)
{
    event_active(((struct daemon *)daemon)->triggers[ON_REPORT], 0, 0);
}

static void on_overdue(evutil_socket_t unused, short what, void *pointer)
{
    struct daemon *daemon = pointer;
    handle_report(daemon, &(struct sweep_report){.failure = "a sweep is taking far too long",
                                                 .started_at_us = g_get_monotonic_time(),
                                                 .stats = daemon->vitals.sweep_stats});
}

static struct config *load_again(const struct daemon *daemon, GError **error)
{
    g_autoptr(Config) fresh =
        config_load(daemon->options->config_path, daemon->options->overrides, error);
    const char *fixed = fresh ? config_needs_restart(daemon->config, fresh) : NULL;
    if (!fixed)
        return g_steal_pointer(&fresh);
    error_set(error, "%s: a change to %s needs a restart", fresh->path, fixed);
    return NULL;
}

static void on_hangup(evutil_socket_t number, short what, void *pointer)
{
    struct daemon *daemon = pointer;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&daemon->lock);
    g_autoptr(GError) error = NULL;
    struct config *fresh = load_again(daemon, &error);
    daemon->vitals.reload_failed = !fresh;
    if (fresh) {
        config_unref(daemon->config);
        daemon->config = fresh;
        watch_configure(daemon->watch, fresh);
        expect_report(daemon);
        g_message("reloaded the configuration");
    } else {
        g_warning("keeping the old configuration: %s", error->message);
    }
    publish(daemon);
}

static void on_stop(evutil_socket_t number, short what, void *daemon)
{
    event_base_loopbreak(((struct daemon *)daemon)->loop);
}

static bool make_loop(struct daemon *daemon, GError **error)
{
    if (evthread_use_pthreads() != 0 || !(daemon->loop = event_base_new()))
        return error_set(error, "cannot start the event loop");
    daemon->triggers[ON_REPORT] = event_new(daemon->loop, -1, 0, on_report, daemon);
    daemon->triggers[ON_OVERDUE] = evtimer_new(daemon->loop, on_overdue, daemon);
    daemon->triggers[ON_HANGUP] = evsignal_new(daemon->loop, SIGHUP, on_hangup, daemon);
    daemon->triggers[ON_TERMINATE] = evsignal_new(daemon->loop, SIGTERM, on_stop, daemon);
    daemon->triggers[ON_INTERRUPT] = evsignal_new(daemon->loop, SIGINT, on_stop, daemon);
    for (int trigger = ON_HANGUP; trigger < TRIGGER_COUNT; trigger++)
        evsignal_add(daemon->triggers[trigger], NULL);
    signal(SIGPIPE, SIG_IGN);
    return true;
}

static struct mad_transport *open_demo(const char *file, GError **error)
{
    g_autoptr(Snapshot) snapshot = file ? load_snapshot(file, error) : NULL;
    return file && !snapshot ? NULL : &sim_demo_new(snapshot, NULL)->transport;
}

static struct mad_transport *open_port(const struct config *config,
                                       const struct snapshot *remembered, GError **error)
{
    uint32_t port = remembered ? snapshot_find_port(remembered, remembered->local) : NO_INDEX;
    g_autoptr(MadTransport) transport =
        config_new_transport(config, port == NO_INDEX ? 0 : remembered->ports[port].guid);
    g_autoptr(GError) failure = NULL;
    if (transport->ops->prepare(transport, &failure)) {
        g_message("reading the fabric through %s", transport->name);
    } else if (!remembered && !error_is_passing(failure)) {
        /* Where there has been a fabric, losing it is an alert. Here it is a mistake. */
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return g_steal_pointer(&transport);
}

static bool start_watching(struct daemon *daemon, GError **error)
{
    const struct config *config = daemon->config;
    struct store *store = store_open(daemon->state.database, daemon->options->demo, error);
    struct recall_request request = {g_get_real_time(), g_get_monotonic_time(),
                                     config->thresholds.window_us, ALERT_TRACKER_MAX_RESOLVED};
    struct recollection past = {0};
    struct mad_transport *transport = NULL;
    if (store && store_recall(store, &request, &past, error))
        transport = daemon->options->demo ? open_demo(daemon->options->demo_file, error)
                                          : open_port(config, past.snapshot, error);
    if (!transport) {
        recollection_clear(&past);
        store_close(store);
        return false;
    }
    if (past.snapshot)
        name_map_apply(config->sweep.names, past.snapshot);
    daemon->recorder = recorder_start(store);
    daemon->watch = watch_start(transport, config, past.snapshot, wake_loop, daemon);
    daemon->judge = judge_new(&past, request.steady_us);
    return true;
}

static bool start(struct daemon *daemon, GError **error)
{
    const struct daemon_options *options = daemon->options;
    if (!make_loop(daemon, error) ||
        !(daemon->config = config_load(options->config_path, options->overrides, error)) ||
        !(daemon->server = server_new(daemon->config, error)) ||
        !state_path_prepare(&daemon->state, daemon->config->database, options->demo, error) ||
        !start_watching(daemon, error) ||
        !(daemon->token = token_read_or_make(daemon->state.token, error)))
        return false;
    publish(daemon);
    expect_report(daemon);
    struct site site = {NULL, daemon->state.token, daemon->token};
    if (!server_start(daemon->server, site,
                      (struct change_desk){action_routes, apply_change, daemon}, error))
        return false;
    g_message("listening on %s, storing in %s", server_url(daemon->server), daemon->state.database);
    return true;
}

static void stop(struct daemon *daemon)
{
    server_free(daemon->server);
    watch_stop(daemon->watch);
    recorder_stop(daemon->recorder);
    judge_free(daemon->judge);
    for (int trigger = 0; trigger < TRIGGER_COUNT; trigger++)
        g_clear_pointer(&daemon->triggers[trigger], event_free);
    g_clear_pointer(&daemon->loop, event_base_free);
    state_path_clear(&daemon->state);
    config_unref(daemon->config);
    g_free(daemon->blindness);
    g_free(daemon->token);
    g_mutex_clear(&daemon->lock);
}

bool daemon_run(const struct daemon_options *options, GError **error)
{
    struct daemon daemon = {options, .vitals.simulated = options->demo};
    g_mutex_init(&daemon.lock);
    bool started = start(&daemon, error);
    if (started) {
        event_base_dispatch(daemon.loop);
        g_message("stopping");
    }
    stop(&daemon);
    return started;
}
