#include "api/router.h"

#include "api/access.h"
#include "api/csv_table.h"
#include "api/past.h"
#include "api/resources.h"

#include <string.h>

/* schema/openapi.json, which a test holds to these routes. */
extern const char *const schema_openapi[];

static void resource_openapi(struct request *request)
{
    request_respond_json(request, &(struct writer){g_string_new(*schema_openapi)});
}

#define PAGED "limit after"
#define UFM_PAGED "page_number rpp"
#define RANGE "from to last"

enum route_trait {
    SPANS_FABRICS = 1 << 0, /* needs no `fabric` even where there are several */
    NEEDS_NO_TOKEN = 1 << 1,
    PUBLIC = SPANS_FABRICS | NEEDS_NO_TOKEN,
};

static const struct route_entry {
    const char *pattern; /* a {name} matches one segment */
    void (*resource)(struct request *request);
    const char *parameters; /* besides `fabric`, and `format` where there is a CSV table */
    unsigned traits;
} routes[] = {
    {"/", resource_dashboard, "", PUBLIC},
    {"/dashboard.js", resource_dashboard, "", PUBLIC},
    {"/dashboard.css", resource_dashboard, "", PUBLIC},
    {"/icon.svg", resource_dashboard, "", PUBLIC},
    {"/api/v1/fabrics", resource_fabrics, "", SPANS_FABRICS},
    {"/api/v1/summary", resource_summary, ""},
    {"/api/v1/alerts", resource_alerts, "state rule severity guid sort " PAGED},
    {"/api/v1/alerts/{id}", resource_alert, ""},
    {"/api/v1/silences", resource_silences, "state sort " PAGED},
    {"/api/v1/marks", resource_marks, "sort " PAGED},
    {"/api/v1/marks/{name}", resource_mark, ""},
    {"/api/v1/hosts/{name}", resource_host, ""},
    {"/api/v1/cables", resource_cables, PAGED},
    {"/api/v1/receivers", resource_receivers, PAGED},
    {"/api/v1/findings", resource_findings, "rule severity guid sort " PAGED},
    {"/api/v1/events", resource_events, "type guid port from to " PAGED},
    {"/api/v1/diff", resource_diff, RANGE},
    {"/api/v1/top", resource_top, "metric by limit " RANGE},
    {"/api/v1/job", resource_job, "hosts limit " RANGE},
    {"/api/v1/traffic", resource_traffic, RANGE},
    {"/api/v1/fattree", resource_fattree, "at"},
    {"/api/v1/baseline", resource_baseline, ""},
    {"/api/v1/plan", resource_plan, "format"},
    {"/api/v1/sm", resource_sm, ""},
    {"/api/v1/routes", resource_routes, "guid"},
    {"/api/v1/trace", resource_trace, "from to"},
    {"/api/v1/search", resource_search, "at q sort " PAGED},
    {"/api/v1/nodes", resource_nodes, "at type name sort " PAGED},
    {"/api/v1/nodes/{guid}", resource_node, "at"},
    {"/api/v1/links", resource_links, "at guid name speed sort " PAGED},
    {"/api/v1/ports", resource_ports, "at guid name state sort " PAGED},
    {"/api/v1/ports/{guid}/{port}", resource_port, "at"},
    {"/api/v1/ports/{guid}/{port}/history", resource_port_history, "counter step format " RANGE},
    {"/api/v1/stream", resource_stream, "after"},
    {"/api/v1/identity", resource_identity, "challenge", PUBLIC},
    {"/metrics", resource_metrics, "detail", SPANS_FABRICS},
    {"/openapi.json", resource_openapi, "", PUBLIC},
    {"/healthz", resource_healthz, "", PUBLIC},
    {"/readyz", resource_readyz, "", PUBLIC},
    {"/ufmRest/resources/systems", resource_ufm_systems, "type " UFM_PAGED},
    {"/ufmRest/resources/systems/{id}", resource_ufm_systems, ""},
    {"/ufmRest/resources/ports", resource_ufm_ports, "system active show_disabled " UFM_PAGED},
    {"/ufmRest/resources/links", resource_ufm_links,
     "system cable_info monitoring_counters_info " UFM_PAGED},
    {"/ufmRest/app/events", resource_ufm_events, "object_name type category severity"},
    {"/ufmRest/app/events/{id}", resource_ufm_event, ""},
    {"/ufmRest/app/alarms", resource_ufm_alarms, ""},
    {"/ufmRest/app/alarms/{id}", resource_ufm_alarm, ""},
    {"/ufmRest/app/versioning", resource_ufm_versioning, ""},
    {"/ufmRest/app/ufm_version", resource_ufm_version, "", SPANS_FABRICS},
};

static void clear_captures(struct request *request)
{
    for (size_t i = 0; i < REQUEST_MAX_CAPTURES; i++)
        g_clear_pointer(&request->captures[i], g_free);
}

/* UFM's three prefixes differ only in how a client signs in. */
static void skip_ufm_prefix(const char **pattern, const char **path)
{
    if (g_str_has_prefix(*pattern, "/ufmRest/") &&
        (g_str_has_prefix(*path, "/ufmRestV2/") || g_str_has_prefix(*path, "/ufmRestV3/"))) {
        *pattern = strchr(*pattern + 1, '/');
        *path = strchr(*path + 1, '/');
    }
}

static bool matches(struct request *request, const char *pattern)
{
    const char *path = request->path;
    skip_ufm_prefix(&pattern, &path);
    clear_captures(request);
    for (size_t captured = 0; *pattern && *path;) {
        if (*pattern == '{') {
            size_t length = strcspn(path, "/");
            request->captures[captured++] = g_strndup(path, length);
            path += length;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*pattern &&
           (!*path || (strcmp(path, "/") == 0 && g_str_has_prefix(request->path, "/ufmRest")));
}

struct parameter_check {
    char **known;
    const char *unknown;
};

static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    struct parameter_check *check = context;
    if (*name && !g_strv_contains((const char *const *)check->known, name))
        check->unknown = name;
    return MHD_YES;
}

/* A misspelt filter must not quietly give the unfiltered answer. */
static bool check_parameters(struct request *request, const struct route_entry *route)
{
    static const char *const formats[] = {"json", "csv"};
    bool is_table = csv_table_exists(request->path);
    g_autofree char *names =
        g_strconcat(route->parameters, is_table ? " format" : "", " fabric", NULL);
    g_auto(GStrv) known = g_strsplit(g_strchug(names), " ", 0);
    struct parameter_check check = {known};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, check_parameter, &check);
    if (check.unknown)
        return request_refuse(request, MHD_HTTP_BAD_REQUEST,
                              "there is no parameter '%s' here; there are: %s", check.unknown,
                              names);
    return !is_table ||
           request_choice(request, "format", formats, G_N_ELEMENTS(formats), &(int){0});
}

static bool choose_fabric(struct request *request, bool optional)
{
    const char *name = request_parameter(request, "fabric");
    if (!name && (optional || request->views->len == 1))
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < request->views->len; i++) {
        struct view *view = request->views->pdata[i];
        if (g_strcmp0(name, view->fabric) == 0) {
            view_unref(request->view);
            request->view = view_ref(view);
            return true;
        }
        g_string_append_printf(names, "%s%s", i ? ", " : "", view->fabric);
    }
    if (name)
        return request_refuse(request, MHD_HTTP_BAD_REQUEST, "fabric must be one of %s; not '%s'",
                              names->str, name);
    return request_refuse(request, MHD_HTTP_BAD_REQUEST,
                          "there are several fabrics: add the parameter fabric, with one of %s",
                          names->str);
}

static void apply_change(struct request *request, const struct change_desk *desk,
                         const struct change_route *route, const GString *body)
{
    json_error_t problem;
    json_auto_t *object = body->len
                              ? json_loadb(body->str, body->len, JSON_REJECT_DUPLICATES, &problem)
                              : json_object();
    if (!json_is_object(object)) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "the body must be a JSON object%s%s",
                       object ? "" : ": ", object ? "" : problem.text);
        return;
    }
    g_autoptr(GError) error = NULL;
    struct change change = {
        request->captures[0], object, {g_string_new(NULL)}, .fabric = request->view->fabric};
    if (desk->apply(desk->context, route->action, &change, &error)) {
        request_respond(request, change.status ? change.status : MHD_HTTP_OK, "application/json",
                        body_from_text(g_string_append_c(change.reply.out, '\n')));
        return;
    }
    g_string_free(change.reply.out, TRUE);
    request_refuse(request, change.status ? change.status : MHD_HTTP_BAD_REQUEST, "%s",
                   error->message);
}

static const struct route_entry *find_route(struct request *request)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
        if (matches(request, routes[i].pattern))
            return &routes[i];
    return NULL;
}

static void refuse_unrouted(struct request *request, const struct change_desk *desk,
                            const char *method)
{
    g_autoptr(GString) allowed = g_string_new(find_route(request) ? "GET, HEAD" : "");
    for (const struct change_route *route = desk->routes; route->method; route++)
        if (matches(request, route->pattern))
            g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
    if (!allowed->len) {
        request_refuse(request, MHD_HTTP_NOT_FOUND,
                       "there is nothing at %s; /openapi.json lists the paths", request->path);
        return;
    }
    request->extra_header = (struct header){MHD_HTTP_HEADER_ALLOW, allowed->str};
    request_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "%s takes %s; not %s", request->path,
                   allowed->str, method);
}

static void dispatch(struct request *request, const struct change_desk *desk, const char *method,
                     const GString *body)
{
    for (const struct change_route *route = desk->routes; route->method; route++) {
        if (strcmp(method, route->method) == 0 && matches(request, route->pattern)) {
            if (access_check_admin(request) &&
                check_parameters(request, &(struct route_entry){.parameters = ""}) &&
                choose_fabric(request, false))
                apply_change(request, desk, route, body);
            return;
        }
    }
    const struct route_entry *route = !request->is_change ? find_route(request) : NULL;
    if (strcmp(method, MHD_HTTP_METHOD_OPTIONS) == 0)
        access_answer_preflight(request);
    else if (strcmp(method, MHD_HTTP_METHOD_POST) == 0 && strcmp(request->path, "/dologin") == 0)
        access_log_in(request, body);
    else if (!route)
        refuse_unrouted(request, desk, method);
    else if ((route->traits & NEEDS_NO_TOKEN || access_check_reader(request)) &&
             check_parameters(request, route) &&
             choose_fabric(request, route->traits & SPANS_FABRICS) &&
             past_enter(request, route->resource == resource_fattree))
        route->resource(request);
}

void router_dispatch(struct request *request, const struct change_desk *desk, const char *method,
                     const GString *body)
{
    request->is_change =
        strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0;
    dispatch(request, desk, method, body);
    clear_captures(request);
}
