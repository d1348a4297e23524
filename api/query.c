#include "api/query.h"

#include <stdatomic.h>

enum { WORKERS = 3, MAX_WAITING = 64, DEADLINE_SECONDS = 15 };

struct query_pool {
    GThreadPool *workers;
    atomic_bool stopping;
    GMutex lock;
    GHashTable *tickets; /* by connection */
    GPtrArray *readers;  /* the idle connections, to any fabric's database */
};

struct ticket {
    struct query_pool *pool;
    struct MHD_Connection *connection;
    struct view *view;
    query_runner *run;
    GDestroyNotify free_result;
    void *parameters, *result;
    GError *error;
    int64_t deadline_us;
};

/* The code of such an error is its HTTP status. */
static GQuark refusal_domain(void)
{
    return g_quark_from_static_string("query-refusal");
}

void *query_refuse(GError **error, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(refusal_domain(), status, format, arguments));
    va_end(arguments);
    return NULL;
}

static void free_ticket(void *pointer)
{
    struct ticket *ticket = pointer;
    if (ticket->result)
        ticket->free_result(ticket->result);
    g_clear_error(&ticket->error);
    view_unref(ticket->view);
    g_free(ticket->parameters);
    g_free(ticket);
}

static gboolean reads_path(const void *reader, const void *path)
{
    return g_str_equal(database_path(reader), path);
}

static struct database *take_reader(struct query_pool *pool, const char *path, GError **error)
{
    unsigned index;
    g_mutex_lock(&pool->lock);
    struct database *reader =
        g_ptr_array_find_with_equal_func(pool->readers, path, reads_path, &index)
            ? g_ptr_array_steal_index(pool->readers, index)
            : NULL;
    g_mutex_unlock(&pool->lock);
    return reader ? reader : database_open_reader(path, error);
}

static int is_overdue(void *pointer)
{
    struct ticket *ticket = pointer;
    return ticket->pool->stopping || g_get_monotonic_time() > ticket->deadline_us;
}

/* A connection that has failed is not used again. */
static bool run_on_reader(struct ticket *ticket, GError **failure)
{
    struct query_pool *pool = ticket->pool;
    g_autoptr(Database) reader = take_reader(pool, ticket->view->database_path, failure);
    if (!reader)
        return false;
    database_watch(reader, is_overdue, ticket);
    database_begin(reader);
    ticket->result =
        ticket->run(&(struct query){reader, ticket->view, ticket->parameters}, &ticket->error);
    database_watch(reader, NULL, NULL);
    if (!database_finish(reader, failure))
        return false;
    g_mutex_lock(&pool->lock);
    g_ptr_array_insert(pool->readers, 0, g_steal_pointer(&reader));
    g_mutex_unlock(&pool->lock);
    return true;
}

static void refuse_as_unavailable(struct ticket *ticket, const GError *failure)
{
    g_clear_error(&ticket->error);
    if (ticket->pool->stopping)
        query_refuse(&ticket->error, MHD_HTTP_SERVICE_UNAVAILABLE, "the daemon is stopping");
    else if (failure && !is_overdue(ticket))
        query_refuse(&ticket->error, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", failure->message);
    else
        query_refuse(&ticket->error, MHD_HTTP_SERVICE_UNAVAILABLE,
                     "the query was stopped after %d s: ask for less, or try again later",
                     DEADLINE_SECONDS);
}

static void work(void *pointer, void *unused)
{
    struct ticket *ticket = pointer;
    g_autoptr(GError) failure = NULL;
    if (is_overdue(ticket) || !run_on_reader(ticket, &failure))
        refuse_as_unavailable(ticket, failure);
    MHD_resume_connection(ticket->connection);
}

/* Called with the lock held, so that the pool cannot stop between the suspension and the push. */
static void start(struct query_pool *pool, struct request *request, struct ticket ticket)
{
    struct ticket *copy = g_memdup2(&ticket, sizeof ticket);
    copy->pool = pool;
    copy->connection = request->connection;
    copy->view = view_ref(request->view);
    copy->deadline_us = g_get_monotonic_time() + DEADLINE_SECONDS * G_TIME_SPAN_SECOND;
    g_hash_table_insert(pool->tickets, request->connection, copy);
    MHD_suspend_connection(request->connection);
    request->outcome = MHD_YES;
    g_thread_pool_push(pool->workers, copy, NULL);
}

void *query_ask(struct request *request, query_runner *run, GDestroyNotify free_result,
                const void *parameters, size_t size)
{
    struct query_pool *pool = request->site->queries;
    struct ticket *done = NULL;
    g_mutex_lock(&pool->lock);
    g_hash_table_steal_extended(pool->tickets, request->connection, NULL, (void **)&done);
    bool starts =
        !done && !pool->stopping && g_thread_pool_unprocessed(pool->workers) < MAX_WAITING;
    if (starts)
        start(pool, request,
              (struct ticket){.run = run,
                              .free_result = free_result,
                              .parameters = g_memdup2(parameters, size)});
    g_mutex_unlock(&pool->lock);

    if (!done) {
        if (!starts)
            request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "too many queries of the history are waiting; try again later");
        return NULL;
    }
    void *result = done->error ? NULL : g_steal_pointer(&done->result);
    if (done->error)
        request_refuse(request, done->error->code, "%s", done->error->message);
    free_ticket(done);
    return result;
}

void query_respond(struct request *request, const char *content_type, query_runner *run,
                   const void *parameters, size_t size)
{
    GString *text = query_ask(request, run, body_free_text, parameters, size);
    if (text)
        request_respond(request, MHD_HTTP_OK, content_type, body_from_text(text));
}

struct query_pool *query_pool_new(void)
{
    struct query_pool *pool = g_new0(struct query_pool, 1);
    pool->workers = g_thread_pool_new(work, NULL, WORKERS, TRUE, NULL);
    pool->tickets = g_hash_table_new_full(NULL, NULL, NULL, free_ticket);
    pool->readers = g_ptr_array_new_with_free_func((GDestroyNotify)database_close);
    g_mutex_init(&pool->lock);
    return pool;
}

void query_pool_stop(struct query_pool *pool)
{
    if (!pool)
        return;
    g_mutex_lock(&pool->lock);
    pool->stopping = true;
    g_mutex_unlock(&pool->lock);
    g_thread_pool_free(pool->workers, FALSE, TRUE);
}

void query_pool_free(struct query_pool *pool)
{
    if (!pool)
        return;
    g_hash_table_unref(pool->tickets);
    g_ptr_array_unref(pool->readers);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

void query_pool_forget(struct query_pool *pool, struct MHD_Connection *connection)
{
    g_mutex_lock(&pool->lock);
    g_hash_table_remove(pool->tickets, connection);
    g_mutex_unlock(&pool->lock);
}
