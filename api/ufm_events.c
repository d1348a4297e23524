#include "api/ufm_events.h"

#include "api/query.h"
#include "api/resources.h"
#include "api/ufm_model.h"
#include "model/text.h"
#include "store/journal.h"

#include <string.h>

enum { MAX_EVENTS = 5000, NO_UFM_TYPE = 0 };
enum { ALARM_ID_DIGITS = 13 }; /* of ours: the most that JavaScript keeps whole */

#define TOPOLOGY "Fabric Topology"
#define HARDWARE "Hardware"
#define COMMUNICATION "Communication Error"

/* The first that fits is taken. */
static const struct ufm_type {
    const char *rule;
    uint64_t id;
    const char *name, *category;
    const char *counter; /* which the message must name */
    bool for_switch;
} types[] = {
    {"link-up", 328, "Link is Up", TOPOLOGY},
    {"link-down", 329, "Link is Down", TOPOLOGY},
    {"switch-down", 907, "Switch is Down", TOPOLOGY},
    {"node-missing", 907, "Switch is Down", TOPOLOGY, .for_switch = true},
    {"node-missing", 331, "Node is Down", TOPOLOGY},
    {"node-added", 908, "Switch is Up", TOPOLOGY, .for_switch = true},
    {"node-added", 332, "Node is Up", TOPOLOGY},
    {"link-slow", 130, "Non-optimal Link Width", HARDWARE},
    {"link-flapping", 702, "Unhealthy IB Port", HARDWARE},
    {"counter-threshold", 110, "Symbol Error", HARDWARE, "symbol_error"},
    {"counter-threshold", 112, "Link Downed", HARDWARE, "link_downed"},
    {"counter-threshold", 113, "Port Receive Errors", HARDWARE, "receive_errors"},
    {"counter-threshold", 115, "Port Receive Switch Relay Errors", COMMUNICATION,
     "receive_switch_relay_errors"},
    {"counter-threshold", 116, "Port Xmit Discards", COMMUNICATION, "transmit_discards"},
    {"counter-threshold", 117, "Port Xmit Constraint Errors", COMMUNICATION,
     "transmit_constraint_errors"},
    {"counter-threshold", 118, "Port Receive Constraint Errors", COMMUNICATION,
     "receive_constraint_errors"},
    {"counter-threshold", 120, "Excessive Buffer Overrun Errors", COMMUNICATION,
     "excessive_buffer_overrun_errors"},
    {"counter-threshold", 121, "VL15 Dropped", COMMUNICATION, "vl15_dropped"},
};

/* What an event and an alarm have in common. */
struct report {
    struct ufm_type type;
    const char *message, *severity;
    const char *object_type;
    char object_name[32];
    char *object_path;
};

/* A snapshot that remembers the node tells its kind, and its port's own GUID. */
static void describe_object(struct report *report, const struct snapshot *snapshot,
                            const struct subject *subject)
{
    uint32_t node = snapshot ? snapshot_recall_node(snapshot, subject->guid) : NO_INDEX;
    uint32_t port = node == NO_INDEX ? NO_INDEX : node_port(&snapshot->nodes[node], subject->port);
    bool is_switch = node != NO_INDEX && snapshot->nodes[node].type == NODE_SWITCH;
    uint64_t guid =
        port != NO_INDEX && snapshot->ports[port].guid ? snapshot->ports[port].guid : subject->guid;
    if (subject->port == SUBJECT_WHOLE_NODE) {
        report->object_type = is_switch ? "Switch" : "Computer";
        report->object_path = g_strdup(subject->name);
        g_snprintf(report->object_name, sizeof report->object_name, UFM_GUID_FORMAT, guid);
    } else {
        report->object_type = "IBPort";
        report->object_path = g_strdup_printf("%s / %d", subject->name, subject->port);
        g_snprintf(report->object_name, sizeof report->object_name, UFM_GUID_FORMAT "_%d", guid,
                   subject->port);
    }
}

/* The caller frees its object_path. */
static struct report report_of(const struct view *view, const struct finding *finding)
{
    struct report report = {
        {.id = NO_UFM_TYPE, .name = finding->rule, .category = "Fabric Notification"},
        finding->message,
        ufm_severity_names[finding->severity],
        "Site",
        "Grid"};
    if (finding->subjects->len)
        describe_object(&report, view->snapshot,
                        &g_array_index(finding->subjects, struct subject, 0));
    else
        report.object_path = g_strdup(view->fabric);
    for (const struct ufm_type *type = types; type < types + G_N_ELEMENTS(types) && !report.type.id;
         type++)
        if (strcmp(type->rule, finding->rule) == 0 &&
            (!type->for_switch || strcmp(report.object_type, "Switch") == 0) &&
            (!type->counter || strstr(finding->message, type->counter)))
            report.type = *type;
    return report;
}

/* In the daemon's time zone, which UFM too leaves unsaid. */
static void write_report(struct writer *writer, const struct report *report, int64_t at_us)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(at_us / G_USEC_PER_SEC);
    g_autofree char *timestamp = time ? g_date_time_format(time, "%F %T") : NULL;
    writer_string(writer, "name", report->type.name);
    writer_string(writer, "description", report->message);
    writer_string(writer, "severity", report->severity);
    writer_string(writer, "timestamp", timestamp);
    writer_string(writer, "counter", report->type.counter ? report->type.counter : "N/A");
    writer_string(writer, "object_name", report->object_name);
    writer_string(writer, "object_path", report->object_path);
}

static uint64_t alarm_id(const struct alert *alert)
{
    g_autofree char *digits = g_strndup(alert->id, ALARM_ID_DIGITS);
    return g_ascii_strtoull(digits, NULL, 16);
}

static void write_alarm(struct writer *writer, const struct view *view, const struct alert *alert,
                        int64_t now_us)
{
    struct report report = report_of(view, alert->finding);
    g_autofree char *duration =
        g_strdup_printf("%" PRId64 " s", MAX(now_us - alert->started_at_us, 0) / G_USEC_PER_SEC);
    writer_open_object(writer, NULL);
    writer_integer(writer, "id", alarm_id(alert));
    writer_string(writer, "type", report.object_type);
    writer_integer(writer, "event_type", report.type.id);
    write_report(writer, &report, alert->started_at_us);
    writer_string(writer, "reason", report.message);
    writer_string(writer, "duration", duration);
    writer_integer(writer, "event_count", 1);
    writer_close_object(writer);
    g_free(report.object_path);
}

static struct writer list_alarms(const struct view *view, int64_t now_us)
{
    struct writer writer = {g_string_new(NULL)};
    writer_open_array(&writer, NULL);
    for (unsigned i = 0; i < view->alerts->len; i++) {
        const struct alert *alert = view->alerts->pdata[i];
        if (!alert->resolved_at_us) {
            writer_new_line(&writer);
            write_alarm(&writer, view, alert, now_us);
        }
    }
    writer_close_array(&writer);
    return writer;
}

uint64_t ufm_events_alarms_digest(const struct view *view)
{
    g_autoptr(GString) text = list_alarms(view, 0).out;
    return body_digest(body_from_text(text));
}

void resource_ufm_alarms(struct request *request)
{
    struct writer writer = list_alarms(request->view, g_get_real_time());
    request_respond_json(request, &writer);
}

static bool read_id(struct request *request, uint64_t *id)
{
    return g_ascii_string_to_unsigned(request->captures[0], 10, 1, INT64_MAX - 1, id, NULL) ||
           request_refuse(request, MHD_HTTP_BAD_REQUEST, "id must be a number from 1, not '%s'",
                          request->captures[0]);
}

void resource_ufm_alarm(struct request *request)
{
    const struct view *view = request->view;
    uint64_t id;
    if (!read_id(request, &id))
        return;
    for (unsigned i = 0; i < view->alerts->len; i++) {
        const struct alert *alert = view->alerts->pdata[i];
        if (alert->resolved_at_us || alarm_id(alert) != id)
            continue;
        struct writer writer = {g_string_new(NULL)};
        write_alarm(&writer, view, alert, g_get_real_time());
        request_respond_json(request, &writer);
        return;
    }
    request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no alarm %" PRIu64, id);
}

struct question {
    int64_t id;                                           /* 0 for a list */
    const char *type, *object_name, *category, *severity; /* NULL for any */
};

struct event_list {
    const struct query *query;
    struct writer writer;
};

static bool passes(const char *wanted, const char *value)
{
    return !wanted || g_ascii_strcasecmp(wanted, value) == 0;
}

/* The start of an alert is UFM's event of that rule, unless the change has an event of its own. */
static char *rule_of(const struct stored_event *event)
{
    if (strcmp(event->type, "alert-firing") == 0 &&
        !g_str_has_prefix(event->message, "link-down:") &&
        !g_str_has_prefix(event->message, "switch-down:"))
        return g_strndup(event->message, strcspn(event->message, ":"));
    return g_strdup(event->type);
}

static void write_event(void *context, const struct stored_event *event)
{
    struct event_list *list = context;
    const struct question *question = list->query->parameters;
    g_autofree char *rule = rule_of(event);
    g_autoptr(GPtrArray) findings = findings_new();
    int severity = text_index(severity_names, SEVERITY_COUNT, event->severity);
    struct finding *finding = findings_add(findings, rule, MAX(severity, 0), "%s", event->message);
    journal_read_subjects(finding, event->subjects_json);
    struct report report = report_of(list->query->view, finding);
    g_autofree char *type = g_strdup_printf("%" PRIu64, report.type.id);
    if (event->id >= question->id && passes(question->type, type) &&
        passes(question->object_name, report.object_name) &&
        passes(question->category, report.type.category) &&
        passes(question->severity, report.severity)) {
        writer_new_line(&list->writer);
        writer_open_object(&list->writer, NULL);
        writer_integer(&list->writer, "id", event->id);
        writer_string(&list->writer, "type", type);
        writer_string(&list->writer, "category", report.type.category);
        write_report(&list->writer, &report, event->at_us);
        writer_boolean(&list->writer, "write_to_syslog", false);
        writer_close_object(&list->writer);
    }
    g_free(report.object_path);
}

static void *run_events(const struct query *query, GError **error)
{
    struct event_list list = {query, {g_string_new(NULL)}};
    writer_open_array(&list.writer, NULL);
    journal_read_events(query->database, INT64_MAX, NULL, MAX_EVENTS, write_event, &list);
    writer_close_array(&list.writer);
    return g_string_append_c(list.writer.out, '\n');
}

void resource_ufm_events(struct request *request)
{
    struct question question = {
        0, request_parameter(request, "type"), request_parameter(request, "object_name"),
        request_parameter(request, "category"), request_parameter(request, "severity")};
    query_respond(request, "application/json", run_events, &question, sizeof question);
}

static void *run_event(const struct query *query, GError **error)
{
    int64_t id = ((const struct question *)query->parameters)->id;
    g_autoptr(GString) text = g_string_new(NULL);
    journal_read_events(query->database, id + 1, NULL, 1, write_event,
                        &(struct event_list){query, {text}});
    if (!text->len)
        return query_refuse(error, MHD_HTTP_NOT_FOUND, "there is no event %" PRId64, id);
    return g_steal_pointer(&text);
}

void resource_ufm_event(struct request *request)
{
    uint64_t id;
    if (read_id(request, &id))
        query_respond(request, "application/json", run_event, &(struct question){(int64_t)id},
                      sizeof(struct question));
}
