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
        database_run(database, "REPLACE INTO alert VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "tttttuin",
                     alert->id, finding->rule, severity_names[finding->severity], finding->message,
                     subjects, MIN(finding->identifying_subjects, finding->subjects->len),
                     alert->started_at_us, alert->resolved_at_us);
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

static const char *column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

bool journal_read_subjects(struct finding *finding, const char *text)
{
    json_auto_t *subjects = json_loads(text, 0, NULL);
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

GPtrArray *journal_read_alerts(struct database *database, unsigned max_resolved)
{
    GPtrArray *alerts = alerts_new();
    g_autoptr(GPtrArray) findings = findings_new();
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT id, rule, severity, message, subjects, identifying_subjects, "
                       "started_at, resolved_at "
                       "FROM alert WHERE resolved_at IS NULL OR id IN (SELECT id FROM alert "
                       "WHERE resolved_at IS NOT NULL ORDER BY resolved_at DESC LIMIT ?)",
                       "u", max_resolved);
    while (database_next(database, row)) {
        int severity = text_index(severity_names, SEVERITY_COUNT, column_text(row, 2));
        struct finding *finding = findings_add(findings, g_intern_string(column_text(row, 1)),
                                               MAX(severity, 0), "%s", column_text(row, 3));
        finding->identifying_subjects = sqlite3_column_int(row, 5);
        if (severity < 0 || !journal_read_subjects(finding, column_text(row, 4)))
            database_report_damage(database, "alert");
        g_ptr_array_add(alerts,
                        alert_new(column_text(row, 0), finding, sqlite3_column_int64(row, 6),
                                  sqlite3_column_int64(row, 7)));
    }
    return alerts;
}

void journal_read_increases(struct database *database, struct error_window *window,
                            int64_t window_us, int64_t wall_us, int64_t steady_us)
{
    sqlite3_stmt *row = database_query(database,
                                       "SELECT minute_at, guid, number, counter, amount "
                                       "FROM error_increase WHERE minute_at > ? ORDER BY minute_at",
                                       "i", wall_us - window_us - G_TIME_SPAN_MINUTE);
    while (database_next(database, row)) {
        struct error_increase increase = {
            {sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2)},
            counter_named(column_text(row, 3)),
            sqlite3_column_int64(row, 4),
        };
        /* Dated at the end of its minute, so that a restart never makes it expire early. */
        int64_t at_us = MIN(sqlite3_column_int64(row, 0) + G_TIME_SPAN_MINUTE, wall_us);
        if (increase.counter < COUNTER_COUNT)
            error_window_add(window, &increase, at_us - wall_us + steady_us, window_us);
    }
}

void journal_read_events(struct database *database, int64_t before_id, const char *type,
                         unsigned limit, journal_visitor *visit, void *context)
{
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT id, at, type, severity, message, subjects FROM event "
                       "WHERE id < ?1 AND (?2 IS NULL OR type = ?2) "
                       "ORDER BY id DESC LIMIT ?3",
                       "itu", before_id, type, limit);
    while (database_next(database, row))
        visit(context,
              &(struct stored_event){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                     column_text(row, 2), column_text(row, 3), column_text(row, 4),
                                     column_text(row, 5)});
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
