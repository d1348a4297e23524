/* Where the daemon listens, and for whom. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/socket.h>

#define HTTP_DEFAULT_LISTEN "127.0.0.1:8315"

/* With those being refused, this leaves descriptors for the rest under the usual limit of 1,024. */
enum { HTTP_MAX_CONNECTIONS = 768 };

struct listen_address {
    struct sockaddr_storage socket;
    socklen_t length;
    char text[64];
};

/* The files are only named here: the command line reads these settings too, as any user. */
struct http_settings {
    char *tls_certificate, *tls_key, *read_token_file;
    char **allowed_hosts, **allowed_origins; /* NULL for none */
    int max_connections, max_connections_per_client;
};

/* Fills a struct listen_address. */
bool http_parse_listen(const char *text, void *address, GError **error);

bool http_is_wildcard(const struct sockaddr_storage *address);

bool http_check(const struct http_settings *http, const struct listen_address *address,
                GError **error);

/* As config_needs_restart(). */
const char *http_needs_restart(const struct http_settings *running,
                               const struct http_settings *fresh);

/* Where a client on this machine finds the daemon. The caller frees it. */
char *http_local_url(const struct http_settings *http, const struct listen_address *address);
