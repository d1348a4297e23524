#include "opa/tls.h"

#include "model/error.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RECORD_BYTES = 16384 };

#define PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

struct opa_tls {
    gnutls_certificate_credentials_t credentials;
    gnutls_session_t session;
    int network, plain;
    GThread *relay;
    const char *_Atomic alert;
};

static bool load(gnutls_certificate_credentials_t credentials, const struct opa_tls_files *files,
                 GError **error)
{
    int result =
        gnutls_certificate_set_x509_trust_file(credentials, files->ca_file, GNUTLS_X509_FMT_PEM);
    if (result <= 0)
        return error_set(error,
                         "cannot read a CA certificate from %s: %s. Set opa_ca_file to the one "
                         "that issued the Fabric Executive's, or use --opa-no-tls if it has no TLS",
                         files->ca_file,
                         access(files->ca_file, R_OK) ? g_strerror(errno) : "it has none as PEM");
    if (!*files->certificate)
        return true;
    result = gnutls_certificate_set_x509_key_file(credentials, files->certificate, files->key,
                                                  GNUTLS_X509_FMT_PEM);
    return result >= 0 || error_set(error, "cannot use opa_certificate %s with opa_key %s: %s",
                                    files->certificate, files->key, gnutls_strerror(result));
}

bool opa_tls_check_files(const struct opa_tls_files *files, GError **error)
{
    gnutls_certificate_credentials_t credentials;
    gnutls_certificate_allocate_credentials(&credentials);
    bool is_loaded = load(credentials, files, error);
    gnutls_certificate_free_credentials(credentials);
    return is_loaded;
}

static const char *describe(const struct opa_tls *tls, int result)
{
    return result == GNUTLS_E_FATAL_ALERT_RECEIVED
               ? gnutls_alert_get_name(gnutls_alert_get(tls->session))
               : gnutls_strerror(result);
}

static bool explain_distrust(const struct opa_tls *tls, const char *server_name, GError **error)
{
    unsigned status = gnutls_session_get_verify_cert_status(tls->session);
    if (status == (GNUTLS_CERT_INVALID | GNUTLS_CERT_UNEXPECTED_OWNER))
        return error_set(error,
                         "its TLS certificate is not for '%s'; set opa_server_name to the name "
                         "that it has",
                         server_name);
    gnutls_datum_t text = {0};
    gnutls_certificate_verification_status_print(status, GNUTLS_CRT_X509, &text, 0);
    error_set(error, "its TLS certificate fails against opa_ca_file: %s",
              g_strchomp((char *)text.data));
    gnutls_free(text.data);
    return false;
}

static bool shake_hands(struct opa_tls *tls, const char *server_name, GError **error)
{
    gnutls_priority_set_direct(tls->session, PRIORITIES, NULL);
    gnutls_credentials_set(tls->session, GNUTLS_CRD_CERTIFICATE, tls->credentials);
    gnutls_session_set_verify_cert(tls->session, server_name, 0);
    gnutls_transport_set_int(tls->session, tls->network);
    int result;
    do
        result = gnutls_handshake(tls->session);
    while (result < 0 && !gnutls_error_is_fatal(result));
    if (result == GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR)
        return explain_distrust(tls, server_name, error);
    return result >= 0 || error_set(error,
                                    "the TLS handshake failed (%s). It may want opa_certificate, "
                                    "or have no TLS: see --opa-no-tls",
                                    describe(tls, result));
}

static bool pass_request(struct opa_tls *tls)
{
    char bytes[RECORD_BYTES];
    ssize_t length = read(tls->plain, bytes, sizeof bytes);
    gnutls_record_cork(tls->session);
    return length > 0 && gnutls_record_send(tls->session, bytes, length) == length &&
           gnutls_record_uncork(tls->session, GNUTLS_RECORD_WAIT) >= 0;
}

static bool pass_reply(struct opa_tls *tls)
{
    char bytes[RECORD_BYTES];
    ssize_t length = gnutls_record_recv(tls->session, bytes, sizeof bytes);
    if (length == GNUTLS_E_FATAL_ALERT_RECEIVED)
        tls->alert = describe(tls, length);
    if (length < 0)
        return !gnutls_error_is_fatal(length);
    return length && write(tls->plain, bytes, length) == length;
}

static void *relay(void *pointer)
{
    struct opa_tls *tls = pointer;
    for (bool is_open = true; is_open;) {
        struct pollfd ends[] = {{tls->network, POLLIN}, {tls->plain, POLLIN}};
        if (gnutls_record_check_pending(tls->session) ||
            (poll(ends, G_N_ELEMENTS(ends), -1) > 0 && ends[0].revents))
            is_open = pass_reply(tls);
        else if (ends[1].revents)
            is_open = pass_request(tls);
    }
    shutdown(tls->plain, SHUT_RDWR);
    return NULL;
}

static bool interpose(struct opa_tls *tls, int descriptor, GError **error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0 || dup2(pair[0], descriptor) < 0)
        return error_set(error, "cannot make a socket: %s", g_strerror(errno));
    close(pair[0]);
    tls->plain = pair[1];
    tls->relay = g_thread_new("tls", relay, tls);
    return true;
}

struct opa_tls *opa_tls_start(int descriptor, const struct opa_tls_files *files,
                              const char *server_name, GError **error)
{
    struct opa_tls *tls = g_new0(struct opa_tls, 1);
    tls->network = dup(descriptor);
    gnutls_certificate_allocate_credentials(&tls->credentials);
    /* As with OpenSSL, the certificate is offered whichever issuers the server names. */
    gnutls_init(&tls->session, GNUTLS_CLIENT | GNUTLS_FORCE_CLIENT_CERT);
    if (load(tls->credentials, files, error) && shake_hands(tls, server_name, error) &&
        interpose(tls, descriptor, error))
        return tls;
    opa_tls_free(tls);
    return NULL;
}

const char *opa_tls_alert(const struct opa_tls *tls)
{
    return tls->alert;
}

void opa_tls_free(struct opa_tls *tls)
{
    if (tls->relay) {
        shutdown(tls->plain, SHUT_RDWR);
        shutdown(tls->network, SHUT_RD);
        g_thread_join(tls->relay);
        gnutls_bye(tls->session, GNUTLS_SHUT_WR);
        close(tls->plain);
    }
    close(tls->network);
    gnutls_deinit(tls->session);
    gnutls_certificate_free_credentials(tls->credentials);
    g_free(tls);
}
