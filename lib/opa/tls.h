/*
 * TLS to the Fabric Executive, beneath libopamgt. The library's own checks no name, takes a failed
 * handshake for a connection, and sleeps for 100 ms in every reply.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct opa_tls_files {
    const char *ca_file;
    const char *certificate, *key; /* both empty for none */
};

bool opa_tls_check_files(const struct opa_tls_files *files, GError **error);

struct opa_tls;

/*
 * Shakes hands over a connected socket, and verifies the server. From then on the descriptor
 * carries plain text to and from a thread that does the encryption. Its owner still closes it.
 */
struct opa_tls *opa_tls_start(int descriptor, const struct opa_tls_files *files,
                              const char *server_name, GError **error);

/* Why the session ended, if the server said; or NULL. */
const char *opa_tls_alert(const struct opa_tls *tls);

void opa_tls_free(struct opa_tls *tls);
