/* What happened: events, and how the fabric differs between two times. */
#include "api/page.h"
#include "api/past.h"
#include "api/resources.h"
#include "checks/drift/drift.h"
#include "formats/json_model.h"
#include "store/journal.h"
#include "store/topology.h"

enum { MAX_EVENTS = 10000 };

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

struct event_question {
    struct event_filter filter;
    uint64_t limit;
};

static void free_event_page(void *page)
{
    g_string_free(((struct event_page *)page)->writer.out, TRUE);
    g_free(page);
}

static void *run_events(const struct query *query, GError **error)
{
    const struct event_question *question = query->parameters;
    struct event_page *page = g_new(struct event_page, 1);
    *page = (struct event_page){{g_string_new(NULL)}, MIN(question->limit, MAX_EVENTS)};
    writer_open_object(&page->writer, NULL);
    writer_open_array(&page->writer, "items");
    journal_find_events(query->database, &question->filter, page->room + 1, write_event, page);
    writer_close_array(&page->writer);
    return page;
}

static bool read_event_question(struct request *request, struct event_question *question)
{
    struct event_filter *filter = &question->filter;
    uint64_t before_id = 0, port = 0;
    if (!request_integer(request, "limit", 1, PAGE_MAX_ITEMS, &question->limit) ||
        !request_integer(request, "after", 1, INT64_MAX, &before_id) ||
        !request_time(request, "from", &filter->from_us) ||
        !request_time(request, "to", &filter->to_us) ||
        !request_guid(request, "guid", &filter->guid) ||
        !request_integer(request, "port", 1, NODE_MAX_PORTS, &port))
        return false;
    filter->before_id = before_id;
    filter->port = port;
    filter->type = request_parameter(request, "type");
    /* Times are shown to the millisecond, so `to` takes in all of its own. */
    if (request_parameter(request, "to"))
        filter->to_us += G_TIME_SPAN_MILLISECOND - 1;
    return !port || filter->guid ||
           request_refuse(request, MHD_HTTP_BAD_REQUEST, "port needs guid as well");
}

void resource_events(struct request *request)
{
    struct event_question question = {.limit = PAGE_DEFAULT_ITEMS};
    if (!read_event_question(request, &question))
        return;
    g_autofree struct event_page *page =
        query_ask(request, run_events, free_event_page, &question, sizeof question);
    if (!page)
        return;
    g_autofree char *cursor = g_strdup_printf("%" PRId64, page->last_id);
    g_autofree char *next = page->has_more ? page_next_path(request, cursor) : NULL;
    writer_string(&page->writer, "next", next);
    writer_close_object(&page->writer);
    request_respond_json(request, &page->writer);
}

static void *run_diff(const struct query *query, GError **error)
{
    struct time_range range = *(const struct time_range *)query->parameters;
    /* Both are read as stored, so that what is not stored cannot show as a change. */
    g_autoptr(Snapshot) after = past_snapshot(query, range.to_us, error);
    if (!after)
        return NULL;
    range.from_us = MAX(range.from_us, topology_earliest_us(query->database));
    g_autoptr(Snapshot) before = past_snapshot(query, range.from_us, error);
    if (!before)
        return NULL;
    g_autoptr(GPtrArray) findings = findings_new();
    drift_report_unseen(drift_compare(before, after, findings), findings);
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    past_write_range(&writer, query->view, range);
    json_model_findings(&writer, "findings", findings);
    writer_close_object(&writer);
    return g_string_append_c(writer.out, '\n');
}

void resource_diff(struct request *request)
{
    struct time_range range;
    if (past_range(request, &range))
        query_respond(request, "application/json", run_diff, &range, sizeof range);
}
