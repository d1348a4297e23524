/* Nodes, links and ports, in order of GUID and port, so that paging holds across sweeps. */
#include "api/page.h"
#include "api/resources.h"
#include "formats/json_model.h"

#include <string.h>

static char *port_cursor(const struct view *view, uint32_t port)
{
    struct port_key key = snapshot_port_key(view->snapshot, port);
    return g_strdup_printf(GUID_FORMAT ":%u", key.guid, key.number);
}

static char *node_cursor(const struct view *view, uint32_t node)
{
    return g_strdup_printf(GUID_FORMAT, view->snapshot->nodes[node].guid);
}

/* The first port past the `after` parameter, or NO_INDEX if the request was refused. */
static uint32_t first_port_after(struct request *request, const struct snapshot *snapshot)
{
    const char *cursor = request_parameter(request, "after");
    if (!cursor)
        return 0;
    g_auto(GStrv) parts = g_strsplit(cursor, ":", 2);
    uint64_t guid, number = UINT8_MAX;
    if (!parts[0] || !guid_parse(parts[0], &guid) ||
        (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, UINT8_MAX, &number, NULL))) {
        request_refuse(request, MHD_HTTP_BAD_REQUEST,
                       "after must come from a page's next, not '%s'", cursor);
        return NO_INDEX;
    }
    uint32_t port = 0;
    while (port < snapshot->port_count && port_key_compare(snapshot_port_key(snapshot, port),
                                                           (struct port_key){guid, number}) <= 0)
        port++;
    return port;
}

static bool node_matches(const struct view *view, uint32_t index, const struct page_filter *filter)
{
    const struct node *node = &view->snapshot->nodes[index];
    return (filter->choice < 0 || node->type == filter->choice) &&
           (!filter->text || strcasestr(node->name, filter->text));
}

static void write_node(struct writer *writer, const struct view *view, uint32_t node)
{
    json_model_node(writer, view->snapshot, node);
}

void resource_nodes(struct request *request)
{
    static const struct page_list list = {node_matches, write_node, node_cursor};
    struct page_filter filter = {-1, .text = (char *)request_parameter(request, "name")};
    const struct snapshot *snapshot = request_snapshot(request);
    if (!snapshot ||
        !request_choice(request, "type", node_type_names, NODE_TYPE_COUNT, &filter.choice))
        return;
    uint32_t port = first_port_after(request, snapshot);
    if (port != NO_INDEX)
        page_respond(request, &list, &filter,
                     port < snapshot->port_count ? snapshot->ports[port].node
                                                 : snapshot->node_count,
                     snapshot->node_count);
}

void resource_node(struct request *request)
{
    uint32_t node = request_node(request, request->captures[0]);
    if (node == NO_INDEX)
        return;
    struct writer writer = {g_string_new(NULL)};
    write_node(&writer, request->view, node);
    request_respond_json(request, &writer);
}

static bool starts_link(const struct view *view, uint32_t port, const struct page_filter *filter)
{
    return snapshot_starts_link(view->snapshot, port);
}

static void write_link(struct writer *writer, const struct view *view, uint32_t port)
{
    json_model_link(writer, view->snapshot, port);
}

void resource_links(struct request *request)
{
    static const struct page_list list = {starts_link, write_link, port_cursor};
    const struct snapshot *snapshot = request_snapshot(request);
    uint32_t first = snapshot ? first_port_after(request, snapshot) : NO_INDEX;
    if (first != NO_INDEX)
        page_respond(request, &list, &(struct page_filter){0}, first, snapshot->port_count);
}

static bool port_matches(const struct view *view, uint32_t port, const struct page_filter *filter)
{
    return filter->choice < 0 || view->snapshot->ports[port].state == filter->choice;
}

static void write_port(struct writer *writer, const struct view *view, uint32_t port)
{
    json_model_port(writer, view->snapshot, port);
}

void resource_ports(struct request *request)
{
    static const struct page_list list = {port_matches, write_port, port_cursor};
    struct page_filter filter = {-1};
    const struct snapshot *snapshot = request_snapshot(request);
    uint32_t first = snapshot ? first_port_after(request, snapshot) : NO_INDEX;
    if (first == NO_INDEX ||
        !request_choice(request, "state", port_state_names, PORT_STATE_COUNT, &filter.choice))
        return;
    uint32_t end = snapshot->port_count;
    const char *guid = request_parameter(request, "guid");
    if (guid) {
        uint32_t node = request_node(request, guid);
        if (node == NO_INDEX)
            return;
        first = MAX(first, snapshot->nodes[node].first_port);
        end = node_end_port(&snapshot->nodes[node]);
    }
    page_respond(request, &list, &filter, first, end);
}

void resource_port(struct request *request)
{
    uint32_t port = request_captured_port(request);
    if (port == NO_INDEX)
        return;
    struct writer writer = {g_string_new(NULL)};
    write_port(&writer, request->view, port);
    request_respond_json(request, &writer);
}
