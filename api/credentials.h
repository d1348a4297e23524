/* The secrets that the configuration's http section names. They are read once, at start. */
#pragma once

#include "config/http.h"

#include <gnutls/x509.h>

struct credentials {
    char *read_token_path, *read_token; /* NULL if reading needs no token */
    char *chain, *key;                  /* PEM; NULL without TLS */
    gnutls_x509_crt_t certificate;      /* the chain's first */
};

/* The caller clears them, even after a failure. */
bool credentials_load(struct credentials *credentials, const struct http_settings *http,
                      GError **error);
void credentials_clear(struct credentials *credentials);

typedef struct credentials Credentials;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Credentials, credentials_clear)

/* Whether there is a certificate, and it is for this host name. */
bool credentials_name_host(const struct credentials *credentials, const char *host);
