/* What is read from the database: events, and a port's counter history. */
#include "api/page.h"
#include "api/resources.h"
#include "store/history.h"
#include "store/journal.h"

enum { MAX_EVENTS = 10000, MAX_POINTS = 100000, MAX_STEP_SECONDS = 366 * 86400 };

static struct database *begin_reading(struct request *request)
{
    g_autoptr(GError) error = NULL;
    struct database *database = database_open_reader(request->view->database_path, &error);
    if (database)
        database_begin(database);
    else
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", error->message);
    return database;
}

static void finish_reading(struct request *request, struct database *database,
                           struct writer *writer)
{
    g_autoptr(GError) error = NULL;
    if (database_finish(database, &error)) {
        request_respond_json(request, writer);
    } else {
        g_string_free(writer->out, TRUE);
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", error->message);
    }
}

struct event_page {
    struct writer writer;
    uint64_t room;
    int64_t last_id;
    bool has_more;
};

static void write_event(void *context, const struct stored_event *event)
{
    struct event_page *page = context;
    struct writer *writer = &page->writer;
    page->has_more = !page->room;
    if (page->has_more)
        return;
    page->room--;
    page->last_id = event->id;
    writer_new_line(writer);
    journal_event_json(writer, event);
}

void resource_events(struct request *request)
{
    uint64_t limit = PAGE_DEFAULT_ITEMS, before_id = INT64_MAX;
    if (!request_integer(request, "limit", 1, PAGE_MAX_ITEMS, &limit) ||
        !request_integer(request, "after", 0, INT64_MAX, &before_id))
        return;
    g_autoptr(Database) database = begin_reading(request);
    if (!database)
        return;
    struct event_page page = {{g_string_new(NULL)}, MIN(limit, MAX_EVENTS)};
    writer_open_object(&page.writer, NULL);
    writer_open_array(&page.writer, "items");
    journal_read_events(database, before_id, request_parameter(request, "type"), page.room + 1,
                        write_event, &page);
    writer_close_array(&page.writer);
    g_autofree char *cursor = g_strdup_printf("%" PRId64, page.last_id);
    g_autofree char *next = page.has_more ? page_next_path(request, cursor) : NULL;
    writer_string(&page.writer, "next", next);
    writer_close_object(&page.writer);
    finish_reading(request, database, &page.writer);
}

struct series {
    struct writer writer;
    enum counter counter;
    int64_t step_us; /* 0 for a point a sweep */
    unsigned points;
    /* The point being summed. */
    int64_t at_us;
    uint64_t increase;
    bool known;
};

static void end_point(struct series *series)
{
    if (!series->at_us || ++series->points > MAX_POINTS)
        return;
    char increase[COUNTER_TEXT_BYTES] = "null";
    if (series->known)
        counter_format(series->counter, series->increase, increase);
    writer_open_array(&series->writer, NULL);
    writer_time(&series->writer, NULL, series->at_us);
    writer_raw(&series->writer, NULL, increase);
    writer_close_array(&series->writer);
}

static void add_sweep(void *context, int64_t at_us, const struct deltas *deltas)
{
    struct series *series = context;
    if (series->step_us)
        at_us -= at_us % series->step_us;
    if (at_us != series->at_us) {
        end_point(series);
        series->at_us = at_us;
        series->increase = series->known = 0;
    }
    series->increase += deltas->value[series->counter];
    series->known |= deltas->known & COUNTER_BIT(series->counter);
}

void resource_port_history(struct request *request)
{
    uint32_t port = request_captured_port(request);
    if (port == NO_INDEX)
        return;
    const char *names[COUNTER_COUNT];
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        names[counter] = counter_exists(counter, request->view->snapshot->kind)
                             ? counter_table[counter].name
                             : NULL;
    int counter = COUNTER_TRANSMIT_DATA;
    uint64_t step_seconds = 0;
    int64_t to_us = g_get_real_time();
    if (!request_choice(request, "counter", names, COUNTER_COUNT, &counter) ||
        !request_integer(request, "step", 1, MAX_STEP_SECONDS, &step_seconds) ||
        !request_time(request, "to", &to_us))
        return;
    int64_t from_us = to_us - G_TIME_SPAN_HOUR;
    if (!request_time(request, "from", &from_us))
        return;
    if (from_us > to_us) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "from must not be later than to");
        return;
    }
    g_autoptr(Database) database = begin_reading(request);
    if (!database)
        return;

    struct series series = {{g_string_new(NULL)}, counter, step_seconds * G_USEC_PER_SEC};
    writer_open_object(&series.writer, NULL);
    writer_string(&series.writer, "counter", names[counter]);
    writer_open_array(&series.writer, "points");
    history_read_port(database, snapshot_port_key(request->view->snapshot, port), from_us, to_us,
                      add_sweep, &series);
    end_point(&series);
    writer_close_array(&series.writer);
    writer_close_object(&series.writer);
    if (series.points <= MAX_POINTS) {
        finish_reading(request, database, &series.writer);
        return;
    }
    g_string_free(series.writer.out, TRUE);
    request_refuse(request, MHD_HTTP_BAD_REQUEST,
                   "that is over %d points: narrow from and to, or give a longer step", MAX_POINTS);
}
