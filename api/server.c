#include "api/server.h"

#include "api/access.h"
#include "api/listener.h"
#include "api/query.h"
#include "api/router.h"
#include "api/stream.h"

#include <string.h>

/* libmicrohttpd has renamed this status between the versions that we build with. */
enum { HTTP_TOO_LARGE = 413 };

/* Without the admin token, a client can make us hold no more than this. */
enum { MAX_STRANGER_BODY_BYTES = 1 << 14 };

struct server {
    struct listener *listener;
    struct stream *stream;
    struct site site;
    struct change_desk desk;
    GMutex lock;
    GPtrArray *views; /* replaced whole, so that a request can hold it */
};

/* What can be refused from the headers alone. */
static bool admit(struct request *request)
{
    const char *announced = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    uint64_t length = announced ? g_ascii_strtoull(announced, NULL, 10) : 0;
    if (!listener_check_room(request) || !access_check_host(request))
        return false;
    if (length > CHANGE_MAX_BODY_BYTES)
        return request_refuse(request, HTTP_TOO_LARGE, "a body may have at most %d bytes",
                              CHANGE_MAX_BODY_BYTES);
    return length <= MAX_STRANGER_BODY_BYTES || access_check_admin(request);
}

/* A body that did not announce its length cannot be answered midway, only cut off. */
static bool take_upload(const struct request *request, GString *body, const char *upload,
                        size_t *upload_size)
{
    g_string_append_len(body, upload, *upload_size);
    *upload_size = 0;
    return body->len <= MAX_STRANGER_BODY_BYTES ||
           (body->len <= CHANGE_MAX_BODY_BYTES && access_is_admin(request));
}

/* Called first with the headers, then with each piece of the body, and last with nothing. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state)
{
    struct server *server = context;
    g_mutex_lock(&server->lock);
    g_autoptr(GPtrArray) views = g_ptr_array_ref(server->views);
    g_mutex_unlock(&server->lock);
    struct request request = {connection,
                              path,
                              .view = view_ref(views->pdata[0]),
                              .views = views,
                              .site = &server->site,
                              .outcome = MHD_NO};
    if (*upload_size) {
        if (*state && take_upload(&request, *state, upload, upload_size))
            request.outcome = MHD_YES;
    } else if (*state) {
        router_dispatch(&request, &server->desk, method, *state);
    } else if (admit(&request)) {
        *state = g_string_new(NULL);
        request.outcome = MHD_YES;
    }
    view_unref(request.view);
    return request.outcome;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **body,
                           enum MHD_RequestTerminationCode reason)
{
    query_pool_forget(((struct server *)context)->site.queries, connection);
    if (*body)
        g_string_free(*body, TRUE);
}

struct server *server_new(const struct config *config, GError **error)
{
    struct listener *listener = listener_new(config, error);
    if (!listener)
        return NULL;
    struct server *server = g_new(struct server, 1);
    *server = (struct server){listener, stream_new(), .views = g_ptr_array_new()};
    g_mutex_init(&server->lock);
    return server;
}

bool server_start(struct server *server, struct site site, struct change_desk desk, GError **error)
{
    server->site = site;
    server->site.credentials = listener_credentials(server->listener);
    server->site.stream = server->stream;
    server->site.queries = query_pool_new();
    server->desk = desk;
    return listener_start(server->listener, on_request, on_request_end, server, error);
}

void server_publish(struct server *server, struct view *view)
{
    GPtrArray *views = g_ptr_array_new_with_free_func((GDestroyNotify)view_unref);
    g_mutex_lock(&server->lock);
    /* Under the lock, so that whoever hears of the view can fetch it. */
    stream_announce(server->stream, view);
    g_autoptr(GPtrArray) old = server->views;
    for (unsigned i = 0; i < old->len; i++) {
        const struct view *other = old->pdata[i];
        bool replaced = view && strcmp(other->fabric, view->fabric) == 0;
        g_ptr_array_add(views, replaced ? g_steal_pointer(&view) : view_ref(other));
    }
    if (view)
        g_ptr_array_add(views, view);
    server->views = views;
    g_mutex_unlock(&server->lock);
}

const char *server_url(const struct server *server)
{
    return listener_url(server->listener);
}

void server_free(struct server *server)
{
    if (!server)
        return;
    query_pool_stop(server->site.queries);
    stream_stop(server->stream);
    listener_free(server->listener);
    stream_free(server->stream);
    query_pool_free(server->site.queries);
    g_ptr_array_unref(server->views);
    g_mutex_clear(&server->lock);
    g_free(server);
}
