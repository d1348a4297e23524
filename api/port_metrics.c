#include "api/port_metrics.h"

#include <string.h>

enum { PORTS_AT_A_TIME = 256, LABELS_BYTES = 48, NAME_BYTES = 96 };

enum side { SIDE_SWITCH, SIDE_HCA, SIDE_BOTH };
static const char *const side_names[] = {"switch", "hca"};

struct family;
typedef void line_writer(const struct port_metrics *metrics, const struct family *family,
                         uint32_t port, GString *out);

struct family {
    line_writer *write;
    enum side side;
    const char *type, *help;
    enum counter counter;
    char name[NAME_BYTES];
};

struct port_metrics {
    const struct snapshot *snapshot;
    GArray *families;
    char (*labels)[LABELS_BYTES]; /* for each port: {guid="...",port="..." */
    unsigned family;
    uint32_t port;
};

void metrics_append_heading(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* The text is clean, so it holds no line break. */
static void append_label(GString *out, const char *name, const char *text)
{
    g_string_append_c(out, ',');
    g_string_append(out, name);
    g_string_append(out, "=\"");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
    g_string_append_c(out, '"');
}

static void start_line(const struct port_metrics *metrics, const struct family *family,
                       uint32_t port, GString *out)
{
    g_string_append(out, family->name);
    g_string_append(out, metrics->labels[port]);
}

static void write_counter(const struct port_metrics *metrics, const struct family *family,
                          uint32_t port, GString *out)
{
    const struct reading *reading = &metrics->snapshot->readings[port];
    enum counter_state state = reading->state[family->counter];
    if (state == COUNTER_UNREACHABLE || state == COUNTER_UNSUPPORTED)
        return;
    char line[NAME_BYTES + LABELS_BYTES + COUNTER_TEXT_BYTES + 4];
    char *at = stpcpy(stpcpy(stpcpy(line, family->name), metrics->labels[port]), "} ");
    at = counter_format(family->counter, reading_total(reading, family->counter), at);
    *at++ = '\n';
    g_string_append_len(out, line, at - line);
}

static void write_info(const struct port_metrics *metrics, const struct family *family,
                       uint32_t index, GString *out)
{
    const struct port *port = &metrics->snapshot->ports[index];
    const struct node *node = &metrics->snapshot->nodes[port->node];
    /* The planes of one XDR port share its GUID. */
    if (!port->guid || (index > node->first_port && port[-1].guid == port->guid))
        return;
    g_string_append_printf(out, "%s{guid=\"" GUID_FORMAT "\",lid=\"%u\"", family->name, port->guid,
                           port->lid);
    append_label(out, side_names[family->side], node->name);
    g_string_append(out, "} 1\n");
}

static void write_uplink(const struct port_metrics *metrics, const struct family *family,
                         uint32_t port, GString *out)
{
    static const char *const types[NODE_TYPE_COUNT] = {[NODE_ADAPTER] = "CA",
                                                       [NODE_SWITCH] = "SW",
                                                       [NODE_ROUTER] = "RT",
                                                       [NODE_AGGREGATION] = "CA"};
    const struct snapshot *snapshot = metrics->snapshot;
    uint32_t peer = snapshot->ports[port].peer;
    if (peer == NO_INDEX)
        return;
    const struct port *far = &snapshot->ports[peer];
    char numbers[128];
    g_snprintf(numbers, sizeof numbers,
               ",uplink_guid=\"" GUID_FORMAT
               "\",uplink_type=\"%s\",uplink_port=\"%u\",uplink_lid=\"%u\"} 1\n",
               far->guid, types[snapshot_node_of(snapshot, peer)->type], far->number, far->lid);
    start_line(metrics, family, port, out);
    append_label(out, side_names[family->side], snapshot_node_of(snapshot, port)->name);
    append_label(out, "uplink", snapshot_node_of(snapshot, peer)->name);
    g_string_append(out, numbers);
}

static void write_gauge(const struct port_metrics *metrics, const struct family *family,
                        uint32_t port, uint64_t value, GString *out)
{
    char text[32];
    g_snprintf(text, sizeof text, "} %" PRIu64 "\n", value);
    start_line(metrics, family, port, out);
    g_string_append(out, text);
}

static void write_rate(const struct port_metrics *metrics, const struct family *family,
                       uint32_t port, GString *out)
{
    double gbps = rate_gbps(snapshot_link_rate(metrics->snapshot, port));
    if (gbps <= 0 || metrics->snapshot->ports[port].peer == NO_INDEX)
        return;
    write_gauge(metrics, family, port, (uint64_t)(gbps * 1e9 / 8 + 0.5), out);
}

static void write_link_quality(const struct port_metrics *metrics, const struct family *family,
                               uint32_t index, GString *out)
{
    const struct port *port = &metrics->snapshot->ports[index];
    if (port->known & PORT_KNOWS_LINK_QUALITY)
        write_gauge(metrics, family, index, port->link_quality, out);
}

static void write_lanes_down(const struct port_metrics *metrics, const struct family *family,
                             uint32_t index, GString *out)
{
    const struct port *port = &metrics->snapshot->ports[index];
    if (port->lanes_receiving && port_is_up(port))
        write_gauge(metrics, family, index, port_lanes_down(port), out);
}

static void write_unreachable(const struct port_metrics *metrics, const struct family *family,
                              uint32_t port, GString *out)
{
    const struct reading *reading = &metrics->snapshot->readings[port];
    if (!reading->wanted || reading_is_fresh(reading))
        return;
    start_line(metrics, family, port, out);
    g_string_append(out, "} 1\n");
}

static void write_saturated(const struct port_metrics *metrics, const struct family *family,
                            uint32_t port, GString *out)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (metrics->snapshot->readings[port].state[counter] != COUNTER_SATURATED)
            continue;
        start_line(metrics, family, port, out);
        append_label(out, "counter", counter_table[counter].name);
        g_string_append(out, "} 1\n");
    }
}

G_GNUC_PRINTF(3, 4)
static void add_family(GArray *families, struct family family, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    g_vsnprintf(family.name, sizeof family.name, name_format, arguments);
    va_end(arguments);
    g_array_append_val(families, family);
}

static GArray *list_families(enum fabric_kind fabric, enum metrics_detail detail)
{
    GArray *families = g_array_new(FALSE, FALSE, sizeof(struct family));
    add_family(families,
               (struct family){write_unreachable, SIDE_BOTH, "gauge",
                               "Present for each port whose counters could not be read."},
               "fabwatch_port_unreachable");
    add_family(families,
               (struct family){write_saturated, SIDE_BOTH, "gauge",
                               "Present for each counter that is stuck at its maximum."},
               "fabwatch_port_saturated");
    for (enum side side = SIDE_SWITCH; side <= SIDE_HCA; side++) {
        g_autofree char *prefix =
            g_strconcat(fabric_kind_names[fabric], "_", side_names[side], NULL);
        add_family(families, (struct family){write_info, side, "gauge", "A device's name and LID."},
                   "%s_info", prefix);
        add_family(families,
                   (struct family){write_uplink, side, "gauge", "The far end of a port's link."},
                   "%s_uplink_info", prefix);
        add_family(families, (struct family){write_rate, side, "gauge", "A link's data rate."},
                   "%s_port_rate_bytes_per_second", prefix);
        if (fabric == FABRIC_OMNI_PATH) {
            add_family(families,
                       (struct family){write_link_quality, side, "gauge",
                                       "From 1, bad, to 5, excellent; 0 with no link."},
                       "%s_port_link_quality", prefix);
            add_family(families,
                       (struct family){write_lanes_down, side, "gauge",
                                       "Lanes that a link has dropped since it trained."},
                       "%s_port_lanes_down", prefix);
        }
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
            if (counter_exists(counter, fabric) &&
                (detail == METRICS_FULL || counter_table[counter].core))
                add_family(families,
                           (struct family){write_counter, side, "counter",
                                           counter_native_name(counter, fabric), counter},
                           "%s_port_%s_total", prefix, counter_table[counter].name);
    }
    return families;
}

struct port_metrics *port_metrics_new(const struct snapshot *snapshot, enum metrics_detail detail)
{
    struct port_metrics *metrics = g_new(struct port_metrics, 1);
    *metrics = (struct port_metrics){snapshot, list_families(snapshot->kind, detail),
                                     g_malloc_n(snapshot->port_count, LABELS_BYTES)};
    for (uint32_t port = 0; port < snapshot->port_count; port++)
        g_snprintf(metrics->labels[port], LABELS_BYTES, "{guid=\"" GUID_FORMAT "\",port=\"%u\"",
                   snapshot->ports[port].guid, snapshot->ports[port].number);
    return metrics;
}

void port_metrics_free(struct port_metrics *metrics)
{
    if (!metrics)
        return;
    g_array_unref(metrics->families);
    g_free(metrics->labels);
    g_free(metrics);
}

bool port_metrics_produce(struct port_metrics *metrics, GString *out)
{
    const struct snapshot *snapshot = metrics->snapshot;
    const struct family *family = &g_array_index(metrics->families, struct family, metrics->family);
    if (!metrics->port)
        metrics_append_heading(out, family->name, family->type, family->help);
    for (uint32_t end = MIN(metrics->port + PORTS_AT_A_TIME, snapshot->port_count);
         metrics->port < end; metrics->port++) {
        enum side side =
            snapshot_node_of(snapshot, metrics->port)->type == NODE_SWITCH ? SIDE_SWITCH : SIDE_HCA;
        if (family->side == side || family->side == SIDE_BOTH)
            family->write(metrics, family, metrics->port, out);
    }
    if (metrics->port < snapshot->port_count)
        return true;
    metrics->port = 0;
    return ++metrics->family < metrics->families->len;
}
