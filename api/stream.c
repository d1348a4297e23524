#include "api/stream.h"

#include "api/resources.h"
#include "store/journal.h"

#include <poll.h>
#include <string.h>

enum {
    MAX_SUBSCRIBERS = 64,
    MAX_BACKLOG_EVENTS = 10000,
    BATCH_EVENTS = 500,
    PIECE_BYTES = 1 << 14
};
enum { FROM_NOW = -1 };

/* Events are stored a little after their sweep is announced, so the database is polled. */
static const int64_t POLL_US = 200 * G_TIME_SPAN_MILLISECOND;
static const int64_t HEARTBEAT_US = 10 * G_TIME_SPAN_SECOND;

struct feed {
    char *fabric;
    const char *database_path;
    uint64_t revision;
    GString *announcement;
};

/* Counted: the connection has one reference, and the thread another while it reads events. */
struct subscriber {
    struct stream *stream;
    const struct feed *feed;
    struct MHD_Connection *connection;
    int socket;
    GString *unsent;
    bool suspended, gone;

    /* The thread's own. */
    int64_t last_id, last_sent_at_us;
    uint64_t revision;
    GString *fresh;
};

struct stream {
    GThread *thread;
    GMutex lock; /* also held across suspending and resuming, which must alternate */
    GCond woken;
    bool stopping, has_news;
    GPtrArray *feeds, *subscribers;
};

static void clear_subscriber(void *pointer)
{
    struct subscriber *subscriber = pointer;
    g_string_free(subscriber->unsent, TRUE);
    g_string_free(subscriber->fresh, TRUE);
}

static void subscriber_unref(void *subscriber)
{
    g_atomic_rc_box_release_full(subscriber, clear_subscriber);
}

static void free_feed(void *pointer)
{
    struct feed *feed = pointer;
    g_string_free(feed->announcement, TRUE);
    g_free(feed->fabric);
    g_free(feed);
}

static void wake(struct stream *stream)
{
    stream->has_news = true;
    g_cond_signal(&stream->woken);
}

static void resume(struct subscriber *subscriber)
{
    if (subscriber->suspended)
        MHD_resume_connection(subscriber->connection);
    subscriber->suspended = false;
}

struct batch {
    int64_t after_id, count;
    GString *text;
};

/* They come newest first. */
static void prepend_event(void *context, const struct stored_event *event)
{
    struct batch *batch = context;
    if (event->id <= batch->after_id)
        return;
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "id: %" PRId64 "\nevent: event\ndata: ", event->id);
    journal_event_json(&(struct writer){message}, event);
    g_string_prepend(batch->text, g_string_append(message, "\n\n")->str);
    batch->count++;
}

static void skip_to(struct subscriber *subscriber, const char *name, int64_t id)
{
    g_string_printf(subscriber->fresh, "id: %" PRId64 "\nevent: %s\ndata: {\"id\":%" PRId64 "}\n\n",
                    id, name, id);
    subscriber->last_id = id;
}

static void catch_up(struct subscriber *subscriber, struct database *database, int64_t newest_id)
{
    int64_t last_id = subscriber->last_id,
            end_id = MIN(newest_id - last_id, BATCH_EVENTS) + last_id;
    if (last_id == FROM_NOW) {
        skip_to(subscriber, "start", newest_id);
    } else if (last_id > newest_id || newest_id - last_id > MAX_BACKLOG_EVENTS) {
        skip_to(subscriber, "reset", newest_id);
    } else if (last_id < newest_id) {
        struct batch batch = {last_id, .text = subscriber->fresh};
        database_begin(database);
        journal_read_events(database, end_id + 1, NULL, end_id - last_id, prepend_event, &batch);
        if (!database_finish(database, NULL))
            g_string_truncate(subscriber->fresh, 0);
        else if (batch.count != end_id - last_id)
            skip_to(subscriber, "reset", newest_id); /* retention has taken some */
        else
            subscriber->last_id = end_id;
    }
}

/* While the database cannot be read, its events wait and the announcements go on. */
static void read_events(const struct feed *feed, const GPtrArray *idle)
{
    g_autoptr(Database) database = database_open_reader(feed->database_path, NULL);
    if (!database)
        return;
    database_begin(database);
    int64_t newest_id = journal_newest_event(database);
    if (database_finish(database, NULL))
        for (unsigned i = 0; i < idle->len; i++)
            catch_up(idle->pdata[i], database, newest_id);
}

static void deliver(struct subscriber *subscriber)
{
    GString *unsent = subscriber->unsent;
    int64_t now_us = g_get_monotonic_time();
    g_string_append(unsent, subscriber->fresh->str);
    g_string_truncate(subscriber->fresh, 0);
    if (subscriber->revision != subscriber->feed->revision)
        g_string_append(unsent, subscriber->feed->announcement->str);
    subscriber->revision = subscriber->feed->revision;
    if (!unsent->len && now_us - subscriber->last_sent_at_us >= HEARTBEAT_US)
        g_string_append(unsent, ": heartbeat\n\n");
    if (unsent->len)
        subscriber->last_sent_at_us = now_us;
    /* libmicrohttpd does not watch a suspended connection. */
    if (subscriber->suspended)
        subscriber->gone = poll(&(struct pollfd){subscriber->socket, POLLRDHUP}, 1, 0) > 0;
    if (unsent->len || subscriber->gone)
        resume(subscriber);
}

/* Called with the lock held, which it lets go of while reading. */
static void serve_feed(struct stream *stream, const struct feed *feed)
{
    g_autoptr(GPtrArray) idle = g_ptr_array_new_with_free_func(subscriber_unref);
    for (unsigned i = 0; i < stream->subscribers->len; i++) {
        struct subscriber *subscriber = stream->subscribers->pdata[i];
        if (subscriber->feed == feed && !subscriber->unsent->len)
            g_ptr_array_add(idle, g_atomic_rc_box_acquire(subscriber));
    }
    if (!idle->len)
        return;
    g_mutex_unlock(&stream->lock);
    read_events(feed, idle);
    g_mutex_lock(&stream->lock);
    for (unsigned i = 0; i < idle->len; i++)
        deliver(idle->pdata[i]);
}

static void *run(void *pointer)
{
    struct stream *stream = pointer;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stream->lock);
    while (!stream->stopping) {
        stream->has_news = false;
        for (unsigned i = 0; i < stream->feeds->len; i++)
            serve_feed(stream, stream->feeds->pdata[i]);
        if (stream->has_news)
            continue;
        if (stream->subscribers->len)
            g_cond_wait_until(&stream->woken, &stream->lock, g_get_monotonic_time() + POLL_US);
        else
            g_cond_wait(&stream->woken, &stream->lock);
    }
    return NULL;
}

struct stream *stream_new(void)
{
    struct stream *stream = g_new0(struct stream, 1);
    g_mutex_init(&stream->lock);
    g_cond_init(&stream->woken);
    stream->feeds = g_ptr_array_new_with_free_func(free_feed);
    stream->subscribers = g_ptr_array_new_with_free_func(subscriber_unref);
    stream->thread = g_thread_new("stream", run, stream);
    return stream;
}

void stream_stop(struct stream *stream)
{
    g_mutex_lock(&stream->lock);
    stream->stopping = true;
    for (unsigned i = 0; i < stream->subscribers->len; i++)
        resume(stream->subscribers->pdata[i]);
    wake(stream);
    g_mutex_unlock(&stream->lock);
    g_thread_join(stream->thread);
}

void stream_free(struct stream *stream)
{
    g_ptr_array_unref(stream->subscribers);
    g_ptr_array_unref(stream->feeds);
    g_mutex_clear(&stream->lock);
    g_cond_clear(&stream->woken);
    g_free(stream);
}

static struct feed *feed_of(struct stream *stream, const struct view *view)
{
    for (unsigned i = 0; i < stream->feeds->len; i++)
        if (strcmp(((struct feed *)stream->feeds->pdata[i])->fabric, view->fabric) == 0)
            return stream->feeds->pdata[i];
    struct feed *feed = g_new(struct feed, 1);
    *feed = (struct feed){g_strdup(view->fabric), view->database_path, 0, g_string_new(NULL)};
    g_ptr_array_add(stream->feeds, feed);
    return feed;
}

void stream_announce(struct stream *stream, const struct view *view)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stream->lock);
    struct feed *feed = feed_of(stream, view);
    struct writer writer = {g_string_assign(feed->announcement, "event: sweep\ndata: ")};
    writer_open_object(&writer, NULL);
    writer_string(&writer, "fabric", view->fabric);
    writer_integer(&writer, "sweeps", view->vitals.sweeps);
    writer_time(&writer, "swept_at", view->snapshot ? view->snapshot->taken_at_us : 0);
    writer_boolean(&writer, "seeing", view->vitals.seeing);
    writer_boolean(&writer, "simulated", view->vitals.simulated);
    writer_close_object(&writer);
    g_string_append(writer.out, "\n\n");
    feed->revision++;
    wake(stream);
}

static ssize_t send_some(void *pointer, uint64_t position, char *buffer, size_t room)
{
    struct subscriber *subscriber = pointer;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&subscriber->stream->lock);
    if (subscriber->gone || subscriber->stream->stopping)
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t length = MIN(room, subscriber->unsent->len);
    memcpy(buffer, subscriber->unsent->str, length);
    g_string_erase(subscriber->unsent, 0, length);
    if (!length) {
        subscriber->suspended = true;
        MHD_suspend_connection(subscriber->connection);
    }
    return length;
}

static void unsubscribe(void *pointer)
{
    struct stream *stream = ((struct subscriber *)pointer)->stream;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stream->lock);
    g_ptr_array_remove_fast(stream->subscribers, pointer);
}

/* NULL if there is no room. */
static struct subscriber *subscribe(struct request *request, int64_t last_id)
{
    struct stream *stream = request->site->stream;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stream->lock);
    if (stream->subscribers->len == MAX_SUBSCRIBERS)
        return NULL;
    struct subscriber *subscriber = g_atomic_rc_box_new(struct subscriber);
    *subscriber = (struct subscriber){
        stream,
        feed_of(stream, request->view),
        request->connection,
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .unsent = g_string_new(NULL),
        .last_id = last_id,
        .fresh = g_string_new(NULL)};
    g_ptr_array_add(stream->subscribers, subscriber);
    wake(stream);
    return subscriber;
}

void resource_stream(struct request *request)
{
    /* A browser reconnects with the first URL, so the header is the later word. */
    const char *header = request_header(request, "Last-Event-ID");
    uint64_t last_id = FROM_NOW;
    if (!request_integer(request, "after", 0, INT64_MAX, &last_id))
        return;
    if (header && !g_ascii_string_to_unsigned(header, 10, 0, INT64_MAX, &last_id, NULL)) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST,
                       "Last-Event-ID must be an event's id, not '%s'", header);
        return;
    }
    struct subscriber *subscriber = subscribe(request, (int64_t)last_id);
    if (!subscriber) {
        request->extra_header = (struct header){MHD_HTTP_HEADER_RETRY_AFTER, "10"};
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                       "the stream has its limit of %d subscribers", MAX_SUBSCRIBERS);
        return;
    }
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, PIECE_BYTES, send_some, subscriber, unsubscribe);
    if (!response)
        unsubscribe(subscriber);
    request->extra_header = (struct header){"X-Accel-Buffering", "no"}; /* for nginx in front */
    request_queue(request, MHD_HTTP_OK, "text/event-stream", response);
}
