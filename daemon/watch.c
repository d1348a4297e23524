#include "daemon/watch.h"

#include <stdatomic.h>

/* While blind, look again this soon, whatever the interval. */
static const int64_t MAX_RETRY_US = 5 * G_TIME_SPAN_SECOND;
static const int64_t MIN_TABLE_SLICE_US = 20 * G_TIME_SPAN_MILLISECOND;
static const double MIN_TABLE_SHARE = 0.25; /* of the sweep's time */

struct watch {
    struct mad_transport *transport;
    struct sweeper *sweeper;
    struct rounds *rounds;
    struct config *config; /* the thread's own */
    void (*notify)(void *data);
    void *data;
    GThread *thread;
    int64_t probe_until_us;

    GMutex lock;
    GCond woken;
    atomic_bool stopping;
    struct sweep_report *report; /* until it is taken */
    struct config *next_config;
    GArray *links_to_forget;
};

void sweep_report_free(struct sweep_report *report)
{
    snapshot_unref(report->snapshot);
    round_free(report->round);
    g_free(report->failure);
    g_free(report);
}

static bool may_sweep(void *watch)
{
    return !((struct watch *)watch)->stopping;
}

static bool may_probe(void *watch)
{
    return may_sweep(watch) && g_get_monotonic_time() < ((struct watch *)watch)->probe_until_us;
}

/* Reports hold snapshots, so a judge that is slower than we are must not let them pile up. */
static void hand_over(struct watch *watch, struct sweep_report *report)
{
    g_mutex_lock(&watch->lock);
    while (watch->report && !watch->stopping)
        g_cond_wait(&watch->woken, &watch->lock);
    g_clear_pointer(&watch->report, sweep_report_free);
    watch->report = report;
    g_mutex_unlock(&watch->lock);
    watch->notify(watch->data);
}

/* Returns the snapshot, or NULL. */
static struct snapshot *sweep_and_report(struct watch *watch, unsigned parts, int64_t started_at_us)
{
    g_autoptr(GError) error = NULL;
    struct sweep_report *report = g_new0(struct sweep_report, 1);
    report->started_at_us = started_at_us;
    report->snapshot = sweeper_sweep(watch->sweeper, parts, g_get_real_time(),
                                     (struct mad_watcher){may_sweep, watch}, &error);
    report->failure = error ? g_strdup(error->message) : NULL;
    report->stats = sweeper_stats(watch->sweeper);
    if (error && watch->stopping) {
        sweep_report_free(report);
        return NULL;
    }
    struct snapshot *snapshot = error ? NULL : snapshot_ref(report->snapshot);
    report->round = rounds_take(watch->rounds, false);
    hand_over(watch, report);
    return snapshot;
}

static int64_t pause_us(const struct watch *watch, bool seeing)
{
    return seeing ? watch->config->interval_us : MIN(watch->config->interval_us, MAX_RETRY_US);
}

/* A new configuration is taken up while waiting, since it may shorten the wait. */
static void wait_for_turn(struct watch *watch, int64_t last_start_us, bool seeing)
{
    g_mutex_lock(&watch->lock);
    do {
        if (watch->next_config) {
            sweeper_configure(watch->sweeper, &watch->next_config->sweep);
            config_unref(watch->config);
            watch->config = g_steal_pointer(&watch->next_config);
        }
    } while (!watch->stopping && g_cond_wait_until(&watch->woken, &watch->lock,
                                                   last_start_us + pause_us(watch, seeing)));
    if (watch->links_to_forget->len)
        sweeper_forget_links(watch->sweeper, watch->links_to_forget);
    g_array_set_size(watch->links_to_forget, 0);
    g_mutex_unlock(&watch->lock);
}

/*
 * In the time left before the next sweep. If that is too little, the sweep waits: otherwise a
 * daemon whose sweeps overrun would never know the routes.
 */
static void read_tables(struct watch *watch, const struct snapshot *seen, int64_t start_us)
{
    int64_t timeout_us = watch->config->mad.timeout_ms * G_TIME_SPAN_MILLISECOND;
    int64_t now_us = g_get_monotonic_time();
    int64_t least_us = MAX(MIN_TABLE_SLICE_US, (now_us - start_us) * MIN_TABLE_SHARE);
    watch->probe_until_us =
        MAX(start_us + watch->config->interval_us - timeout_us, now_us + least_us);
    if (seen)
        rounds_work(watch->rounds, seen, watch->config, (struct mad_watcher){may_probe, watch});
    else
        rounds_abandon(watch->rounds);
}

static void *run(void *pointer)
{
    struct watch *watch = pointer;
    for (int64_t links_read_at_us = 0; !watch->stopping;) {
        int64_t start_us = g_get_monotonic_time();
        bool links_due = start_us - links_read_at_us >= watch->config->link_interval_us;
        if (links_due)
            links_read_at_us = start_us;
        g_autoptr(Snapshot) seen =
            sweep_and_report(watch, SWEEP_COUNTERS | (links_due ? SWEEP_LINKS : 0), start_us);

        /* Probes end in time for the next sweep, but always get one turn. */
        int64_t timeout_us = watch->config->mad.timeout_ms * G_TIME_SPAN_MILLISECOND;
        watch->probe_until_us = MAX(start_us + watch->config->interval_us - 2 * timeout_us,
                                    g_get_monotonic_time() + timeout_us * 3 / 2);
        if (seen)
            sweeper_probe_silent(watch->sweeper, (struct mad_watcher){may_probe, watch});
        read_tables(watch, seen, start_us);
        wait_for_turn(watch, start_us, seen);
    }
    return NULL;
}

struct watch *watch_start(struct mad_transport *transport, const struct config *config,
                          const struct snapshot *remembered, void (*notify)(void *data), void *data)
{
    struct watch *watch = g_new0(struct watch, 1);
    watch->transport = transport;
    watch->config = config_ref(config);
    watch->sweeper = sweeper_new(transport, &config->sweep, remembered);
    watch->rounds = rounds_new(watch->sweeper, transport);
    watch->notify = notify;
    watch->data = data;
    watch->links_to_forget = g_array_new(FALSE, FALSE, sizeof(struct port_key));
    g_mutex_init(&watch->lock);
    g_cond_init(&watch->woken);
    watch->thread = g_thread_new("sweeper", run, watch);
    return watch;
}

void watch_stop(struct watch *watch)
{
    if (!watch)
        return;
    g_mutex_lock(&watch->lock);
    watch->stopping = true;
    g_cond_signal(&watch->woken);
    g_mutex_unlock(&watch->lock);
    g_thread_join(watch->thread);

    rounds_free(watch->rounds);
    sweeper_free(watch->sweeper);
    mad_transport_free(watch->transport);
    config_unref(watch->config);
    config_unref(watch->next_config);
    g_clear_pointer(&watch->report, sweep_report_free);
    g_array_unref(watch->links_to_forget);
    g_mutex_clear(&watch->lock);
    g_cond_clear(&watch->woken);
    g_free(watch);
}

void watch_configure(struct watch *watch, const struct config *config)
{
    g_mutex_lock(&watch->lock);
    config_unref(watch->next_config);
    watch->next_config = config_ref(config);
    g_cond_signal(&watch->woken);
    g_mutex_unlock(&watch->lock);
}

void watch_forget_links(struct watch *watch, const GArray *ports)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    g_array_append_vals(watch->links_to_forget, ports->data, ports->len);
}

struct sweep_report *watch_take_report(struct watch *watch)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    g_cond_signal(&watch->woken);
    return g_steal_pointer(&watch->report);
}
