/* Subnet managers, routes and traces, as of the last sweep and the last reading of the tables. */
#include "api/resources.h"
#include "report/subnet_json.h"

/* The rules that `fabwatch sm` runs, and those of `fabwatch routes`. */
static const char *const manager_rules[] = {
    "sm-",      "sa-",      "lid",   "guid-", "description-", "port-not-active",
    "link-mtu", "link-vl-", "pkey-", NULL};
static const char *const route_rules[] = {"route-", "sm-stalled", NULL};

static GPtrArray *select_findings(const struct view *view, const char *const *prefixes)
{
    GPtrArray *selected = findings_new();
    for (unsigned i = 0; i < view->findings->len; i++) {
        const struct finding *finding = view->findings->pdata[i];
        for (const char *const *prefix = prefixes; *prefix; prefix++)
            if (g_str_has_prefix(finding->rule, *prefix))
                g_ptr_array_add(selected, finding_ref(finding));
    }
    return selected;
}

static bool require_tables(struct request *request)
{
    const struct view *view = request->view;
    if (!request_sight(request))
        return false;
    if (view->snapshot->kind != FABRIC_INFINIBAND || !view->config->table_interval_us)
        return request_refuse(request, MHD_HTTP_NOT_FOUND, "the forwarding tables are not read: %s",
                              view->config->table_interval_us ? "this fabric is not InfiniBand"
                                                              : "table_interval is 0");
    return view->routes.routes || request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                                                 "the forwarding tables have not been read yet");
}

static struct writer begin(const struct view *view, const char *time_key, int64_t wall_us)
{
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_boolean(&writer, "simulated", view->vitals.simulated);
    writer_time(&writer, time_key, wall_us);
    return writer;
}

static void end(struct request *request, struct writer *writer)
{
    writer_close_object(writer);
    request_respond_json(request, writer);
}

void resource_sm(struct request *request)
{
    const struct view *view = request->view;
    if (!request_sight(request))
        return;
    g_autoptr(GPtrArray) findings = select_findings(view, manager_rules);
    struct writer writer = begin(view, "swept_at", view->snapshot->taken_at_us);
    subnet_json_managers(&writer, view->snapshot, findings);
    end(request, &writer);
}

void resource_routes(struct request *request)
{
    const struct view *view = request->view;
    const char *guid = request_parameter(request, "guid");
    uint32_t node = NO_INDEX;
    if (!require_tables(request) || (guid && (node = request_node(request, guid)) == NO_INDEX))
        return;
    g_autoptr(GPtrArray) findings = select_findings(view, route_rules);
    struct writer writer = begin(view, "tables_read_at", view->routes.read_at_us);
    subnet_json_routes(&writer, view->routes.routes, findings);
    if (guid)
        subnet_json_loads(&writer, view->routes.routes, view->snapshot->nodes[node].guid);
    end(request, &writer);
}

static bool find_end(struct request *request, const char *name, struct trace_end *found)
{
    const char *text = request_parameter(request, name);
    g_autoptr(GError) error = NULL;
    if (!text)
        return request_refuse(request, MHD_HTTP_BAD_REQUEST,
                              "'%s' is missing: give a host or node name, a GUID or a LID", name);
    return trace_find_end(request->view->snapshot, text, found, &error) ||
           request_refuse(request, MHD_HTTP_NOT_FOUND, "%s: %s", name, error->message);
}

/* Tables read before a host came up say nothing of the way to it. */
static struct trace follow(const struct view *view, struct trace_end from, struct trace_end to)
{
    const bool *steady = g_bytes_get_data(view->routes.steady_lids, NULL);
    g_autoptr(Tables) tables = steady[to.lid] ? tables_ref(view->routes.tables) : tables_new();
    return trace_follow(view->snapshot, tables, from, to);
}

void resource_trace(struct request *request)
{
    const struct view *view = request->view;
    struct trace_end from = {0}, to = {0};
    if (!require_tables(request) || !find_end(request, "from", &from) ||
        !find_end(request, "to", &to))
        return;
    struct trace there = follow(view, from, to), back = follow(view, to, from);
    g_autoptr(GPtrArray) findings = findings_new();
    trace_check(view->snapshot, &there, view->findings, findings);
    trace_check(view->snapshot, &back, view->findings, findings);
    struct writer writer = begin(view, "tables_read_at", view->routes.read_at_us);
    subnet_json_traces(&writer, view->snapshot, &there, &back, findings);
    end(request, &writer);
    trace_clear(&there);
    trace_clear(&back);
}
