#include "api/server.h"

#include "api/access.h"
#include "api/resources.h"
#include "model/error.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

/* libmicrohttpd has renamed this status between the versions that we build with. */
enum { HTTP_TOO_LARGE = 413 };
enum { THREADS = 4, MAX_CONNECTIONS = 256, IDLE_SECONDS = 30 };

struct server {
    int socket; /* -1 once libmicrohttpd owns it */
    char *url;
    struct site site;
    struct change_desk desk;
    struct MHD_Daemon *daemon;
    GMutex lock;
    GPtrArray *views; /* replaced whole, so that a request can hold it */
};

static void resource_index(struct request *request);

#define PAGED "limit after"

enum route_trait {
    SPANS_FABRICS = 1 << 0, /* needs no `fabric` even where there are several */
};

static const struct route_entry {
    const char *pattern; /* a {name} matches one segment */
    void (*resource)(struct request *request);
    const char *parameters; /* besides `fabric` */
    unsigned traits;
} routes[] = {
    {"/", resource_index, "", SPANS_FABRICS},
    {"/api/v1/fabrics", resource_fabrics, "", SPANS_FABRICS},
    {"/api/v1/summary", resource_summary, ""},
    {"/api/v1/alerts", resource_alerts, "state rule severity " PAGED},
    {"/api/v1/findings", resource_findings, "rule severity " PAGED},
    {"/api/v1/events", resource_events, "type " PAGED},
    {"/api/v1/fattree", resource_fattree, ""},
    {"/api/v1/sm", resource_sm, ""},
    {"/api/v1/routes", resource_routes, "guid"},
    {"/api/v1/trace", resource_trace, "from to"},
    {"/api/v1/nodes", resource_nodes, "type name " PAGED},
    {"/api/v1/nodes/{guid}", resource_node, ""},
    {"/api/v1/links", resource_links, PAGED},
    {"/api/v1/ports", resource_ports, "guid state " PAGED},
    {"/api/v1/ports/{guid}/{port}", resource_port, ""},
    {"/api/v1/ports/{guid}/{port}/history", resource_port_history, "counter from to step"},
    {"/api/v1/identity", resource_identity, "challenge", SPANS_FABRICS},
    {"/metrics", resource_metrics, "detail", SPANS_FABRICS},
    {"/healthz", resource_healthz, "", SPANS_FABRICS},
    {"/readyz", resource_readyz, "", SPANS_FABRICS},
};

static void resource_index(struct request *request)
{
    g_autoptr(GString) text = g_string_new("fabwatchd " FABWATCH_VERSION);
    g_string_append(text, request->view->vitals.simulated ? ", on a simulated fabric\n\n" : "\n\n");
    for (size_t i = 1; i < G_N_ELEMENTS(routes); i++)
        g_string_append_printf(text, "%s\n", routes[i].pattern);
    request_respond_text(request, MHD_HTTP_OK, text->str);
}

static void clear_captures(struct request *request)
{
    for (size_t i = 0; i < REQUEST_MAX_CAPTURES; i++)
        g_clear_pointer(&request->captures[i], g_free);
}

static bool matches(struct request *request, const char *pattern)
{
    const char *path = request->path;
    clear_captures(request);
    for (size_t captured = 0; *pattern && *path;) {
        if (*pattern == '{') {
            size_t length = strcspn(path, "/");
            request->captures[captured++] = g_strndup(path, length);
            path += length;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*pattern && !*path;
}

struct parameter_check {
    char **known;
    const char *unknown;
};

static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    struct parameter_check *check = context;
    if (*name && strcmp(name, "fabric") != 0 &&
        !g_strv_contains((const char *const *)check->known, name))
        check->unknown = name;
    return MHD_YES;
}

/* A misspelt filter must not quietly give the unfiltered answer. */
static bool check_parameters(struct request *request, const struct route_entry *route)
{
    g_auto(GStrv) known = g_strsplit(route->parameters, " ", 0);
    struct parameter_check check = {known};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, check_parameter, &check);
    return !check.unknown ||
           request_refuse(request, MHD_HTTP_BAD_REQUEST, "there is no parameter '%s' here; %s%s",
                          check.unknown, *known ? "there are: " : "there are none",
                          route->parameters);
}

static bool choose_fabric(struct request *request, bool optional)
{
    const char *name = request_parameter(request, "fabric");
    if (!name && (optional || request->views->len == 1))
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < request->views->len; i++) {
        struct view *view = request->views->pdata[i];
        if (g_strcmp0(name, view->fabric) == 0) {
            view_unref(request->view);
            request->view = view_ref(view);
            return true;
        }
        g_string_append_printf(names, "%s%s", i ? ", " : "", view->fabric);
    }
    if (name)
        return request_refuse(request, MHD_HTTP_BAD_REQUEST, "fabric must be one of %s; not '%s'",
                              names->str, name);
    return request_refuse(request, MHD_HTTP_BAD_REQUEST,
                          "there are several fabrics: add the parameter fabric, with one of %s",
                          names->str);
}

static void apply_change(struct request *request, const struct change_desk *desk,
                         const struct change_route *route, const GString *body)
{
    json_error_t problem;
    json_auto_t *object = body->len
                              ? json_loadb(body->str, body->len, JSON_REJECT_DUPLICATES, &problem)
                              : json_object();
    if (!json_is_object(object)) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "the body must be a JSON object%s%s",
                       object ? "" : ": ", object ? "" : problem.text);
        return;
    }
    g_autoptr(GError) error = NULL;
    struct change change = {
        request->captures[0], object, {g_string_new(NULL)}, .fabric = request->view->fabric};
    if (desk->apply(desk->context, route->action, &change, &error)) {
        request_respond(request, change.status ? change.status : MHD_HTTP_OK, "application/json",
                        body_from_text(g_string_append_c(change.reply.out, '\n')));
        return;
    }
    g_string_free(change.reply.out, TRUE);
    request_refuse(request, change.status ? change.status : MHD_HTTP_BAD_REQUEST, "%s",
                   error->message);
}

static bool is_read(const char *method)
{
    return strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
}

static void dispatch(struct request *request, const struct change_desk *desk, const char *method,
                     const GString *body)
{
    for (const struct change_route *route = desk->routes; route->method; route++) {
        if (strcmp(method, route->method) == 0 && matches(request, route->pattern)) {
            if (access_check_token(request) && choose_fabric(request, false))
                apply_change(request, desk, route, body);
            return;
        }
    }
    const struct route_entry *route = routes, *end = routes + G_N_ELEMENTS(routes);
    while (route < end && !matches(request, route->pattern))
        route++;
    if (route == end)
        request_refuse(request, MHD_HTTP_NOT_FOUND, "there is nothing at %s; / lists the paths",
                       request->path);
    else if (!is_read(method))
        request_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "%s does not take %s", request->path,
                       method);
    else if (check_parameters(request, route) &&
             choose_fabric(request, route->traits & SPANS_FABRICS))
        route->resource(request);
}

static bool announces_too_much(struct MHD_Connection *connection)
{
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length && g_ascii_strtoull(length, NULL, 10) > CHANGE_MAX_BODY_BYTES;
}

/* Called first with the headers, then with each piece of the body, and last with nothing. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state)
{
    struct server *server = context;
    struct request request = {connection, path, .site = &server->site, .outcome = MHD_NO};
    GString *body = *state;
    if (!body && announces_too_much(connection)) {
        request_refuse(&request, HTTP_TOO_LARGE, "a body may have at most %d bytes",
                       CHANGE_MAX_BODY_BYTES);
        return request.outcome;
    }
    if (!body) {
        *state = g_string_new(NULL);
        return MHD_YES;
    }
    if (*upload_size) {
        g_string_append_len(body, upload, *upload_size);
        *upload_size = 0;
        return body->len <= CHANGE_MAX_BODY_BYTES ? MHD_YES : MHD_NO;
    }

    g_mutex_lock(&server->lock);
    g_autoptr(GPtrArray) views = request.views = g_ptr_array_ref(server->views);
    g_mutex_unlock(&server->lock);
    request.view = view_ref(views->pdata[0]);
    if (access_check_host(&request))
        dispatch(&request, &server->desk, method, body);
    clear_captures(&request);
    view_unref(request.view);
    return request.outcome;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **body,
                           enum MHD_RequestTerminationCode reason)
{
    if (*body)
        g_string_free(*body, TRUE);
}

static char *describe_socket(int socket)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(socket, (struct sockaddr *)&address, &length);
    getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(address.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host,
                           port);
}

struct server *server_new(const struct listen_address *address, GError **error)
{
    int fd = socket(address->socket.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, (const struct sockaddr *)&address->socket, address->length) < 0 ||
        listen(fd, SOMAXCONN) < 0) {
        error_set(error, "cannot listen on %s: %s. %shoose another address with --listen",
                  address->text, g_strerror(errno),
                  errno == EADDRINUSE ? "Stop what is using it, or c" : "C");
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    struct server *server = g_new(struct server, 1);
    *server = (struct server){fd, describe_socket(fd), .views = g_ptr_array_new()};
    g_mutex_init(&server->lock);
    return server;
}

bool server_start(struct server *server, struct site site, struct change_desk desk, GError **error)
{
    server->site = site;
    server->site.url = server->url;
    server->desk = desk;
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, server->socket, MHD_OPTION_THREAD_POOL_SIZE, THREADS,
        MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL, MHD_OPTION_END);
    server->socket = -1;
    return server->daemon ||
           error_set(error, "cannot start the HTTP server: %s", g_strerror(errno));
}

void server_publish(struct server *server, struct view *view)
{
    GPtrArray *views = g_ptr_array_new_with_free_func((GDestroyNotify)view_unref);
    g_mutex_lock(&server->lock);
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
    return server->url;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    if (server->socket >= 0)
        close(server->socket);
    g_ptr_array_unref(server->views);
    g_mutex_clear(&server->lock);
    g_free(server->url);
    g_free(server);
}
