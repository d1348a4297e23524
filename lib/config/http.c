#include "config/http.h"

#include "model/error.h"

#include <netdb.h>
#include <netinet/in.h>
#include <string.h>

bool http_parse_listen(const char *text, void *field, GError **error)
{
    struct listen_address *address = field;
    g_autofree char *url = g_strconcat("http://", text, NULL), *host = NULL, *service = NULL;
    int port = -1;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    if (!strpbrk(text, "/@?#") && g_uri_split_network(url, 0, NULL, &host, &port, NULL) &&
        port >= 0) {
        service = g_strdup_printf("%d", port);
        if (getaddrinfo(strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, service, &hints,
                        &found))
            found = NULL;
    }
    if (!found)
        return error_set(
            error, "must be an address and a port, as " HTTP_DEFAULT_LISTEN ", not '%s'", text);
    *address = (struct listen_address){.length = found->ai_addrlen};
    memcpy(&address->socket, found->ai_addr, found->ai_addrlen);
    g_strlcpy(address->text, text, sizeof address->text);
    freeaddrinfo(found);
    return true;
}

static bool is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

bool http_is_wildcard(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_UNSPECIFIED(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ((const struct sockaddr_in *)address)->sin_addr.s_addr == INADDR_ANY;
}

static bool check_each(char **items, const char *pattern, const char *expectation, GError **error)
{
    for (; items && *items; items++)
        if (!g_regex_match_simple(pattern, *items,
                                  G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
            return error_set(error, "%s, not '%s'", expectation, *items);
    return true;
}

bool http_check(const struct http_settings *http, const struct listen_address *address,
                GError **error)
{
    if (!http->tls_certificate != !http->tls_key)
        return error_set(error, "tls_certificate and tls_key go together: %s is missing",
                         http->tls_key ? "tls_certificate" : "tls_key");
    if (!is_loopback(&address->socket) && (!http->tls_key || !http->read_token_file))
        return error_set(error,
                         "%s is not a loopback address, so listening there needs TLS and a token: "
                         "set %s%s%s in the configuration's http section",
                         address->text, http->tls_key ? "" : "tls_certificate, tls_key",
                         http->tls_key || http->read_token_file ? "" : " and ",
                         http->read_token_file ? "" : "read_token_file");
    return check_each(http->allowed_hosts, "^[a-z0-9._-]+$",
                      "allowed_hosts must be names without a port, as mgmt1.example.org", error) &&
           check_each(http->allowed_origins, "^https?://([a-z0-9._-]+|\\[[0-9a-f:]+\\])(:[0-9]+)?$",
                      "allowed_origins must be a scheme, a host and perhaps a port, as "
                      "https://grafana.example.org:3000",
                      error);
}

const char *http_needs_restart(const struct http_settings *running,
                               const struct http_settings *fresh)
{
    if (g_strcmp0(running->tls_certificate, fresh->tls_certificate) != 0)
        return "tls_certificate";
    if (g_strcmp0(running->tls_key, fresh->tls_key) != 0)
        return "tls_key";
    if (g_strcmp0(running->read_token_file, fresh->read_token_file) != 0)
        return "read_token_file";
    if (running->max_connections != fresh->max_connections)
        return "max_connections";
    return running->max_connections_per_client != fresh->max_connections_per_client
               ? "max_connections_per_client"
               : NULL;
}

char *http_local_url(const struct http_settings *http, const struct listen_address *address)
{
    const char *scheme = http->tls_key ? "https://" : "http://";
    if (http_is_wildcard(&address->socket))
        return g_strconcat(scheme, g_get_host_name(), strrchr(address->text, ':'), NULL);
    return g_strconcat(scheme, address->text, NULL);
}
