/* What on-call looks at beside the list of alerts: silences, marks, hosts, cables and receivers. */
#include "api/page.h"
#include "api/resources.h"
#include "checks/health/cables.h"
#include "checks/health/host_verdict.h"
#include "formats/json_model.h"
#include "model/host.h"

#include <string.h>

enum { MAX_PORTS_IN_A_VERDICT = 200 };

void resource_alert(struct request *request)
{
    const struct view *view = request->view;
    for (unsigned i = 0; i < view->alerts->len; i++) {
        const struct alert *alert = view->alerts->pdata[i];
        if (strcmp(alert->id, request->captures[0]) == 0) {
            struct writer writer = {g_string_new(NULL)};
            view_write_alert(&writer, view, alert);
            request_respond_json(request, &writer);
            return;
        }
    }
    request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no alert %s; old ones are in the events",
                   request->captures[0]);
}

enum silence_choice { SILENCES_ACTIVE, SILENCES_ENDED, SILENCES_ALL };

static bool silence_matches(const struct view *view, uint32_t item,
                            const struct page_filter *filter)
{
    const struct silence *silence = view->silences->pdata[item];
    return filter->choice != (silence->ended_at_us ? SILENCES_ACTIVE : SILENCES_ENDED);
}

static void write_silence(struct writer *writer, const struct view *view, uint32_t item)
{
    writer_open_object(writer, NULL);
    silence_json_members(writer, view->silences->pdata[item]);
    writer_close_object(writer);
}

static char *silence_cursor(const struct view *view, uint32_t item)
{
    return g_strdup_printf("%" PRIu64, ((struct silence *)view->silences->pdata[item])->id);
}

static char *silence_id(const struct view *view, uint32_t item, const struct page_filter *filter)
{
    return silence_cursor(view, item);
}

void resource_silences(struct request *request)
{
    static const char *const states[] = {"active", "ended", "all"};
    static const struct page_order orders[] = {{"id", silence_id}, {0}};
    static const struct page_list list = {silence_matches, write_silence, silence_cursor, orders,
                                          "-id"};
    struct page_filter filter = {SILENCES_ACTIVE};
    if (request_choice(request, "state", states, G_N_ELEMENTS(states), &filter.choice))
        page_respond_sorted(request, &list, &filter, request->view->silences->len);
}

static void write_mark_verdict(struct writer *writer, const struct view *view,
                               const struct mark *mark, unsigned most_findings)
{
    g_autoptr(GPtrArray) findings = findings_new();
    struct mark_result result = {MARK_UNKNOWN};
    if (view->vitals.seeing)
        result = mark_judge(mark, view->snapshot, most_findings, findings);
    writer_open_object(writer, NULL);
    mark_json_members(writer, mark);
    writer_string(writer, "verdict", mark_verdict_names[result.verdict]);
    writer_open_object(writer, "ports");
    for (enum mark_verdict verdict = 0; verdict < MARK_VERDICT_COUNT; verdict++)
        writer_integer(writer, mark_verdict_names[verdict], result.ports[verdict]);
    writer_close_object(writer);
    if (most_findings)
        json_model_findings(writer, "findings", findings);
    writer_close_object(writer);
}

static void write_mark(struct writer *writer, const struct view *view, uint32_t item)
{
    write_mark_verdict(writer, view, view->marks->pdata[item], 0);
}

static char *mark_cursor(const struct view *view, uint32_t item)
{
    return g_strdup(((struct mark *)view->marks->pdata[item])->name);
}

static char *mark_name(const struct view *view, uint32_t item, const struct page_filter *filter)
{
    return mark_cursor(view, item);
}

void resource_marks(struct request *request)
{
    static const struct page_order orders[] = {{"name", mark_name}, {0}};
    static const struct page_list list = {NULL, write_mark, mark_cursor, orders, "name", true};
    page_respond_sorted(request, &list, &(struct page_filter){0}, request->view->marks->len);
}

void resource_mark(struct request *request)
{
    const struct view *view = request->view;
    for (unsigned i = 0; i < view->marks->len; i++) {
        const struct mark *mark = view->marks->pdata[i];
        if (strcmp(mark->name, request->captures[0]) == 0) {
            struct writer writer = {g_string_new(NULL)};
            write_mark_verdict(&writer, view, mark, MAX_PORTS_IN_A_VERDICT);
            request_respond_json(request, &writer);
            return;
        }
    }
    request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no mark named '%s'",
                   request->captures[0]);
}

void resource_host(struct request *request)
{
    const struct view *view = request->view;
    const struct snapshot *fabric = request_snapshot(request);
    if (!fabric)
        return;
    const GArray *adapters =
        host_verdict_find(fabric, view_hosts(request->view), request->captures[0]);
    if (!adapters) {
        request_refuse(request, MHD_HTTP_NOT_FOUND,
                       "no adapter on the fabric is named for the host '%s'", request->captures[0]);
        return;
    }
    struct host_verdict verdict =
        host_verdict(fabric, adapters, view->findings, view->vitals.seeing);
    g_autofree char *name = host_name(&fabric->nodes[g_array_index(adapters, uint32_t, 0)]),
                    *reason = verdict.reason;
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_string(&writer, "name", name);
    writer_string(&writer, "verdict", verdict_names[verdict.verdict]);
    writer_string(&writer, "reason", reason);
    writer_boolean(&writer, "simulated", view->vitals.simulated);
    writer_open_array(&writer, "ports");
    for (unsigned i = 0; i < adapters->len; i++) {
        const struct node *adapter = &fabric->nodes[g_array_index(adapters, uint32_t, i)];
        for (uint32_t port = adapter->first_port; port < node_end_port(adapter); port++)
            json_model_port(&writer, fabric, port);
    }
    writer_close_array(&writer);
    writer_close_object(&writer);
    request_respond_json(request, &writer);
}

static void write_cable(struct writer *writer, const struct view *view, uint32_t item)
{
    const struct cable_record *record = &g_array_index(view->cables, struct cable_record, item);
    const struct port *port = &view->snapshot->ports[record->port];
    writer_open_object(writer, NULL);
    json_model_end(writer, "a", view->snapshot, record->port);
    json_model_end(writer, "b", view->snapshot, port_far_end(port));
    writer_boolean(writer, "up", port->peer != NO_INDEX);
    writer_integer(writer, "flaps", record->flaps);
    writer_integer(writer, "recoveries", record->recoveries);
    writer_integer(writer, "errors", record->errors);
    writer_number(writer, "bit_error_rate_5m", record->short_bit_error_rate);
    writer_number(writer, "bit_error_rate_24h", record->long_bit_error_rate);
    writer_close_object(writer);
}

static char *place_cursor(const struct view *view, uint32_t item)
{
    return g_strdup_printf("%u", item + 1);
}

static void respond_by_place(struct request *request, const struct page_list *list, uint32_t count)
{
    uint64_t first = 0;
    if (request_integer(request, "after", 0, UINT32_MAX, &first))
        page_respond(request, list, &(struct page_filter){0}, first, count);
}

void resource_cables(struct request *request)
{
    static const struct page_list list = {NULL, write_cable, place_cursor, .has_counters = true};
    if (request_sight(request))
        respond_by_place(request, &list, request->view->cables->len);
}

static void write_receiver(struct writer *writer, const struct view *view, uint32_t item)
{
    const struct receiver_status *status =
        &g_array_index(view->receivers, struct receiver_status, item);
    writer_open_object(writer, NULL);
    writer_string(writer, "name", status->receiver->name);
    writer_string(writer, "type", receiver_type_names[status->receiver->type]);
    writer_string(writer, "severity", severity_names[status->receiver->severity]);
    writer_integer(writer, "waiting", status->waiting);
    writer_integer(writer, "delivered", status->delivered);
    writer_integer(writer, "failures", status->failures);
    writer_integer(writer, "shed", status->shed);
    writer_string(writer, "failure", *status->failure ? status->failure : NULL);
    writer_close_object(writer);
}

void resource_receivers(struct request *request)
{
    static const struct page_list list = {NULL, write_receiver, place_cursor};
    respond_by_place(request, &list, request->view->receivers->len);
}
