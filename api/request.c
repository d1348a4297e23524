#include "api/request.h"

#include "api/csv_table.h"
#include "model/text.h"

#include <string.h>

#define JSON_TYPE "application/json"

/* Headers must fit in a connection's buffer, and in a proxy's. */
enum { MAX_LINK_BYTES = 2048 };

bool request_accepts_gzip(const struct request *request)
{
    const char *accepted = request_header(request, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    const char *gzip = accepted ? strcasestr(accepted, "gzip") : NULL;
    if (!gzip)
        return false;
    const char *weight = strstr(gzip, "q=");
    return !weight || weight > gzip + strcspn(gzip, ",") || g_ascii_strtod(weight + 2, NULL) > 0;
}

bool request_holds_tag(const struct request *request, const char *weak_etag)
{
    const char *held = request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    return held && (strstr(held, weak_etag + strlen("W/")) || strcmp(held, "*") == 0);
}

static void add_cors_headers(const struct request *request, struct MHD_Response *response)
{
    static const struct header headers[] = {
        {"Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE"},
        {"Access-Control-Allow-Headers",
         "Authorization, Content-Type, If-None-Match, Last-Event-ID"},
        {"Access-Control-Expose-Headers", "ETag, Link, Retry-After"},
        {"Access-Control-Max-Age", "600"},
    };
    const char *origin = request_allowed_origin(request);
    if (!origin)
        return;
    MHD_add_response_header(response, MHD_HTTP_HEADER_ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i].name, headers[i].value);
}

void request_queue(struct request *request, unsigned status, const char *content_type,
                   struct MHD_Response *response)
{
    if (!response)
        return;
    const struct header *extra = &request->extra_header;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, "Accept-Encoding, Origin");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (extra->value)
        MHD_add_response_header(response, extra->name, extra->value);
    /* A client that is told to wait must not hold a place meanwhile. */
    if (g_strcmp0(extra->name, MHD_HTTP_HEADER_RETRY_AFTER) == 0)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    add_cors_headers(request, response);
    request->outcome = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
}

/* Tags are weak, because they are the same with and without gzip. */
static void send_body(struct request *request, unsigned status, const char *content_type,
                      struct body_source source)
{
    struct body *body = body_new(source);
    uint64_t tag = status == MHD_HTTP_OK && !request->is_change ? body_tag(body) : 0;
    char etag[24];
    g_snprintf(etag, sizeof etag, "W/\"%016" PRIx64 "\"", tag);
    if (tag && request_holds_tag(request, etag)) {
        body_free(body);
        body = body_new(body_from_text(g_string_new(NULL)));
        status = MHD_HTTP_NOT_MODIFIED;
    }
    struct MHD_Response *response = body_response(body, request_accepts_gzip(request));
    if (response && tag)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ETAG, etag);
    request_queue(request, status, content_type, response);
}

void request_respond_page(struct request *request, struct body_source body, const char *next)
{
    g_autofree char *link =
        next && strlen(next) <= MAX_LINK_BYTES ? g_strdup_printf("<%s>; rel=\"next\"", next) : NULL;
    request->extra_header = (struct header){MHD_HTTP_HEADER_LINK, link};
    send_body(request, MHD_HTTP_OK, request_wants_csv(request) ? CSV_TABLE_TYPE : JSON_TYPE, body);
}

static void respond_as_csv(struct request *request, struct body_source body)
{
    g_autoptr(GString) text = body_collect(body);
    json_auto_t *list = csv_table_parse(text);
    const json_t *items = json_object_get(list, "items");
    g_autoptr(GPtrArray) columns = csv_table_columns(request->path, request->view);
    GString *csv = g_string_new(NULL);
    csv_table_append_heading(csv, columns);
    for (size_t i = 0; i < json_array_size(items); i++)
        csv_table_append_row(csv, columns, json_array_get(items, i));
    request_respond_page(request, body_from_text(csv),
                         json_string_value(json_object_get(list, "next")));
}

void request_respond(struct request *request, unsigned status, const char *content_type,
                     struct body_source body)
{
    if (status == MHD_HTTP_OK && !request->is_change && request_wants_csv(request))
        respond_as_csv(request, body);
    else
        send_body(request, status, content_type, body);
}

void request_respond_text(struct request *request, unsigned status, const char *text)
{
    request_respond(request, status, "text/plain; charset=utf-8",
                    body_from_text(g_string_new(text)));
}

void request_respond_json(struct request *request, struct writer *writer)
{
    request_respond(request, MHD_HTTP_OK, JSON_TYPE,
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

bool request_wants_csv(const struct request *request)
{
    const char *format = request_parameter(request, "format");
    return format && g_ascii_strcasecmp(format, "csv") == 0 && csv_table_exists(request->path);
}

const char *request_allowed_origin(const struct request *request)
{
    const char *origin = request_header(request, MHD_HTTP_HEADER_ORIGIN);
    for (char **allowed = request->view->config->http.allowed_origins;
         origin && allowed && *allowed; allowed++)
        if (g_ascii_strcasecmp(origin, *allowed) == 0)
            return origin;
    return NULL;
}

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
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

static bool read_guid(struct request *request, const char *name, const char *text, uint64_t *guid)
{
    return (guid_parse(text, guid) && *guid) ||
           request_refuse(request, MHD_HTTP_BAD_REQUEST,
                          "%s must be hexadecimal and not zero, not '%s'", name, text);
}

bool request_guid(struct request *request, const char *name, uint64_t *guid)
{
    const char *text = request_parameter(request, name);
    return !text || read_guid(request, name, text, guid);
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

bool request_sight(struct request *request)
{
    return request->view->vitals.seeing ||
           request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                          "the fabric cannot be seen now; /readyz says why");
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
    if (!read_guid(request, "guid", guid_text, &guid))
        return NO_INDEX;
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
