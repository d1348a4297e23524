#include "api/credentials.h"

#include "config/token.h"
#include "formats/text_file.h"
#include "model/error.h"

#include <string.h>

enum { MAX_PEM_MIB = 1 };

static char *read_pem(const char *path, GError **error)
{
    g_auto(TextFile) file = {0};
    return text_file_read(&file, path, MAX_PEM_MIB, error) ? g_strdup(file.next) : NULL;
}

static gnutls_datum_t datum_of(char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, strlen(text)};
}

/* libmicrohttpd would only fail to start, and not say why. */
static bool load_tls(struct credentials *credentials, const struct http_settings *http,
                     GError **error)
{
    if (!(credentials->chain = read_pem(http->tls_certificate, error)) ||
        !(credentials->key = read_pem(http->tls_key, error)))
        return false;
    gnutls_datum_t chain = datum_of(credentials->chain), key = datum_of(credentials->key);
    gnutls_x509_crt_init(&credentials->certificate);
    int result = gnutls_x509_crt_import(credentials->certificate, &chain, GNUTLS_X509_FMT_PEM);
    if (result < 0)
        return error_set(error, "%s is not a certificate in PEM form: %s", http->tls_certificate,
                         gnutls_strerror(result));
    gnutls_certificate_credentials_t trial;
    gnutls_certificate_allocate_credentials(&trial);
    result = gnutls_certificate_set_x509_key_mem(trial, &chain, &key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(trial);
    return result >= 0 || error_set(error, "%s is not the unencrypted PEM key of %s: %s",
                                    http->tls_key, http->tls_certificate, gnutls_strerror(result));
}

bool credentials_load(struct credentials *credentials, const struct http_settings *http,
                      GError **error)
{
    *credentials = (struct credentials){g_strdup(http->read_token_file)};
    if (http->read_token_file &&
        !(credentials->read_token =
              token_read_private(http->read_token_file,
                                 "Give it 16 characters or more, and mode 0640 or 0600", error)))
        return false;
    return !http->tls_key || load_tls(credentials, http, error);
}

void credentials_clear(struct credentials *credentials)
{
    g_free(credentials->read_token_path);
    g_free(credentials->read_token);
    g_free(credentials->chain);
    g_free(credentials->key);
    if (credentials->certificate)
        gnutls_x509_crt_deinit(credentials->certificate);
}

bool credentials_name_host(const struct credentials *credentials, const char *host)
{
    return credentials->certificate &&
           gnutls_x509_crt_check_hostname(credentials->certificate, host);
}
