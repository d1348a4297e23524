#include "store/journal.h"

#include "formats/json_model.h"
#include "model/text.h"

#include <jansson.h>

static char *subjects_json(const struct finding *finding)
{
    struct writer writer = {g_string_new(NULL)};
    json_model_subjects(&writer, NULL, finding->subjects);
    return g_string_free(writer.out, FALSE);
}

void journal_write_events(struct database *database, const GArray *events)
{
    for (unsigned i = 0; i < events->len; i++) {
        const struct fabric_event *event = &g_array_index(events, struct fabric_event, i);
        g_autofree char *subjects = subjects_json(event->body);
        database_run(database, "INSERT INTO event VALUES (NULL, ?, ?, ?, ?, ?)", "itttt",
                     event->at_us, event->body->rule, severity_names[event->body->severity],
                     event->body->message, subjects);
    }
}

void journal_write_alerts(struct database *database, const GPtrArray *alerts)
{
    for (unsigned i = 0; i < alerts->len; i++) {
        const struct alert *alert = alerts->pdata[i];
        const struct finding *finding = alert->finding;
        g_autofree char *subjects = subjects_json(finding);
        g_autoptr(GString) evidence = g_string_new(NULL), hosts = g_string_new(NULL);
        json_model_findings(&(struct writer){evidence}, NULL, alert->evidence);
        writer_strings(&(struct writer){hosts}, NULL, alert->hosts);
        database_run(
            database, "REPLACE INTO alert VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", "tttttuinttt",
            alert->id, finding->rule, severity_names[finding->severity], finding->message, subjects,
            MIN(finding->identifying_subjects, finding->subjects->len), alert->started_at_us,
            alert->resolved_at_us, alert_ending_names[alert->ending], evidence->str, hosts->str);
    }
}

void journal_write_increases(struct database *database, const GArray *increases, int64_t at_us)
{
    for (unsigned i = 0; i < increases->len; i++) {
        const struct error_increase *increase = &g_array_index(increases, struct error_increase, i);
        database_run(database,
                     "INSERT INTO error_increase VALUES (?, ?, ?, ?, ?) "
                     "ON CONFLICT (minute_at, guid, number, counter) "
                     "DO UPDATE SET amount = amount + excluded.amount",
                     "iiuti", at_us - at_us % G_TIME_SPAN_MINUTE, increase->port.guid,
                     increase->port.number, counter_table[increase->counter].name,
                     MIN(increase->amount, (uint64_t)INT64_MAX));
    }
}

static bool read_subjects(struct finding *finding, const json_t *subjects)
{
    for (size_t i = 0; i < json_array_size(subjects); i++) {
        const char *guid_text, *name;
        int port = SUBJECT_WHOLE_NODE;
        uint64_t guid;
        if (json_unpack(json_array_get(subjects, i), "{s:s, s?i, s:s}", "guid", &guid_text, "port",
                        &port, "name", &name) != 0 ||
            !guid_parse(guid_text, &guid))
            return false;
        finding_add_subject(finding, guid, port, name);
    }
    return json_is_array(subjects);
}

bool journal_read_subjects(struct finding *finding, const char *text)
{
    json_auto_t *subjects = json_loads(text, 0, NULL);
    return read_subjects(finding, subjects);
}

/* Appends it, and returns false if any part of it makes no sense. */
static bool read_finding(GPtrArray *findings, const char *rule, const char *severity_name,
                         const char *message, const json_t *subjects)
{
    int severity = text_index(severity_names, SEVERITY_COUNT, severity_name);
    struct finding *finding =
        findings_add(findings, g_intern_string(rule), MAX(severity, 0), "%s", message);
    return read_subjects(finding, subjects) && severity >= 0;
}

static bool read_evidence(GPtrArray *findings, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *rule, *severity, *message;
        json_t *subjects;
        if (json_unpack(json_array_get(list, i), "{s:s, s:s, s:s, s:o}", "rule", &rule, "severity",
                        &severity, "message", &message, "subjects", &subjects) != 0 ||
            !read_finding(findings, rule, severity, message, subjects))
            return false;
    }
    return true;
}

static bool read_alert(GPtrArray *alerts, sqlite3_stmt *row)
{
    json_auto_t *subjects = json_loads(database_text(row, 4), 0, NULL);
    json_auto_t *evidence_list = json_loads(database_text(row, 9), 0, NULL);
    json_auto_t *host_list = json_loads(database_text(row, 10), 0, NULL);
    g_autoptr(GPtrArray) own = findings_new(), evidence = findings_new(),
                         hosts = g_ptr_array_new_with_free_func(g_free);
    if (!read_finding(own, database_text(row, 1), database_text(row, 2), database_text(row, 3),
                      subjects) ||
        !read_evidence(evidence, evidence_list))
        return false;
    for (size_t i = 0; i < json_array_size(host_list); i++)
        if (json_is_string(json_array_get(host_list, i)))
            g_ptr_array_add(hosts, g_strdup(json_string_value(json_array_get(host_list, i))));
    struct finding *finding = own->pdata[0];
    finding->identifying_subjects = sqlite3_column_int(row, 5);
    int ending = database_text(row, 8)
                     ? text_index(alert_ending_names, ALERT_ENDING_COUNT, database_text(row, 8))
                     : 0;
    g_ptr_array_add(alerts,
                    alert_new(&(struct alert){(char *)database_text(row, 0), finding, evidence,
                                              hosts, sqlite3_column_int64(row, 6),
                                              sqlite3_column_int64(row, 7), MAX(ending, 0)}));
    return ending >= 0;
}

GPtrArray *journal_read_alerts(struct database *database, unsigned max_resolved)
{
    GPtrArray *alerts = alerts_new();
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT * FROM alert WHERE resolved_at IS NULL "
                       "OR id IN (SELECT alert FROM told) OR id IN (SELECT id FROM alert "
                       "WHERE resolved_at IS NOT NULL ORDER BY resolved_at DESC LIMIT ?)",
                       "u", max_resolved);
    while (database_next(database, row))
        if (!read_alert(alerts, row))
            database_report_damage(database, "alert");
    return alerts;
}

void journal_read_increases(struct database *database, struct error_window *window, int64_t wall_us,
                            int64_t steady_us)
{
    sqlite3_stmt *row = database_query(database,
                                       "SELECT minute_at, guid, number, counter, amount "
                                       "FROM error_increase WHERE minute_at > ? ORDER BY minute_at",
                                       "i", wall_us - ERROR_WINDOW_US);
    while (database_next(database, row)) {
        struct error_increase increase = {
            {sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2)},
            counter_named(database_text(row, 3)),
            sqlite3_column_int64(row, 4),
        };
        /* Dated at the end of its minute, so that a restart never makes it expire early. */
        int64_t at_us = MIN(sqlite3_column_int64(row, 0) + G_TIME_SPAN_MINUTE, wall_us);
        if (increase.counter < COUNTER_COUNT)
            error_window_add(window, &increase, at_us - wall_us + steady_us, 0);
    }
    error_window_advance(window, steady_us);
}

void journal_read_events(struct database *database, int64_t before_id, const char *type,
                         unsigned limit, journal_visitor *visit, void *context)
{
    journal_find_events(database, &(struct event_filter){MAX(before_id, 1), type}, limit, visit,
                        context);
}

void journal_find_events(struct database *database, const struct event_filter *filter,
                         unsigned limit, journal_visitor *visit, void *context)
{
    /* A name cannot imitate the text that is looked for, because its quotes are escaped. */
    sqlite3_stmt *row = database_query(
        database,
        "SELECT id, at, type, severity, message, subjects FROM event "
        "WHERE id < ?1 AND (?2 IS NULL OR type = ?2) AND +at BETWEEN ?3 AND ?4 AND (?5 = 0 "
        "OR instr(subjects, printf('\"guid\":\"0x%016x\",%s', ?5, iif(?6, '\"name\"', ''))) "
        "OR instr(subjects, printf('\"guid\":\"0x%016x\",\"port\":%d,', ?5, ?6))) "
        "ORDER BY id DESC LIMIT ?7",
        "itiiiuu", filter->before_id ? filter->before_id : INT64_MAX, filter->type, filter->from_us,
        filter->to_us ? filter->to_us : INT64_MAX, filter->guid, filter->port, limit);
    while (database_next(database, row))
        visit(context,
              &(struct stored_event){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                     database_text(row, 2), database_text(row, 3),
                                     database_text(row, 4), database_text(row, 5)});
}

int64_t journal_newest_event(struct database *database)
{
    return database_integer(database, "SELECT seq FROM sqlite_sequence WHERE name = 'event'", "");
}

void journal_event_json(struct writer *writer, const struct stored_event *event)
{
    writer_open_object(writer, NULL);
    writer_integer(writer, "id", event->id);
    writer_time(writer, "at", event->at_us);
    writer_string(writer, "type", event->type);
    writer_string(writer, "severity", event->severity);
    writer_string(writer, "message", event->message);
    writer_raw(writer, "subjects", event->subjects_json);
    writer_close_object(writer);
}
