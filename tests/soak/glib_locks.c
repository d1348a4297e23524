/*
 * GLib builds its locks from futexes and atomics that ThreadSanitizer cannot see. Linked into a
 * program, these stand in front of GLib's functions and tell it of the order that each one really
 * gives, and of no other.
 */
#include <dlfcn.h>
#include <glib.h>
#include <stdatomic.h>

/* The names are the sanitizer's. */
void tsan_acquire(void *address) __asm__("__tsan_acquire");
void tsan_release(void *address) __asm__("__tsan_release");

static void *find(_Atomic(void *) *known, const char *name)
{
    void *function = atomic_load_explicit(known, memory_order_relaxed);
    if (!function)
        atomic_store_explicit(known, function = dlsym(RTLD_NEXT, name), memory_order_relaxed);
    return function;
}

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static _Atomic(void *) known;                                                              \
        (__typeof__(&(name)))find(&known, #name);                                                  \
    })

/* Makes dropping a reference, and telling of it, one step. The sanitizer does not see this lock. */
static GMutex counting;
static _Thread_local gboolean is_counting;

/* Also before any wait, since a destructor may wait for a thread that drops references. */
static void stop_counting(void)
{
    if (is_counting)
        REAL(g_mutex_unlock)(&counting);
    is_counting = FALSE;
}

gpointer g_thread_join(GThread *thread)
{
    stop_counting();
    return REAL(g_thread_join)(thread);
}

void g_mutex_lock(GMutex *mutex)
{
    stop_counting();
    REAL(g_mutex_lock)(mutex);
    tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    tsan_release(mutex);
    REAL(g_cond_wait)(cond, mutex);
    tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
    tsan_release(mutex);
    gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
    tsan_acquire(mutex);
    return signalled;
}

gboolean(g_once_init_enter)(volatile void *location)
{
    gboolean first = REAL(g_once_init_enter)(location);
    tsan_acquire((void *)location);
    return first;
}

void(g_once_init_leave)(volatile void *location, gsize result)
{
    tsan_release((void *)location);
    REAL(g_once_init_leave)(location, result);
}

/* ---- Thread pools, whose own queue cannot be reached: made again from the locks above ---- */

struct pool {
    GThreadPool public;
    GMutex lock;
    GCond woken;
    GQueue tasks;
    GPtrArray *threads;
    gboolean ending;
};

static void *take_task(struct pool *pool)
{
    g_mutex_lock(&pool->lock);
    while (!pool->tasks.length && !pool->ending)
        g_cond_wait(&pool->woken, &pool->lock);
    void *task = g_queue_pop_head(&pool->tasks);
    g_mutex_unlock(&pool->lock);
    return task;
}

static void *work(void *pointer)
{
    struct pool *pool = pointer;
    for (void *task; (task = take_task(pool));)
        pool->public.func(task, pool->public.user_data);
    return NULL;
}

GThreadPool *g_thread_pool_new(GFunc func, gpointer user_data, gint max_threads, gboolean exclusive,
                               GError **error)
{
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){{func, user_data, exclusive}, .threads = g_ptr_array_new()};
    while (max_threads--)
        g_ptr_array_add(pool->threads, g_thread_new("pool", work, pool));
    return &pool->public;
}

gboolean g_thread_pool_push(GThreadPool *pool, gpointer data, GError **error)
{
    struct pool *self = (struct pool *)pool;
    g_mutex_lock(&self->lock);
    g_queue_push_tail(&self->tasks, data);
    g_cond_signal(&self->woken);
    g_mutex_unlock(&self->lock);
    return TRUE;
}

guint g_thread_pool_unprocessed(GThreadPool *pool)
{
    struct pool *self = (struct pool *)pool;
    g_mutex_lock(&self->lock);
    guint count = self->tasks.length;
    g_mutex_unlock(&self->lock);
    return count;
}

void g_thread_pool_free(GThreadPool *pool, gboolean immediate, gboolean wait_)
{
    struct pool *self = (struct pool *)pool;
    g_assert(!immediate && wait_);
    g_mutex_lock(&self->lock);
    self->ending = TRUE;
    g_cond_broadcast(&self->woken);
    g_mutex_unlock(&self->lock);
    for (unsigned i = 0; i < self->threads->len; i++)
        g_thread_join(self->threads->pdata[i]);
    g_ptr_array_free(self->threads, TRUE);
    g_free(self);
}

/* ---- Counted references: letting go is ordered after every earlier letting go ---- */

static void begin_letting_go(void *object)
{
    if (!is_counting)
        REAL(g_mutex_lock)(&counting);
    is_counting = TRUE;
    tsan_release(object);
    tsan_acquire(object);
}

#define LETTING_GO(name, parameters, object, ...)                                                  \
    void name parameters                                                                           \
    {                                                                                              \
        begin_letting_go(object);                                                                  \
        REAL(name)(object, ##__VA_ARGS__);                                                         \
        stop_counting();                                                                           \
    }

LETTING_GO(g_array_unref, (GArray * array), array)
LETTING_GO(g_ptr_array_unref, (GPtrArray * array), array)
LETTING_GO(g_hash_table_unref, (GHashTable * hash_table), hash_table)
LETTING_GO(g_bytes_unref, (GBytes * bytes), bytes)
LETTING_GO(g_ref_string_release, (char *str), str)
LETTING_GO(g_atomic_rc_box_release, (gpointer mem_block), mem_block)
LETTING_GO(g_atomic_rc_box_release_full, (gpointer mem_block, GDestroyNotify clear_func), mem_block,
           clear_func)
