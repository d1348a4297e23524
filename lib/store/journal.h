/* Events, alerts and error increases in the database, within the caller's transaction. */
#pragma once

#include "checks/health/error_window.h"
#include "formats/json_writer.h"
#include "model/alert.h"
#include "model/event.h"
#include "store/database.h"

void journal_write_events(struct database *database, const GArray *events);
void journal_write_alerts(struct database *database, const GPtrArray *alerts);
void journal_write_increases(struct database *database, const GArray *increases, int64_t at_us);

/* Every alert that fires or that a receiver thinks does, and the latest resolved ones. */
GPtrArray *journal_read_alerts(struct database *database, unsigned max_resolved);

/* Refills a window. The two times are one moment, on the wall clock and the steady one. */
void journal_read_increases(struct database *database, struct error_window *window, int64_t wall_us,
                            int64_t steady_us);

/* An event as stored. Its strings last until the visitor returns. */
struct stored_event {
    int64_t id, at_us;
    const char *type, *severity, *message, *subjects_json;
};

void journal_event_json(struct writer *writer, const struct stored_event *event);

/* Adds stored subjects to a finding. False if they are damaged. */
bool journal_read_subjects(struct finding *finding, const char *text);

/* The last id given out, even if retention has taken its event; 0 if there has been none. */
int64_t journal_newest_event(struct database *database);

typedef void journal_visitor(void *context, const struct stored_event *event);

/* Which events are wanted. A member that is zero lets all through. */
struct event_filter {
    int64_t before_id;
    const char *type;
    int64_t from_us, to_us; /* inclusive */
    uint64_t guid;          /* of a subject */
    unsigned port;          /* of that subject; one that is a whole node fits any */
};

/* Visits up to `limit` of them, newest first. */
void journal_find_events(struct database *database, const struct event_filter *filter,
                         unsigned limit, journal_visitor *visit, void *context);

/* Visits up to `limit` events with an id below `before_id`, newest first. `type` may be NULL. */
void journal_read_events(struct database *database, int64_t before_id, const char *type,
                         unsigned limit, journal_visitor *visit, void *context);
