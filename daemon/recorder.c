#include "daemon/recorder.h"

/* Each waiting batch holds a snapshot, and those are large. */
enum { MAX_WAITING_BATCHES = 3, MAX_WAITING_ROWS = 100000 };

struct recorder {
    struct store *store;
    GThread *thread;

    GMutex lock;
    GCond woken;
    GQueue waiting;
    struct store_batch *unwritten; /* what a failed write left, without its snapshot */
    struct store_policy policy;
    char *failure;
    uint64_t sweeps_dropped;
    int64_t swept_at_us;
    bool stopping;
};

static void prepend_keeping_newest(GArray *into, GArray *older)
{
    size_t count;
    g_autofree void *rows = g_array_steal(older, &count);
    g_array_prepend_vals(into, rows, count);
    if (into->len > MAX_WAITING_ROWS)
        g_array_remove_range(into, 0, into->len - MAX_WAITING_ROWS);
}

static void drop_snapshot(struct recorder *recorder, struct store_batch *batch)
{
    recorder->sweeps_dropped += batch->snapshot != NULL;
    g_clear_pointer(&batch->snapshot, snapshot_unref);
    /* The next stored reading decides where deltas resume, so these could be counted twice. */
    g_array_set_size(batch->increases, 0);
}

/* Frees `older`, after moving its events and its alerts' latest states into `newer`. */
static void fold_into(struct store_batch *newer, struct store_batch *older)
{
    prepend_keeping_newest(newer->events, older->events);
    prepend_keeping_newest(newer->writes, older->writes);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < newer->alerts->len; i++)
        g_hash_table_add(ids, ((struct alert *)newer->alerts->pdata[i])->id);
    for (unsigned i = 0; i < older->alerts->len; i++)
        if (!g_hash_table_contains(ids, ((struct alert *)older->alerts->pdata[i])->id))
            g_ptr_array_add(newer->alerts, alert_ref(older->alerts->pdata[i]));
    store_batch_free(older);
}

/* Called with the lock held, which it lets go of while writing. */
static void write_batch(struct recorder *recorder, struct store_batch *batch)
{
    if (recorder->unwritten)
        fold_into(batch, g_steal_pointer(&recorder->unwritten));
    struct store_policy policy = recorder->policy;
    g_autoptr(GError) error = NULL;
    g_mutex_unlock(&recorder->lock);
    if (store_write(recorder->store, batch, &policy, &error))
        g_clear_pointer(&batch, store_batch_free);
    int64_t swept_at_us = error ? 0 : store_swept_at_us(store_database(recorder->store));
    g_mutex_lock(&recorder->lock);
    recorder->swept_at_us = swept_at_us;

    g_free(recorder->failure);
    recorder->failure = error ? g_strdup(error->message) : NULL;
    if (batch)
        drop_snapshot(recorder, batch);
    recorder->unwritten = batch;
}

static void *run(void *pointer)
{
    struct recorder *recorder = pointer;
    g_mutex_lock(&recorder->lock);
    while (!recorder->stopping || recorder->waiting.length) {
        if (recorder->waiting.length)
            write_batch(recorder, g_queue_pop_head(&recorder->waiting));
        else
            g_cond_wait(&recorder->woken, &recorder->lock);
    }
    if (recorder->unwritten)
        write_batch(recorder, g_steal_pointer(&recorder->unwritten));
    g_mutex_unlock(&recorder->lock);
    return NULL;
}

struct recorder *recorder_start(struct store *store)
{
    struct recorder *recorder = g_new0(struct recorder, 1);
    recorder->store = store;
    g_mutex_init(&recorder->lock);
    g_cond_init(&recorder->woken);
    recorder->thread = g_thread_new("recorder", run, recorder);
    return recorder;
}

void recorder_stop(struct recorder *recorder)
{
    if (!recorder)
        return;
    g_mutex_lock(&recorder->lock);
    recorder->stopping = true;
    g_cond_signal(&recorder->woken);
    g_mutex_unlock(&recorder->lock);
    g_thread_join(recorder->thread);

    if (recorder->failure)
        g_warning("the last events and alerts were not stored: %s", recorder->failure);
    store_batch_free(recorder->unwritten);
    store_close(recorder->store);
    g_free(recorder->failure);
    g_mutex_clear(&recorder->lock);
    g_cond_clear(&recorder->woken);
    g_free(recorder);
}

void recorder_submit(struct recorder *recorder, struct store_batch *batch,
                     const struct store_policy *policy)
{
    g_mutex_lock(&recorder->lock);
    recorder->policy = *policy;
    if (recorder->waiting.length == MAX_WAITING_BATCHES) {
        struct store_batch *dropped = g_queue_pop_tail(&recorder->waiting);
        if (batch->snapshot) {
            drop_snapshot(recorder, dropped);
        } else {
            batch->snapshot = g_steal_pointer(&dropped->snapshot);
            prepend_keeping_newest(batch->increases, dropped->increases);
        }
        fold_into(batch, dropped);
    }
    g_queue_push_tail(&recorder->waiting, batch);
    g_cond_signal(&recorder->woken);
    g_mutex_unlock(&recorder->lock);
}

char *recorder_failure(struct recorder *recorder)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&recorder->lock);
    return g_strdup(recorder->failure);
}

int64_t recorder_swept_at_us(struct recorder *recorder)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&recorder->lock);
    return recorder->swept_at_us;
}

uint64_t recorder_sweeps_dropped(struct recorder *recorder)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&recorder->lock);
    return recorder->sweeps_dropped;
}
