/* The verdict: the summary, findings, alerts, and whether the monitor itself is well. */
#include "api/page.h"
#include "api/resources.h"
#include "checks/health/rulebook.h"
#include "formats/json_model.h"
#include "report/fattree_json.h"

#include <math.h>
#include <string.h>

enum alert_choice { ALERTS_FIRING, ALERTS_RESOLVED, ALERTS_ALL };

static const char *status_of(const struct view *view, enum severity worst)
{
    if (!view->vitals.seeing)
        return "unknown";
    return worst == SEVERITY_INFO ? "ok" : severity_names[worst];
}

static void write_summary(struct writer *writer, const struct view *view)
{
    const struct census *census = &view->census;
    enum severity worst = findings_worst(view->findings);
    unsigned firing = 0;
    for (unsigned i = 0; i < view->alerts->len; i++) {
        const struct alert *alert = view->alerts->pdata[i];
        firing += !alert->resolved_at_us;
        if (!alert->resolved_at_us)
            worst = MAX(worst, alert->finding->severity);
    }

    writer_open_object(writer, NULL);
    writer_string(writer, "fabric", view->fabric);
    writer_string(writer, "status", status_of(view, worst));
    writer_integer(writer, "switches", census->nodes[NODE_SWITCH]);
    writer_integer(writer, "adapters", census->nodes[NODE_ADAPTER]);
    writer_integer(writer, "routers", census->nodes[NODE_ROUTER]);
    writer_integer(writer, "aggregation_nodes", census->nodes[NODE_AGGREGATION]);
    writer_integer(writer, "links", census->links);
    writer_integer(writer, "ports_polled", census->ports_wanted);
    writer_integer(writer, "ports_read", census->ports_read);
    writer_integer(writer, "findings", view->findings->len);
    writer_integer(writer, "alerts_firing", firing);
    writer_integer(writer, "sweeps", view->vitals.sweeps);
    writer_number(writer, "sweep_seconds", view->vitals.sweeps ? view->vitals.sweep_seconds : NAN);
    writer_time(writer, "swept_at", view->snapshot ? view->snapshot->taken_at_us : 0);
    writer_number(writer, "age_seconds", round(view_age_seconds(view) * 1000) / 1000);
    writer_boolean(writer, "simulated", view->vitals.simulated);
    writer_string(writer, "version", FABWATCH_VERSION);
    writer_close_object(writer);
}

void resource_summary(struct request *request)
{
    struct writer writer = {g_string_new(NULL)};
    write_summary(&writer, request->view);
    request_respond_json(request, &writer);
}

void resource_fabrics(struct request *request)
{
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_open_array(&writer, "items");
    for (unsigned i = 0; i < request->views->len; i++)
        if (request_covers(request, request->views->pdata[i]))
            write_summary(&writer, request->views->pdata[i]);
    writer_close_array(&writer);
    writer_string(&writer, "next", NULL);
    writer_close_object(&writer);
    request_respond_json(request, &writer);
}

static bool fits(const struct finding *finding, const struct page_filter *filter)
{
    return (filter->severity < 0 || (int)finding->severity == filter->severity) &&
           (!filter->text || strcmp(finding->rule, filter->text) == 0) &&
           (!filter->guid || finding_is_about(finding, filter->guid));
}

/* A misspelt rule would match nothing, and so pass for a healthy fabric. */
static bool check_rule(struct request *request, const char *rule)
{
    return !rule || (!strpbrk(rule, "*?") && rulebook_knows(rule)) ||
           request_refuse(request, MHD_HTTP_BAD_REQUEST,
                          "there is no rule named '%s'; give one whole name", rule);
}

static void respond_filtered(struct request *request, const struct page_list *list, int choice,
                             uint32_t count)
{
    struct page_filter filter = {choice, -1, (char *)request_parameter(request, "rule")};
    if (check_rule(request, filter.text) &&
        request_choice(request, "severity", severity_names, SEVERITY_COUNT, &filter.severity) &&
        request_guid(request, "guid", &filter.guid))
        page_respond_sorted(request, list, &filter, count);
}

static char *finding_cursor(const struct view *view, uint32_t item)
{
    const struct finding *finding = view->findings->pdata[item];
    g_autofree char *identity = finding_identity(finding);
    return g_strconcat(finding->rule, ":", identity, NULL);
}

static char *finding_severity(const struct view *view, uint32_t item,
                              const struct page_filter *filter)
{
    return g_strdup_printf("%d", ((struct finding *)view->findings->pdata[item])->severity);
}

static char *finding_rule(const struct view *view, uint32_t item, const struct page_filter *filter)
{
    return g_strdup(((struct finding *)view->findings->pdata[item])->rule);
}

static bool finding_matches(const struct view *view, uint32_t item,
                            const struct page_filter *filter)
{
    return fits(view->findings->pdata[item], filter);
}

static void write_finding(struct writer *writer, const struct view *view, uint32_t item)
{
    writer_open_object(writer, NULL);
    json_model_finding_members(writer, view->findings->pdata[item]);
    writer_close_object(writer);
}

void resource_findings(struct request *request)
{
    static const struct page_order orders[] = {
        {"severity", finding_severity}, {"rule", finding_rule}, {0}};
    static const struct page_list list = {finding_matches, write_finding, finding_cursor, orders,
                                          "-severity"};
    /* Before the first sweep, an empty list would read as a sound fabric. */
    if (!request->view->vitals.seeing && !request->view->findings->len)
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the first sweep is not finished");
    else
        respond_filtered(request, &list, -1, request->view->findings->len);
}

static bool alert_matches(const struct view *view, uint32_t item, const struct page_filter *filter)
{
    const struct alert *alert = view->alerts->pdata[item];
    return fits(alert->finding, filter) &&
           filter->choice != (alert->resolved_at_us ? ALERTS_FIRING : ALERTS_RESOLVED);
}

static void write_alert(struct writer *writer, const struct view *view, uint32_t item)
{
    view_write_alert(writer, view, view->alerts->pdata[item]);
}

static char *alert_cursor(const struct view *view, uint32_t item)
{
    return g_strdup(((struct alert *)view->alerts->pdata[item])->id);
}

static char *alert_start(const struct view *view, uint32_t item, const struct page_filter *filter)
{
    return g_strdup_printf("%" PRId64, ((struct alert *)view->alerts->pdata[item])->started_at_us);
}

static char *alert_severity(const struct view *view, uint32_t item,
                            const struct page_filter *filter)
{
    const struct alert *alert = view->alerts->pdata[item];
    return g_strdup_printf("%d %" PRId64, alert->finding->severity, alert->started_at_us);
}

void resource_alerts(struct request *request)
{
    static const struct page_order orders[] = {
        {"started_at", alert_start}, {"severity", alert_severity}, {0}};
    static const struct page_list list = {alert_matches, write_alert, alert_cursor, orders,
                                          "-started_at"};
    static const char *const states[] = {"firing", "resolved", "all"};
    int state = ALERTS_FIRING;
    if (request_choice(request, "state", states, G_N_ELEMENTS(states), &state))
        respond_filtered(request, &list, state, request->view->alerts->len);
}

void resource_fattree(struct request *request)
{
    if (!request->view->fattree) {
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                       "the fat tree cannot be checked now; /api/v1/findings says why");
        return;
    }
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_boolean(&writer, "simulated", request->view->vitals.simulated);
    fattree_json_members(&writer, request->view->fattree);
    writer_close_object(&writer);
    request_respond_json(request, &writer);
}

void resource_healthz(struct request *request)
{
    request_respond_text(request, MHD_HTTP_OK, "ok\n");
}

void resource_readyz(struct request *request)
{
    for (unsigned i = 0; i < request->views->len; i++) {
        const struct view *view = request->views->pdata[i];
        if (view->vitals.seeing || !request_covers(request, view))
            continue;
        bool several = request->views->len > 1;
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "%s%s%s", several ? view->fabric : "",
                       several ? ": " : "",
                       view->findings->len ? ((struct finding *)view->findings->pdata[0])->message
                                           : "the first sweep is not finished");
        return;
    }
    request_respond_text(request, MHD_HTTP_OK, "ready\n");
}
