#include "api/access.h"

#include "api/resources.h"
#include "config/token.h"

#include <string.h>

static const char *header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

/* A web page can point a name of its own at 127.0.0.1, and would then be allowed to read us. */
bool access_check_host(struct request *request)
{
    const char *given = header(request, MHD_HTTP_HEADER_HOST);
    if (!given)
        return true;
    g_autofree char *url = g_strconcat("http://", given, NULL), *host = NULL;
    if (g_uri_split_network(url, 0, NULL, &host, NULL, NULL) &&
        (g_hostname_is_ip_address(host) || g_ascii_strcasecmp(host, "localhost") == 0))
        return true;
    return request_refuse(request, MHD_HTTP_FORBIDDEN,
                          "the Host header must be localhost or an address, not '%s'", given);
}

bool access_check_token(struct request *request)
{
    static const char scheme[] = "Bearer ";
    const char *given = header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (given && g_ascii_strncasecmp(given, scheme, strlen(scheme)) == 0 &&
        token_equal(given + strlen(scheme), request->site->token))
        return true;
    return request_refuse(
        request, MHD_HTTP_UNAUTHORIZED,
        "a change needs the header 'Authorization: Bearer TOKEN', with the token in %s",
        request->site->token_path);
}

/* Lets a client make sure of us before it shows the token. */
void resource_identity(struct request *request)
{
    const struct site *site = request->site;
    const char *challenge = request_parameter(request, "challenge");
    g_autofree char *proof = challenge ? token_proof(site->token, site->url, challenge) : NULL;
    struct writer writer = {g_string_new(NULL)};
    g_autofree char *path = g_utf8_make_valid(site->token_path, -1);
    writer_open_object(&writer, NULL);
    writer_string(&writer, "token_file", path);
    writer_string(&writer, "proof", proof);
    writer_close_object(&writer);
    request_respond_json(request, &writer);
}
