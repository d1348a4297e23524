#include "api/listener.h"

#include "model/error.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, IDLE_SECONDS = 30, REFUSED_IDLE_SECONDS = 2 };

/* libmicrohttpd leaves connections past its own limit waiting, so it is given room to refuse. */
enum { REFUSED_CONNECTIONS = 128 };

struct listener {
    int socket; /* -1 once libmicrohttpd owns it */
    char *url;
    struct credentials credentials;
    struct MHD_Daemon *daemon;
    unsigned max_connections, max_per_client;
    GMutex lock;
    unsigned connections;
    GHashTable *connections_by_client;
};

struct admission {
    enum { ADMITTED, TOO_MANY, TOO_MANY_FROM_CLIENT } verdict;
    unsigned limit; /* the one that was passed */
    char *client;
};

/* The caller frees it. */
static char *address_text(const struct sockaddr *address)
{
    static const char mapped[] = "::ffff:";
    char host[NI_MAXHOST] = "";
    getnameinfo(address,
                address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6)
                                               : sizeof(struct sockaddr_in),
                host, sizeof host, NULL, 0, NI_NUMERICHOST);
    return g_strdup(g_str_has_prefix(host, mapped) ? host + strlen(mapped) : host);
}

static char *socket_url(int socket, const struct credentials *credentials)
{
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {.six = {0}};
    getsockname(socket, &address.any, &(socklen_t){sizeof address});
    g_autofree char *host = address_text(&address.any);
    return g_uri_join(0, credentials->key ? "https" : "http", NULL, host,
                      ntohs(address.four.sin_port), "", NULL, NULL);
}

char *listener_request_url(const struct request *request)
{
    return socket_url(
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        request->site->credentials);
}

static bool bind_socket(struct listener *listener, const struct config *config, GError **error)
{
    const struct listen_address *address = &config->listen;
    int fd = socket(address->socket.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    listener->socket = fd;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, (const struct sockaddr *)&address->socket, address->length) < 0 ||
        listen(fd, SOMAXCONN) < 0)
        return error_set(error, "cannot listen on %s: %s. %shoose another address with --listen",
                         address->text, g_strerror(errno),
                         errno == EADDRINUSE ? "Stop what is using it, or c" : "C");
    /* Alerts link to this, and nobody can follow a link to 0.0.0.0. */
    listener->url = http_is_wildcard(&address->socket) ? http_local_url(&config->http, address)
                                                       : socket_url(fd, &listener->credentials);
    return true;
}

struct listener *listener_new(const struct config *config, GError **error)
{
    struct listener *listener = g_new(struct listener, 1);
    *listener = (struct listener){
        .socket = -1,
        .max_connections = config->http.max_connections,
        .max_per_client = config->http.max_connections_per_client,
        .connections_by_client = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_mutex_init(&listener->lock);
    if (credentials_load(&listener->credentials, &config->http, error) &&
        bind_socket(listener, config, error))
        return listener;
    listener_free(listener);
    return NULL;
}

static unsigned connections_of(const struct listener *listener, const char *client)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(listener->connections_by_client, client));
}

static void count(struct listener *listener, const char *client, int change)
{
    unsigned own = connections_of(listener, client) + change;
    listener->connections += change;
    if (own)
        g_hash_table_insert(listener->connections_by_client, g_strdup(client),
                            GUINT_TO_POINTER(own));
    else
        g_hash_table_remove(listener->connections_by_client, client);
}

static struct admission admit(struct listener *listener, struct MHD_Connection *connection)
{
    char *client = address_text(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    if (connections_of(listener, client) >= listener->max_per_client)
        return (struct admission){TOO_MANY_FROM_CLIENT, listener->max_per_client, client};
    if (listener->connections >= listener->max_connections)
        return (struct admission){TOO_MANY, listener->max_connections, client};
    count(listener, client, 1);
    return (struct admission){ADMITTED, .client = client};
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    struct listener *listener = context;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&listener->lock);
    struct admission *admission = *state;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = admission = g_new(struct admission, 1);
        *admission = admit(listener, connection);
        if (admission->verdict != ADMITTED)
            MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                      (unsigned)REFUSED_IDLE_SECONDS);
        return;
    }
    if (admission->verdict == ADMITTED)
        count(listener, admission->client, -1);
    g_free(admission->client);
    g_free(admission);
}

bool listener_check_room(struct request *request)
{
    const struct admission *admission =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
            ->socket_context;
    if (admission->verdict == ADMITTED)
        return true;
    request->extra_header = (struct header){MHD_HTTP_HEADER_RETRY_AFTER, "1"};
    if (admission->verdict == TOO_MANY)
        return request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                              "%u connections are open, which is max_connections",
                              admission->limit);
    return request_refuse(request, MHD_HTTP_TOO_MANY_REQUESTS,
                          "%s has %u connections open, which is max_connections_per_client",
                          admission->client, admission->limit);
}

bool listener_start(struct listener *listener, MHD_AccessHandlerCallback on_request,
                    MHD_RequestCompletedCallback on_request_end, void *context, GError **error)
{
    const struct credentials *credentials = &listener->credentials;
    struct MHD_OptionItem tls[] = {
        {credentials->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, credentials->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, credentials->chain},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    listener->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME |
            (credentials->key ? MHD_USE_TLS : 0),
        0, NULL, NULL, on_request, context, MHD_OPTION_LISTEN_SOCKET, listener->socket,
        MHD_OPTION_THREAD_POOL_SIZE, THREADS, MHD_OPTION_CONNECTION_LIMIT,
        listener->max_connections + REFUSED_CONNECTIONS, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        listener->max_per_client + REFUSED_CONNECTIONS / 2, MHD_OPTION_CONNECTION_TIMEOUT,
        IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, on_request_end, context,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener, MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    listener->socket = -1;
    return listener->daemon ||
           error_set(error, "cannot start the HTTP server: %s", g_strerror(errno));
}

const char *listener_url(const struct listener *listener)
{
    return listener->url;
}

const struct credentials *listener_credentials(const struct listener *listener)
{
    return &listener->credentials;
}

void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    if (listener->daemon)
        MHD_stop_daemon(listener->daemon);
    if (listener->socket >= 0)
        close(listener->socket);
    credentials_clear(&listener->credentials);
    g_hash_table_unref(listener->connections_by_client);
    g_mutex_clear(&listener->lock);
    g_free(listener->url);
    g_free(listener);
}
