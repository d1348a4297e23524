#include "formats/json_model.h"

#include "formats/json_io_unit.h"
#include "model/text.h"

#include <math.h>
#include <string.h>

enum { FLUSH_BYTES = 1 << 16 };

void json_model_node(struct writer *writer, const struct snapshot *snapshot, uint32_t index)
{
    const struct node *node = &snapshot->nodes[index];
    writer_open_object(writer, NULL);
    writer_guid(writer, "guid", node->guid);
    writer_string(writer, "type", node_type_names[node->type]);
    writer_string(writer, "description", node->description);
    writer_string(writer, "name", node->name);
    writer_integer(writer, "port_count", node->port_count);
    writer_known_guid(writer, "system_guid", node->system_guid);
    writer_known_integer(writer, "vendor_id", node->vendor_id);
    writer_known_integer(writer, "device_id", node->device_id);
    writer_known_integer(writer, "revision", node->revision);
    if (node->type == NODE_SWITCH)
        writer_boolean(writer, "enhanced_port0", node->enhanced_port0);
    writer_boolean(writer, "silent", node->silent);
    writer_boolean(writer, "excluded", node->excluded);
    if (node->absent_at_us)
        writer_time(writer, "absent_at", node->absent_at_us);
    if (node->io_unit_known) {
        g_autofree char *unit = json_io_unit_format(node->io_unit);
        writer_raw(writer, "io_unit", unit);
    }
    writer_close_object(writer);
}

void json_model_end(struct writer *writer, const char *key, const struct snapshot *snapshot,
                    uint32_t port)
{
    if (port == NO_INDEX) {
        writer_raw(writer, key, "null");
        return;
    }
    writer_open_object(writer, key);
    writer_guid(writer, "guid", snapshot_node_of(snapshot, port)->guid);
    writer_integer(writer, "port", snapshot->ports[port].number);
    writer_string(writer, "name", snapshot_node_of(snapshot, port)->name);
    writer_close_object(writer);
}

static void write_rate(struct writer *writer, struct rate rate, bool is_up)
{
    writer_known_integer(writer, "lanes", rate.lanes);
    writer_string(writer, "speed", is_up || rate.speed ? rate_speed_name(rate.speed) : NULL);
    writer_number(writer, "gbps", rate_gbps(rate) > 0 ? rate_gbps(rate) : NAN);
}

void json_model_link(struct writer *writer, const struct snapshot *snapshot, uint32_t port)
{
    writer_open_object(writer, NULL);
    json_model_end(writer, "a", snapshot, port);
    json_model_end(writer, "b", snapshot, snapshot->ports[port].peer);
    write_rate(writer, snapshot_link_rate(snapshot, port), true);
    writer_close_object(writer);
}

static void write_rate_sets(struct writer *writer, const char *key, unsigned widths,
                            unsigned speeds)
{
    if (!widths && !speeds) {
        writer_raw(writer, key, "null");
        return;
    }
    writer_open_object(writer, key);
    writer_open_array(writer, "lanes");
    for (unsigned lanes = 1; lanes <= RATE_MAX_LANES; lanes++)
        if (widths & RATE_BIT(lanes))
            writer_integer(writer, NULL, lanes);
    writer_close_array(writer);
    writer_open_array(writer, "speeds");
    for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
        if (speeds & RATE_BIT(speed))
            writer_string(writer, NULL, rate_speed_name(speed));
    writer_close_array(writer);
    writer_close_object(writer);
}

/* Unlike stpcpy(), this is compiled to a few moves when the text is a literal. */
static inline char *append(char *at, const char *text)
{
    return mempcpy(at, text, strlen(text));
}

static char *append_counter(char *at, const struct reading *reading, enum counter counter)
{
    at = append(stpcpy(append(at, "\""), counter_table[counter].name), "\":{\"total\":");
    if (reading->has_total & COUNTER_BIT(counter))
        at = append(counter_format(counter, reading_total(reading, counter), append(at, "\"")),
                    "\"");
    else
        at = append(at, "null");
    at = append(at, ",\"delta\":");
    if (reading->has_delta & COUNTER_BIT(counter))
        at = counter_format(counter, reading_delta(reading, counter), at);
    else
        at = append(at, "null");
    if (reading->state[counter] == COUNTER_OK)
        return append(at, ",\"state\":\"ok\"}");
    at = stpcpy(append(at, ",\"state\":\""), counter_state_names[reading->state[counter]]);
    return append(at, "\"}");
}

static void write_throughput(struct writer *writer, const char *key, struct throughput throughput)
{
    if (throughput.validity == THROUGHPUT_UNKNOWN) {
        writer_raw(writer, key, "null");
        return;
    }
    writer_open_object(writer, key);
    writer_boolean(writer, "valid", throughput.validity == THROUGHPUT_VALID);
    writer_number(writer, "bytes_per_second", round(throughput.bytes_per_second));
    writer_number(writer, "utilization_percent", text_percent(throughput.utilization));
    writer_close_object(writer);
}

void json_model_counters(struct writer *writer, const char *key, const struct reading *reading,
                         enum fabric_kind kind)
{
    /* Most of a snapshot's bytes, so they go to the writer in one piece. */
    enum { NAME_STATE_AND_PUNCTUATION_BYTES = 128 };
    char text[COUNTER_COUNT * (2 * COUNTER_TEXT_BYTES + NAME_STATE_AND_PUNCTUATION_BYTES)];
    char *first = append(text, "{"), *at = first;
    for (enum counter counter = 0; reading->wanted && counter < COUNTER_COUNT; counter++)
        if (reading->state[counter] != COUNTER_UNSUPPORTED && counter_exists(counter, kind))
            at = append_counter(at == first ? at : append(at, ","), reading, counter);
    writer_raw_length(writer, key, text, append(at, "}") - text);
}

static void write_reading(struct writer *writer, const struct reading *reading, struct rate rate,
                          enum fabric_kind kind)
{
    int64_t interval_us = reading->interval_us[COUNTER_GROUP_TRAFFIC];
    writer_number(writer, "interval_seconds", interval_us ? interval_us / 1e6 : NAN);
    write_throughput(writer, "transmit", reading_throughput(reading, COUNTER_TRANSMIT_DATA, rate));
    write_throughput(writer, "receive", reading_throughput(reading, COUNTER_RECEIVE_DATA, rate));
    json_model_counters(writer, "counters", reading, kind);
}

static void write_known(struct writer *writer, const char *key, uint64_t value, bool is_known)
{
    if (is_known)
        writer_integer(writer, key, value);
    else
        writer_raw(writer, key, "null");
}

/* Few sources tell these, so they are left out where unknown. */
static void write_enforcement(struct writer *writer, const struct port *port)
{
    if (port->known & PORT_KNOWS_ERROR_LIMITS) {
        writer_open_object(writer, "error_limits");
        writer_integer(writer, "physical", port->physical_error_limit);
        writer_integer(writer, "overrun", port->overrun_error_limit);
        writer_close_object(writer);
    }
    if (port->known & PORT_KNOWS_ERROR_ACTIONS)
        writer_integer(writer, "error_actions", port->error_actions);
    if (port->known & PORT_KNOWS_PKEY_ENFORCEMENT) {
        writer_open_object(writer, "pkey_enforcement");
        writer_boolean(writer, "inbound", port->enforces_pkey_inbound);
        writer_boolean(writer, "outbound", port->enforces_pkey_outbound);
        writer_close_object(writer);
    }
}

static void write_settings(struct writer *writer, const struct port *port)
{
    writer_known_guid(writer, "port_guid", port->guid);
    writer_known_integer(writer, "lid", port->lid);
    write_known(writer, "lmc", port->lmc, port->known & PORT_KNOWS_LMC);
    writer_known_integer(writer, "sm_lid", port->sm_lid);
    writer_known_guid(writer, "gid_prefix", port->gid_prefix);
    writer_known_integer(writer, "mtu_bytes", port->mtu_bytes);
    writer_known_integer(writer, "data_vls", port->data_vls);
    writer_known_integer(writer, "mtu_supported_bytes", port->mtu_supported_bytes);
    writer_known_integer(writer, "vls_supported", port->vls_supported);
    write_known(writer, "capabilities", port->capabilities, port->known & PORT_KNOWS_CAPABILITIES);
    writer_known_integer(writer, "capabilities2", port->capabilities2);
    write_rate_sets(writer, "enabled", port->widths_enabled, port->speeds_enabled);
    write_rate_sets(writer, "supported", port->widths_supported, port->speeds_supported);
    write_enforcement(writer, port);
}

void json_model_port_members(struct writer *writer, const struct snapshot *snapshot, uint32_t index)
{
    const struct port *port = &snapshot->ports[index];
    const struct node *node = &snapshot->nodes[port->node];
    struct rate rate = snapshot_link_rate(snapshot, index);
    writer_guid(writer, "guid", node->guid);
    writer_integer(writer, "port", port->number);
    writer_string(writer, "name", node->name);
    if (*port->label)
        writer_string(writer, "label", port->label);
    writer_string(writer, "state", port_state_names[port->state]);
    writer_string(writer, "physical_state", physical_state_names[port->physical_state]);
    write_rate(writer, rate, port->peer != NO_INDEX);
    json_model_end(writer, "peer", snapshot, port->peer);
    if (port->lost_peer != NO_INDEX) {
        json_model_end(writer, "lost_peer", snapshot, port->lost_peer);
        writer_time(writer, "lost_at", port->lost_at_us);
    }
    if (snapshot->kind == FABRIC_OMNI_PATH) {
        writer_known_integer(writer, "lanes_transmitting", port->lanes_transmitting);
        writer_known_integer(writer, "lanes_receiving", port->lanes_receiving);
        write_known(writer, "link_quality", port->link_quality,
                    port->known & PORT_KNOWS_LINK_QUALITY);
    }
    if (port->duplicate_guid)
        writer_guid(writer, "duplicate_guid", port->duplicate_guid);
    write_settings(writer, port);
    if (snapshot->readings)
        write_reading(writer, &snapshot->readings[index], rate, snapshot->kind);
}

void json_model_port(struct writer *writer, const struct snapshot *snapshot, uint32_t port)
{
    writer_open_object(writer, NULL);
    json_model_port_members(writer, snapshot, port);
    writer_close_object(writer);
}

void json_model_managers(struct writer *writer, const char *key, const struct snapshot *snapshot)
{
    writer_open_array(writer, key);
    for (uint32_t i = 0; i < snapshot->manager_count; i++) {
        const struct manager *manager = &snapshot->managers[i];
        uint32_t node = snapshot_recall_node(snapshot, manager->port.guid);
        writer_open_object(writer, NULL);
        writer_guid(writer, "guid", manager->port.guid);
        writer_integer(writer, "port", manager->port.number);
        writer_string(writer, "name", node == NO_INDEX ? NULL : snapshot->nodes[node].name);
        writer_string(writer, "state", manager_state_names[manager->state]);
        writer_integer(writer, "priority", manager->priority);
        writer_integer(writer, "activity_count", manager->activity_count);
        writer_close_object(writer);
    }
    writer_close_array(writer);
}

void json_model_subject_members(struct writer *writer, const struct subject *subject)
{
    writer_guid(writer, "guid", subject->guid);
    if (subject->port != SUBJECT_WHOLE_NODE)
        writer_integer(writer, "port", subject->port);
    writer_string(writer, "name", subject->name);
}

void json_model_subjects(struct writer *writer, const char *key, const GArray *subjects)
{
    writer_open_array(writer, key);
    for (unsigned i = 0; i < subjects->len; i++) {
        writer_open_object(writer, NULL);
        json_model_subject_members(writer, &g_array_index(subjects, struct subject, i));
        writer_close_object(writer);
    }
    writer_close_array(writer);
}

void json_model_finding_members(struct writer *writer, const struct finding *finding)
{
    writer_string(writer, "rule", finding->rule);
    writer_string(writer, "severity", severity_names[finding->severity]);
    writer_string(writer, "message", finding->message);
    json_model_subjects(writer, "subjects", finding->subjects);
}

void json_model_findings(struct writer *writer, const char *key, const GPtrArray *findings)
{
    writer_open_array(writer, key);
    for (unsigned i = 0; i < findings->len; i++) {
        writer_new_line(writer);
        writer_open_object(writer, NULL);
        json_model_finding_members(writer, findings->pdata[i]);
        writer_close_object(writer);
    }
    writer_close_array(writer);
}

static void flush(struct writer *writer, FILE *out)
{
    fwrite(writer->out->str, 1, writer->out->len, out);
    g_string_truncate(writer->out, 0);
}

static void start_element(struct writer *writer, FILE *out)
{
    if (writer->out->len >= FLUSH_BYTES)
        flush(writer, out);
    writer_new_line(writer);
}

static void write_nodes(struct writer *writer, const char *key, const struct snapshot *snapshot,
                        uint32_t first, uint32_t end, FILE *out)
{
    writer_open_array(writer, key);
    for (uint32_t node = first; node < end; node++) {
        start_element(writer, out);
        json_model_node(writer, snapshot, node);
    }
    writer_close_array(writer);
}

void json_model_write_snapshot(const struct snapshot *snapshot, FILE *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct writer writer = {text};
    writer_open_object(&writer, NULL);
    writer_string(&writer, "format", JSON_SNAPSHOT_FORMAT);
    writer_integer(&writer, "version", JSON_SNAPSHOT_VERSION);
    writer_string(&writer, "kind", fabric_kind_names[snapshot->kind]);
    writer_time(&writer, "swept_at", snapshot->taken_at_us);
    writer_boolean(&writer, "simulated", snapshot->simulated);
    json_model_end(&writer, "local", snapshot, snapshot_local_port(snapshot));
    json_model_managers(&writer, "managers", snapshot);
    writer_boolean(&writer, "managers_read", snapshot->managers_read);
    writer_string(&writer, "sa_state", sa_state_names[snapshot->sa_state]);
    write_nodes(&writer, "nodes", snapshot, 0, snapshot->node_count, out);
    write_nodes(&writer, "absent_nodes", snapshot, snapshot->node_count, snapshot->known_node_count,
                out);

    writer_open_array(&writer, "links");
    for (uint32_t port = 0; port < snapshot->port_count; port++) {
        if (snapshot_starts_link(snapshot, port)) {
            start_element(&writer, out);
            json_model_link(&writer, snapshot, port);
        }
    }
    writer_close_array(&writer);

    writer_open_array(&writer, "ports");
    for (uint32_t port = 0; port < snapshot->port_count; port++) {
        start_element(&writer, out);
        json_model_port(&writer, snapshot, port);
    }
    writer_close_array(&writer);
    writer_close_object(&writer);
    g_string_append_c(text, '\n');
    flush(&writer, out);
}
