#include "daemon/alerts/desk_actions.h"

#include "daemon/alerts/desk.h"
#include "model/error.h"
#include "model/text.h"

#include <microhttpd.h>
#include <string.h>

enum {
    MAX_TEXT_BYTES = 1000,
    MAX_SILENCES = 1000,
    MAX_MARKS = 100,
    MAX_MARK_NAME = 64,
    MAX_SILENCE_DAYS = 366
};

#define SELECTION_FORMAT "s?s, s?s, s?s"
#define SELECTION_FIELDS(request)                                                                  \
    "hosts", &(request).hosts, "switch", &(request).switch_name, "cable", &(request).cable

static bool refuse_body(const json_error_t *problem, GError **error)
{
    return error_set(error, "the body is wrong: %s", problem->text);
}

static bool take_text(char **field, const char *name, const char *text, GError **error)
{
    *field = g_strstrip(text_clean(text, G_MAXSSIZE));
    return (**field && strlen(*field) <= MAX_TEXT_BYTES) ||
           error_set(error, "%s must have from 1 to %d bytes of text", name, MAX_TEXT_BYTES);
}

struct silence_request {
    struct selection_request selection;
    const char *kind, *owner, *reason, *rule, *alert, *expires_at;
    double duration_seconds;
};

static bool set_expiry(struct silence *silence, const struct silence_request *request,
                       GError **error)
{
    double seconds = request->duration_seconds;
    if (!request->expires_at == (seconds == 0))
        return error_set(error, "give either duration_seconds or expires_at");
    if (request->expires_at && !text_to_time(request->expires_at, &silence->expires_at_us))
        return error_set(error, "expires_at must be an RFC 3339 time, not '%s'",
                         request->expires_at);
    if (request->expires_at)
        seconds = (silence->expires_at_us - silence->created_at_us) / 1e6;
    if (seconds <= 0 || seconds > MAX_SILENCE_DAYS * (G_TIME_SPAN_DAY / 1e6))
        return error_set(error, "the expiry must be in the future, and within %d days",
                         MAX_SILENCE_DAYS);
    silence->expires_at_us = silence->created_at_us + (int64_t)(seconds * 1e6 + 0.5);
    return true;
}

static bool fill_silence(struct silence *silence, const struct silence_request *request,
                         const struct desk *desk, GError **error)
{
    silence->is_acknowledgement = strcmp(request->kind, "acknowledgement") == 0;
    silence->rule = g_strdup(request->rule);
    silence->alert = g_strdup(request->alert);
    if (!silence->is_acknowledgement && strcmp(request->kind, "silence") != 0)
        return error_set(error, "kind must be silence or acknowledgement, not '%s'", request->kind);
    if (!silence->scope && !request->rule && !request->alert)
        return error_set(
            error, "say what it covers: hosts, switch, cable, rule or alert. The rule * is all");
    if (request->rule && !rulebook_knows(request->rule))
        return error_set(error, "there is no rule named '%s'", request->rule);
    if (request->alert && !tracker_find(desk->tracker, request->alert))
        return error_set(error, "there is no alert with the id '%s'", request->alert);
    if (desk->silences->len >= MAX_SILENCES)
        return error_set(error, "there may be at most %d silences", MAX_SILENCES);
    return take_text(&silence->owner, "owner", request->owner, error) &&
           take_text(&silence->reason, "reason", request->reason, error) &&
           set_expiry(silence, request, error);
}

bool action_add_silence(const struct action_context *context, struct change *change, GError **error)
{
    struct silence_request request = {.kind = "silence"};
    json_error_t problem;
    if (json_unpack_ex(change->body, &problem, JSON_STRICT,
                       "{" SELECTION_FORMAT ", s?s, s:s, s:s, s?s, s?s, s?s, s?F}",
                       SELECTION_FIELDS(request.selection), "kind", &request.kind, "owner",
                       &request.owner, "reason", &request.reason, "rule", &request.rule, "alert",
                       &request.alert, "expires_at", &request.expires_at, "duration_seconds",
                       &request.duration_seconds) != 0)
        return refuse_body(&problem, error);
    struct desk *desk = judge_desk(context->judge);
    const struct snapshot *fabric = judge_last_snapshot(context->judge);
    g_auto(Selection) selection = {0};
    if (!selection_make(&selection, fabric, &request.selection, error))
        return false;
    struct silence *silence = silence_new();
    silence->created_at_us = context->batch->at_us;
    silence_cover_selection(silence, fabric, &selection);
    if (!fill_silence(silence, &request, desk, error)) {
        silence_unref(silence);
        return false;
    }
    desk_add_silence(desk, context->config, silence, context->batch);
    change->status = MHD_HTTP_CREATED;
    writer_open_object(&change->reply, NULL);
    silence_json_members(&change->reply, silence);
    writer_strings(&change->reply, "unknown_hosts", selection.unknown_hosts);
    writer_close_object(&change->reply);
    return true;
}

bool action_end_silence(const struct action_context *context, struct change *change, GError **error)
{
    struct desk *desk = judge_desk(context->judge);
    uint64_t id = 0;
    g_ascii_string_to_unsigned(change->subject, 10, 1, UINT64_MAX, &id, NULL);
    for (unsigned i = 0; i < desk->silences->len; i++) {
        const struct silence *silence = desk->silences->pdata[i];
        if (silence->id != id)
            continue;
        if (!silence->ended_at_us)
            silence = desk_end_silence(desk, context->config, i,
                                       judge_fresh_snapshot(context->judge), context->batch);
        writer_open_object(&change->reply, NULL);
        silence_json_members(&change->reply, silence);
        writer_close_object(&change->reply);
        return true;
    }
    change->status = MHD_HTTP_NOT_FOUND;
    return error_set(error, "there is no silence %s", change->subject);
}

static bool check_mark(const struct desk *desk, const char *name, json_int_t minimum_bytes,
                       GError **error)
{
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-");
    if (!g_ascii_isalnum(*name) || name[length] || length > MAX_MARK_NAME)
        return error_set(error,
                         "name must be up to %d letters, digits, dots, dashes and underscores",
                         MAX_MARK_NAME);
    if (minimum_bytes < 0)
        return error_set(error, "minimum_bytes must not be negative");
    unsigned others = 0;
    for (unsigned i = 0; i < desk->marks->len; i++)
        others += strcmp(((struct mark *)desk->marks->pdata[i])->name, name) != 0;
    return others < MAX_MARKS ||
           error_set(error, "there may be at most %d marks; delete one", MAX_MARKS);
}

bool action_set_mark(const struct action_context *context, struct change *change, GError **error)
{
    struct selection_request request = {0};
    const char *name, *owner = "unknown";
    json_int_t minimum_bytes = MARK_DEFAULT_BYTES;
    json_error_t problem;
    if (json_unpack_ex(change->body, &problem, JSON_STRICT, "{" SELECTION_FORMAT ", s:s, s?s, s?I}",
                       SELECTION_FIELDS(request), "name", &name, "owner", &owner, "minimum_bytes",
                       &minimum_bytes) != 0)
        return refuse_body(&problem, error);
    struct desk *desk = judge_desk(context->judge);
    const struct snapshot *fabric = judge_fresh_snapshot(context->judge);
    if (!fabric || !fabric->readings) {
        change->status = MHD_HTTP_CONFLICT;
        return error_set(error, "a mark needs fresh counters, and the fabric cannot be seen");
    }
    g_auto(Selection) selection = {0};
    g_autofree char *clean_owner = NULL;
    if (!check_mark(desk, name, minimum_bytes, error) ||
        !take_text(&clean_owner, "owner", owner, error) ||
        !selection_make(&selection, fabric, &request, error))
        return false;

    struct mark *mark = mark_new();
    mark->name = g_strdup(name);
    mark->owner = g_steal_pointer(&clean_owner);
    mark->created_at_us = fabric->taken_at_us;
    mark->minimum_bytes = minimum_bytes;
    mark_take(mark, fabric, &selection);
    desk_set_mark(desk, mark, context->batch);
    change->status = MHD_HTTP_CREATED;
    writer_open_object(&change->reply, NULL);
    mark_json_members(&change->reply, mark);
    writer_strings(&change->reply, "unknown_hosts", selection.unknown_hosts);
    writer_close_object(&change->reply);
    return true;
}

bool action_delete_mark(const struct action_context *context, struct change *change, GError **error)
{
    writer_raw(&change->reply, NULL, "{}");
    if (desk_delete_mark(judge_desk(context->judge), change->subject, context->batch))
        return true;
    change->status = MHD_HTTP_NOT_FOUND;
    return error_set(error, "there is no mark named '%s'", change->subject);
}

bool action_retire(const struct action_context *context, struct change *change, GError **error)
{
    struct selection_request request = {0};
    json_error_t problem;
    if (json_unpack_ex(change->body, &problem, JSON_STRICT, "{" SELECTION_FORMAT "}",
                       SELECTION_FIELDS(request)) != 0)
        return refuse_body(&problem, error);
    const struct snapshot *fabric = judge_last_snapshot(context->judge);
    g_auto(Selection) selection = {0};
    if (!selection_make(&selection, fabric, &request, error))
        return false;
    if (!selection.description)
        return error_set(error, "say what to retire: hosts, switch or cable");
    for (unsigned i = 0; i < selection.ports->len; i++) {
        uint32_t port = g_array_index(selection.ports, uint32_t, i);
        struct port_key key = snapshot_port_key(fabric, port);
        if (fabric->ports[port].lost_peer != NO_INDEX && fabric->ports[port].lost_peer > port)
            g_array_append_val(context->links_to_forget, key);
    }
    if (!context->links_to_forget->len) {
        change->status = MHD_HTTP_CONFLICT;
        return error_set(error, "%s has no link that is down, so there is nothing to retire",
                         selection.description);
    }
    g_autoptr(GPtrArray) bodies = findings_new();
    findings_add(bodies, "retired", SEVERITY_INFO, "the lost links of %s were retired",
                 selection.description);
    events_add(context->batch->events, context->batch->at_us, bodies);
    change->status = MHD_HTTP_ACCEPTED;
    writer_open_object(&change->reply, NULL);
    writer_integer(&change->reply, "links", context->links_to_forget->len);
    writer_strings(&change->reply, "unknown_hosts", selection.unknown_hosts);
    writer_close_object(&change->reply);
    return true;
}

bool action_send_test(const struct action_context *context, struct change *change, GError **error)
{
    if (!context->config->receivers) {
        change->status = MHD_HTTP_CONFLICT;
        return error_set(error, "no receiver is configured");
    }
    desk_send_test(judge_desk(context->judge), context->config, context->batch);
    change->status = MHD_HTTP_ACCEPTED;
    writer_raw(&change->reply, NULL, "{}");
    return true;
}
