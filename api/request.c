#include "api/request.h"

#include "model/text.h"

#include <string.h>

static bool accepts_gzip(const struct request *request)
{
    const char *accepted = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND,
                                                       MHD_HTTP_HEADER_ACCEPT_ENCODING);
    const char *gzip = accepted ? strcasestr(accepted, "gzip") : NULL;
    if (!gzip)
        return false;
    const char *weight = strstr(gzip, "q=");
    return !weight || weight > gzip + strcspn(gzip, ",") || g_ascii_strtod(weight + 2, NULL) > 0;
}

void request_respond(struct request *request, unsigned status, const char *content_type,
                     struct body_source body)
{
    struct MHD_Response *response = body_response(body, accepts_gzip(request));
    if (!response)
        return;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    request->outcome = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
}

void request_respond_text(struct request *request, unsigned status, const char *text)
{
    request_respond(request, status, "text/plain; charset=utf-8",
                    body_from_text(g_string_new(text)));
}

void request_respond_json(struct request *request, struct writer *writer)
{
    request_respond(request, MHD_HTTP_OK, "application/json",
                    body_from_text(g_string_append_c(writer->out, '\n')));
}

bool request_refuse(struct request *request, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *detail = text_clean(raw, G_MAXSSIZE);

    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_string(&writer, "type", "about:blank");
    writer_string(&writer, "title", MHD_get_reason_phrase_for(status));
    writer_integer(&writer, "status", status);
    writer_string(&writer, "detail", detail);
    writer_close_object(&writer);
    request_respond(request, status, "application/problem+json",
                    body_from_text(g_string_append_c(writer.out, '\n')));
    return false;
}

const char *request_parameter(const struct request *request, const char *name)
{
    const char *value = NULL;
    if (MHD_lookup_connection_value_n(request->connection, MHD_GET_ARGUMENT_KIND, name,
                                      strlen(name), &value, NULL) != MHD_YES)
        return NULL;
    return value ? value : "";
}

bool request_integer(struct request *request, const char *name, uint64_t minimum, uint64_t maximum,
                     uint64_t *value)
{
    const char *text = request_parameter(request, name);
    return !text || g_ascii_string_to_unsigned(text, 10, minimum, maximum, value, NULL) ||
           request_refuse(request, MHD_HTTP_BAD_REQUEST,
                          "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                          name, minimum, maximum, text);
}

bool request_choice(struct request *request, const char *name, const char *const *choices,
                    size_t count, int *index)
{
    const char *text = request_parameter(request, name);
    if (!text || (*index = text_index(choices, count, text)) >= 0)
        return true;
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (choices[i])
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", choices[i]);
    return request_refuse(request, MHD_HTTP_BAD_REQUEST, "%s must be one of %s; not '%s'", name,
                          list->str, text);
}

bool request_time(struct request *request, const char *name, int64_t *wall_us)
{
    const char *text = request_parameter(request, name);
    return !text || text_to_time(text, wall_us) ||
           request_refuse(request, MHD_HTTP_BAD_REQUEST,
                          "%s must be an RFC 3339 time, as 2027-01-31T09:00:00Z, not '%s'", name,
                          text);
}

bool request_covers(const struct request *request, const struct view *view)
{
    return view == request->view || !request_parameter(request, "fabric");
}

const struct snapshot *request_snapshot(struct request *request)
{
    if (!request->view->snapshot)
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                       "the fabric has not been swept yet; /readyz says why");
    return request->view->snapshot;
}

uint32_t request_node(struct request *request, const char *guid_text)
{
    uint64_t guid;
    if (!guid_parse(guid_text, &guid)) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "guid must be hexadecimal, not '%s'",
                       guid_text);
        return NO_INDEX;
    }
    const struct snapshot *snapshot = request_snapshot(request);
    uint32_t node = snapshot ? snapshot_find_node(snapshot, guid) : NO_INDEX;
    if (snapshot && node == NO_INDEX)
        request_refuse(request, MHD_HTTP_NOT_FOUND,
                       "no node on the fabric has the GUID " GUID_FORMAT, guid);
    return node;
}

uint32_t request_captured_port(struct request *request)
{
    uint64_t number;
    if (!g_ascii_string_to_unsigned(request->captures[1], 10, 0, UINT32_MAX, &number, NULL)) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "port must be a number, not '%s'",
                       request->captures[1]);
        return NO_INDEX;
    }
    uint32_t index = request_node(request, request->captures[0]);
    if (index == NO_INDEX)
        return NO_INDEX;
    const struct node *node = &request->view->snapshot->nodes[index];
    uint32_t port = node_port(node, number);
    if (port == NO_INDEX)
        request_refuse(request, MHD_HTTP_NOT_FOUND, "%s has no port %" PRIu64, node->name, number);
    return port;
}
