#include "api/access.h"

#include "api/listener.h"
#include "api/resources.h"
#include "config/token.h"

#include <string.h>

#define UFM_PREFIX "/ufmRest"
#define SESSION_PREFIX UFM_PREFIX "V2"

enum { SESSION_SECONDS = 86400 };

static bool is_our_name(const struct request *request, const char *host)
{
    for (char **name = request->view->config->http.allowed_hosts; name && *name; name++)
        if (g_ascii_strcasecmp(host, *name) == 0)
            return true;
    return g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0 ||
           credentials_name_host(request->site->credentials, host);
}

/* A web page can point a name of its own at 127.0.0.1, and would then be allowed to read us. */
bool access_check_host(struct request *request)
{
    const char *given = request_header(request, MHD_HTTP_HEADER_HOST);
    if (!given)
        return true;
    g_autofree char *url = g_strconcat("http://", given, NULL), *host = NULL;
    if (g_uri_split_network(url, 0, NULL, &host, NULL, NULL) && is_our_name(request, host))
        return true;
    return request_refuse(request, MHD_HTTP_FORBIDDEN,
                          "the Host header must be localhost, an address, or a name in the "
                          "certificate or in allowed_hosts; not '%s'",
                          given);
}

/* What follows that scheme in the Authorization header, or NULL. */
static const char *authorization(const struct request *request, const char *scheme)
{
    const char *given = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    size_t length = strlen(scheme);
    if (!given || g_ascii_strncasecmp(given, scheme, length) != 0 || given[length] != ' ')
        return NULL;
    return given + length + strspn(given + length, " ");
}

static bool is_token(const char *given, const char *token)
{
    return given && token && token_equal(given, token);
}

static bool may_read_with(const struct site *site, const char *given)
{
    return is_token(given, site->credentials->read_token) || is_token(given, site->token);
}

/* The caller frees it. */
static char *basic_password(const char *encoded)
{
    size_t length;
    g_autofree guchar *pair = g_base64_decode(encoded ? encoded : "", &length);
    const char *colon = memchr(pair, ':', length);
    return colon ? g_strndup(colon + 1, (const char *)pair + length - colon - 1) : NULL;
}

/*
 * Its end, and a signature of that. The key is not a token itself, because /api/v1/identity signs
 * with those whatever it is given.
 */
static char *session_until(const struct site *site, int64_t end_seconds)
{
    g_autofree char *end = g_strdup_printf("%" PRId64, end_seconds);
    g_autofree char *key =
        g_strconcat("session ", site->token, site->credentials->read_token, NULL);
    g_autofree char *signature = token_proof(key, "", end);
    return g_strconcat(end, ".", signature, NULL);
}

static bool has_session(const struct request *request)
{
    const char *given =
        MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, "session");
    int64_t end_seconds = given ? g_ascii_strtoll(given, NULL, 10) : 0;
    if (!g_str_has_prefix(request->path, SESSION_PREFIX) ||
        end_seconds < g_get_real_time() / G_USEC_PER_SEC)
        return false;
    g_autofree char *expected = session_until(request->site, end_seconds);
    return is_token(given, expected);
}

static bool refuse_unknown(struct request *request, const char *detail)
{
    /* Basic would make a browser prompt for a password over the dashboard. */
    request->extra_header = (struct header){
        MHD_HTTP_HEADER_WWW_AUTHENTICATE,
        g_str_has_prefix(request->path, UFM_PREFIX) ? "Basic realm=\"fabwatch\"" : "Bearer"};
    return request_refuse(request, MHD_HTTP_UNAUTHORIZED, "%s", detail);
}

bool access_check_reader(struct request *request)
{
    const struct site *site = request->site;
    if (!site->credentials->read_token || may_read_with(site, authorization(request, "Bearer")))
        return true;
    /* Clients of /ufmRestV3 send the bare token after "Basic". */
    const char *basic = authorization(request, "Basic");
    g_autofree char *password = basic ? basic_password(basic) : NULL;
    return may_read_with(site, password) || may_read_with(site, basic) || has_session(request) ||
           refuse_unknown(request, "reading needs the header 'Authorization: Bearer TOKEN', with "
                                   "the read token or the admin token");
}

bool access_is_admin(const struct request *request)
{
    return is_token(authorization(request, "Bearer"), request->site->token);
}

bool access_check_admin(struct request *request)
{
    if (access_is_admin(request))
        return true;
    g_autofree char *detail = g_strconcat(
        "a change needs the header 'Authorization: Bearer TOKEN', with the admin token in ",
        request->site->token_path, NULL);
    if (is_token(authorization(request, "Bearer"), request->site->credentials->read_token))
        return request_refuse(request, MHD_HTTP_FORBIDDEN, "that token only reads; %s", detail);
    return refuse_unknown(request, detail);
}

void access_answer_preflight(struct request *request)
{
    if (request_allowed_origin(request))
        request_respond_text(request, MHD_HTTP_NO_CONTENT, "");
    else
        request_refuse(request, MHD_HTTP_FORBIDDEN, "the Origin header is not in allowed_origins");
}

void access_log_in(struct request *request, const GString *form)
{
    const struct site *site = request->site;
    g_autoptr(GHashTable) fields =
        g_uri_parse_params(form->str, form->len, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (site->credentials->read_token &&
        !may_read_with(site, fields ? g_hash_table_lookup(fields, "httpd_password") : NULL)) {
        refuse_unknown(request, "httpd_password must be the read token");
        return;
    }
    g_autofree char *session =
        session_until(site, g_get_real_time() / G_USEC_PER_SEC + SESSION_SECONDS);
    g_autofree char *cookie =
        g_strconcat("session=", session, "; Path=" SESSION_PREFIX "; HttpOnly; SameSite=Strict",
                    site->credentials->key ? "; Secure" : "", NULL);
    request->extra_header = (struct header){MHD_HTTP_HEADER_SET_COOKIE, cookie};
    request_respond_text(request, MHD_HTTP_OK, "ok\n");
}

static void write_proof(struct writer *writer, const char *key, const struct request *request,
                        const char *token)
{
    const char *challenge = request_parameter(request, "challenge");
    g_autofree char *url = listener_request_url(request);
    g_autofree char *proof = challenge && token ? token_proof(token, url, challenge) : NULL;
    writer_string(writer, key, proof);
}

static void write_path(struct writer *writer, const char *key, const char *path)
{
    g_autofree char *whole = path ? g_canonicalize_filename(path, NULL) : NULL;
    g_autofree char *valid = path ? g_utf8_make_valid(whole, -1) : NULL;
    writer_string(writer, key, valid);
}

/* Lets a client make sure of us before it shows a token. */
void resource_identity(struct request *request)
{
    const struct site *site = request->site;
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    write_path(&writer, "token_file", site->token_path);
    write_proof(&writer, "proof", request, site->token);
    write_path(&writer, "read_token_file", site->credentials->read_token_path);
    write_proof(&writer, "read_proof", request, site->credentials->read_token);
    writer_close_object(&writer);
    request_respond_json(request, &writer);
}
