/* Nodes, links and ports. Unless sorted, they are in order of GUID and port. */
#include "api/csv_table.h"
#include "api/page.h"
#include "api/resources.h"
#include "formats/json_model.h"
#include "model/lookup.h"

#include <math.h>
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
        page_refuse_cursor(request);
        return NO_INDEX;
    }
    uint32_t low = 0, high = snapshot->port_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (port_key_compare(snapshot_port_key(snapshot, middle), (struct port_key){guid, number}) >
            0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The list's items are the snapshot's nodes if `of_nodes`, and otherwise its ports. */
static void respond_list(struct request *request, const struct page_list *list,
                         struct page_filter *filter, bool of_nodes)
{
    const struct snapshot *snapshot = request_snapshot(request);
    const char *guid = request_parameter(request, "guid");
    uint32_t node = snapshot && guid ? request_node(request, guid) : 0;
    if (!snapshot || node == NO_INDEX)
        return;
    filter->guid = guid ? snapshot->nodes[node].guid : 0;
    filter->text = (char *)request_parameter(request, "name");
    uint32_t count = of_nodes ? snapshot->node_count : snapshot->port_count;
    if (request_parameter(request, "sort")) {
        page_respond_sorted(request, list, filter, count);
        return;
    }
    uint32_t first = first_port_after(request, snapshot);
    if (first == NO_INDEX)
        return;
    if (of_nodes)
        first = first < snapshot->port_count ? snapshot->ports[first].node : count;
    page_respond(request, list, filter, first, count);
}

static bool fits(const struct node *node, const struct page_filter *filter)
{
    return (!filter->guid || node->guid == filter->guid) &&
           (!filter->text || strcasestr(node->name, filter->text));
}

/* In thousandths, which is finer than anything that we show. */
static char *number_key(double value)
{
    return isfinite(value) ? g_strdup_printf("%.0f", value * 1000) : NULL;
}

static bool node_matches(const struct view *view, uint32_t index, const struct page_filter *filter)
{
    const struct node *node = &view->snapshot->nodes[index];
    return (filter->choice < 0 || node->type == filter->choice) && fits(node, filter);
}

static void write_node(struct writer *writer, const struct view *view, uint32_t node)
{
    json_model_node(writer, view->snapshot, node);
}

static char *node_name(const struct view *view, uint32_t node, const struct page_filter *filter)
{
    return g_strdup(view->snapshot->nodes[node].name);
}

static char *node_type(const struct view *view, uint32_t node, const struct page_filter *filter)
{
    return g_strdup(node_type_names[view->snapshot->nodes[node].type]);
}

void resource_nodes(struct request *request)
{
    static const struct page_order orders[] = {{"name", node_name}, {"type", node_type}, {0}};
    static const struct page_list list = {node_matches, write_node, node_cursor, orders};
    struct page_filter filter = {-1};
    if (request_choice(request, "type", node_type_names, NODE_TYPE_COUNT, &filter.choice))
        respond_list(request, &list, &filter, true);
}

static bool node_is_found(const struct view *view, uint32_t node, const struct page_filter *filter)
{
    return lookup_closeness(view->snapshot, node, filter->text);
}

static char *node_relevance(const struct view *view, uint32_t node,
                            const struct page_filter *filter)
{
    return g_strdup_printf("%u %s",
                           UINT8_MAX - lookup_closeness(view->snapshot, node, filter->text),
                           view->snapshot->nodes[node].name);
}

void resource_search(struct request *request)
{
    static const struct page_order orders[] = {
        {"relevance", node_relevance}, {"name", node_name}, {0}};
    static const struct page_list list = {node_is_found, write_node, node_cursor, orders,
                                          "relevance"};
    const char *given = request_parameter(request, "q");
    g_autofree char *text = g_strstrip(g_strdup(given ? given : ""));
    if (!*text)
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "q must be a name, a GUID or a LID");
    else if (request_snapshot(request))
        page_respond_sorted(request, &list, &(struct page_filter){.text = text},
                            request->view->snapshot->node_count);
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

static char *port_name(const struct view *view, uint32_t port, const struct page_filter *filter)
{
    return g_strdup(snapshot_node_of(view->snapshot, port)->name);
}

static char *port_gbps(const struct view *view, uint32_t port, const struct page_filter *filter)
{
    double gbps = rate_gbps(snapshot_link_rate(view->snapshot, port));
    return gbps > 0 ? number_key(gbps) : NULL;
}

static char *port_lid(const struct view *view, uint32_t index, const struct page_filter *filter)
{
    const struct port *port = &view->snapshot->ports[index];
    return port->lid ? number_key(port->lid) : NULL;
}

/* In percent, of the busier direction. */
static char *port_utilization(const struct view *view, uint32_t port,
                              const struct page_filter *filter)
{
    const struct snapshot *snapshot = view->snapshot;
    double most = NAN;
    for (enum counter counter = COUNTER_TRANSMIT_DATA;
         snapshot->readings && counter <= COUNTER_RECEIVE_DATA; counter++) {
        struct throughput throughput = reading_throughput(&snapshot->readings[port], counter,
                                                          snapshot_link_rate(snapshot, port));
        if (throughput.validity == THROUGHPUT_VALID)
            most = fmax(most, 100 * throughput.utilization);
    }
    return number_key(most);
}

/* The sum of the totals that point at its link. */
static char *port_errors(const struct view *view, uint32_t port, const struct page_filter *filter)
{
    const struct reading *readings = view->snapshot->readings;
    double sum = 0;
    if (!readings || !readings[port].has_total)
        return NULL;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counter_table[counter].kind == COUNTER_KIND_LINK_ERROR)
            sum += reading_total(&readings[port], counter);
    return number_key(sum);
}

static bool link_matches(const struct view *view, uint32_t port, const struct page_filter *filter)
{
    const struct snapshot *snapshot = view->snapshot;
    return snapshot_starts_link(snapshot, port) &&
           (filter->choice < 0 || snapshot_link_rate(snapshot, port).speed == filter->choice) &&
           (fits(snapshot_node_of(snapshot, port), filter) ||
            fits(snapshot_node_of(snapshot, snapshot->ports[port].peer), filter));
}

static void write_link(struct writer *writer, const struct view *view, uint32_t port)
{
    json_model_link(writer, view->snapshot, port);
}

void resource_links(struct request *request)
{
    static const struct page_order orders[] = {{"name", port_name}, {"gbps", port_gbps}, {0}};
    static const struct page_list list = {link_matches, write_link, port_cursor, orders};
    const char *speeds[SPEED_COUNT];
    for (enum speed speed = 0; speed < SPEED_COUNT; speed++)
        speeds[speed] = rate_speed_name(speed);
    struct page_filter filter = {-1};
    if (request_choice(request, "speed", speeds, SPEED_COUNT, &filter.choice))
        respond_list(request, &list, &filter, false);
}

static bool port_matches(const struct view *view, uint32_t port, const struct page_filter *filter)
{
    return (filter->choice < 0 || view->snapshot->ports[port].state == filter->choice) &&
           fits(snapshot_node_of(view->snapshot, port), filter);
}

static void write_port(struct writer *writer, const struct view *view, uint32_t port)
{
    json_model_port(writer, view->snapshot, port);
}

void resource_ports(struct request *request)
{
    static const struct page_order orders[] = {
        {"name", port_name},     {"lid", port_lid},
        {"gbps", port_gbps},     {"utilization", port_utilization},
        {"errors", port_errors}, {0}};
    static const struct page_list list = {
        port_matches, write_port,           port_cursor,
        orders,       .has_counters = true, .append_row = csv_table_append_port};
    struct page_filter filter = {-1};
    if (request_choice(request, "state", port_state_names, PORT_STATE_COUNT, &filter.choice))
        respond_list(request, &list, &filter, false);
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
