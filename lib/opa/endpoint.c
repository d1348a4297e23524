#include "opa/endpoint.h"

#include "model/error.h"

#include <string.h>

enum { DEFAULT_PORT = 3245 };

bool opa_parse_address(const char *text, void *address, GError **error)
{
    g_autofree char *url = g_strconcat("fe://", text, NULL), *host = NULL;
    int port = -1;
    if (strpbrk(text, "/@?#% ") || !g_uri_split_network(url, 0, NULL, &host, &port, NULL) ||
        !*host || !port || strlen(host) > OPA_MAX_HOST_BYTES)
        return error_set(error, "must be a host and a port, as fm1:%d or [fd00::1]:%d, not '%s'",
                         DEFAULT_PORT, DEFAULT_PORT, text);
    struct opa_address *parsed = address;
    g_strlcpy(parsed->host, host, sizeof parsed->host);
    parsed->port = port < 0 ? DEFAULT_PORT : port;
    return true;
}

const char *opa_endpoint_difference(const struct opa_endpoint *a, const struct opa_endpoint *b)
{
    const struct {
        const char *setting;
        bool differs;
    } settings[] = {
        {"opa_fe",
         strcmp(a->address.host, b->address.host) != 0 || a->address.port != b->address.port},
        {"opa_tls", a->uses_tls != b->uses_tls},
        {"opa_ca_file", g_strcmp0(a->ca_file, b->ca_file)},
        {"opa_certificate", g_strcmp0(a->certificate, b->certificate)},
        {"opa_key", g_strcmp0(a->key, b->key)},
        {"opa_server_name", g_strcmp0(a->server_name, b->server_name)},
        {"opa_timeout", a->timeout_us != b->timeout_us},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i].differs)
            return settings[i].setting;
    return NULL;
}
