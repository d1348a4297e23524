/* Where an Omni-Path manager is reached out of band: its Fabric Executive. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { OPA_MAX_HOST_BYTES = 255 };

struct opa_address {
    char host[OPA_MAX_HOST_BYTES + 1]; /* empty for none */
    uint16_t port;
};

struct opa_endpoint {
    struct opa_address address;
    int uses_tls;
    char *ca_file, *certificate, *key; /* NULL for the files of Omni-Path's own tools */
    char *server_name;                 /* that its certificate must have; NULL for the host */
    int64_t timeout_us;                /* for one query, in band too */
};

/* Reads HOST:PORT or HOST into a struct opa_address. */
bool opa_parse_address(const char *text, void *address, GError **error);

/* The name of a setting in which the two differ, or NULL. */
const char *opa_endpoint_difference(const struct opa_endpoint *a, const struct opa_endpoint *b);
