#include "api/ufm_model.h"

#include "model/host.h"

#include <string.h>
#include <zlib.h>

const char *const ufm_severity_names[SEVERITY_COUNT] = {"Info", "Warning", "Critical"};

static const char *const logical_states[PORT_STATE_COUNT] = {"Unknown", "Down", "Initialize",
                                                             "Armed", "Active"};
static const char *const physical_states[PHYSICAL_STATE_COUNT] = {"Unknown",
                                                                  "Sleep",
                                                                  "Polling",
                                                                  "Disabled",
                                                                  "Port Configuration Training",
                                                                  "Link Up",
                                                                  "Link Error Recovery",
                                                                  "Phy Test",
                                                                  "Offline"};

/* Without the padding at its end. */
enum { PORT_VALUE_BYTES = offsetof(struct port, label) + G_SIZEOF_MEMBER(struct port, label) };

struct system {
    uint32_t first;    /* for every node: the system that it is part of */
    uint32_t next;     /* and that system's next node, or NO_INDEX */
    uint32_t position; /* from 1 */
    char *name;        /* the rest are set for first nodes only */
    enum severity severity;
    unsigned alarms;
    const struct alert *last_counted;
    bool has_master;
};

struct ufm {
    struct view *view;
    const struct snapshot *snapshot;
    struct system *systems;
    uint8_t *port_severities;
};

static struct system *system_of(const struct ufm *ufm, uint32_t node)
{
    return &ufm->systems[ufm->systems[node].first];
}

static void group_nodes(struct ufm *ufm)
{
    const struct snapshot *snapshot = ufm->snapshot;
    const struct hosts *hosts = view_hosts(ufm->view);
    for (uint32_t node = 0; node < snapshot->node_count; node++) {
        struct system *system = &ufm->systems[node];
        if (system->position)
            continue;
        const GArray *adapters = hosts_of_adapter(hosts, node);
        char *host = adapters ? host_name(&snapshot->nodes[node]) : NULL;
        *system =
            (struct system){node, NO_INDEX, 1, host ? host : g_strdup(snapshot->nodes[node].name)};
        for (unsigned i = 0; adapters && i < adapters->len; i++) {
            uint32_t other = g_array_index(adapters, uint32_t, i);
            if (other >= snapshot->node_count || ufm->systems[other].position)
                continue;
            ufm->systems[other] = (struct system){node, NO_INDEX, system->position + 1};
            system->next = other;
            system = &ufm->systems[other];
        }
    }
}

static void apply_alert(struct ufm *ufm, const struct alert *alert)
{
    const struct finding *finding = alert->finding;
    for (unsigned i = 0; i < finding->subjects->len; i++) {
        const struct subject *subject = &g_array_index(finding->subjects, struct subject, i);
        uint32_t node = snapshot_find_node(ufm->snapshot, subject->guid);
        if (node == NO_INDEX)
            continue;
        struct system *system = system_of(ufm, node);
        system->severity = MAX(system->severity, finding->severity);
        system->alarms += system->last_counted != alert;
        system->last_counted = alert;
        uint32_t port = node_port(&ufm->snapshot->nodes[node], subject->port);
        if (port != NO_INDEX)
            ufm->port_severities[port] = MAX(ufm->port_severities[port], finding->severity);
    }
}

struct ufm *ufm_new(struct view *view)
{
    const struct snapshot *snapshot = view->snapshot;
    struct ufm *ufm = g_new(struct ufm, 1);
    *ufm = (struct ufm){view, snapshot};
    ufm->systems = g_new0(struct system, snapshot->node_count);
    ufm->port_severities = g_new0(uint8_t, snapshot->port_count);
    group_nodes(ufm);
    for (unsigned i = 0; i < view->alerts->len; i++)
        if (!((struct alert *)view->alerts->pdata[i])->resolved_at_us)
            apply_alert(ufm, view->alerts->pdata[i]);
    for (uint32_t i = 0; i < snapshot->manager_count; i++) {
        uint32_t node = snapshot_find_node(snapshot, snapshot->managers[i].port.guid);
        if (node != NO_INDEX && snapshot->managers[i].state == MANAGER_MASTER)
            system_of(ufm, node)->has_master = true;
    }
    return ufm;
}

void ufm_free(struct ufm *ufm)
{
    for (uint32_t node = 0; node < ufm->snapshot->node_count; node++)
        g_free(ufm->systems[node].name);
    g_free(ufm->systems);
    g_free(ufm->port_severities);
    g_free(ufm);
}

struct view *ufm_view(const struct ufm *ufm)
{
    return ufm->view;
}

uint32_t ufm_system_of(const struct ufm *ufm, uint32_t node)
{
    return ufm->systems[node].first;
}

const char *ufm_system_type(const struct node *node)
{
    return node->type == NODE_ADAPTER ? "host" : node_type_names[node->type];
}

uint32_t ufm_find_system(const struct ufm *ufm, const char *text)
{
    uint64_t guid;
    uint32_t node = guid_parse(text, &guid) ? snapshot_find_node(ufm->snapshot, guid) : NO_INDEX;
    if (node != NO_INDEX)
        return ufm_system_of(ufm, node);
    for (node = 0; node < ufm->snapshot->node_count; node++)
        if (g_strcmp0(ufm->systems[node].name, text) == 0)
            return node;
    return NO_INDEX;
}

static uint32_t digest_text(uint32_t digest, const char *text)
{
    return crc32_z(digest, (const Bytef *)text, strlen(text) + 1);
}

uint32_t ufm_digest(const struct ufm *ufm)
{
    const struct snapshot *snapshot = ufm->snapshot;
    uint32_t digest = crc32_z(0, ufm->port_severities, snapshot->port_count);
    for (uint32_t port = 0; port < snapshot->port_count; port++)
        digest = crc32_z(digest, (const Bytef *)&snapshot->ports[port], PORT_VALUE_BYTES);
    for (uint32_t index = 0; index < snapshot->node_count; index++) {
        const struct node *node = &snapshot->nodes[index];
        const struct system *system = &ufm->systems[index];
        const uint64_t values[] = {node->guid,        node->type,       node->silent,
                                   system->first,     system->severity, system->alarms,
                                   system->has_master};
        digest = crc32_z(digest, (const Bytef *)values, sizeof values);
        digest = digest_text(digest_text(digest, node->name), node->description);
    }
    return digest;
}

G_GNUC_PRINTF(3, 4)
static void write_text(struct writer *writer, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    writer_string(writer, key, text);
}

static uint64_t system_guid(const struct ufm *ufm, uint32_t port)
{
    return ufm->snapshot->nodes[ufm_system_of(ufm, ufm->snapshot->ports[port].node)].guid;
}

/* A port that is down may not have told its own. */
static uint64_t port_guid(const struct ufm *ufm, uint32_t port)
{
    uint64_t own = ufm->snapshot->ports[port].guid;
    return own ? own : snapshot_node_of(ufm->snapshot, port)->guid;
}

static void write_port_name(struct writer *writer, const char *key, const struct ufm *ufm,
                            uint32_t port)
{
    write_text(writer, key, UFM_GUID_FORMAT "_%u", port_guid(ufm, port),
               ufm->snapshot->ports[port].number);
}

static void write_display_name(struct writer *writer, const char *key, const struct ufm *ufm,
                               uint32_t index)
{
    const struct port *port = &ufm->snapshot->ports[index];
    if (ufm->snapshot->nodes[port->node].type == NODE_ADAPTER)
        write_text(writer, key, "HCA-%u/%u", ufm->systems[port->node].position, port->number);
    else
        write_text(writer, key, "%u", port->number);
}

static void write_description(struct writer *writer, const char *key, const struct ufm *ufm,
                              uint32_t port)
{
    const struct node *node = snapshot_node_of(ufm->snapshot, port);
    if (node->type == NODE_SWITCH)
        write_text(writer, key, "%s:%u", node->name, ufm->snapshot->ports[port].number);
    else
        writer_string(writer, key, node->name);
}

static void write_width(struct writer *writer, const char *key, unsigned lanes)
{
    if (lanes)
        write_text(writer, key, "%ux", lanes);
    else
        writer_string(writer, key, "N/A");
}

static const char *speed_name(enum speed speed)
{
    return speed ? rate_speed_name(speed) : "N/A";
}

static void write_rate_sets(struct writer *writer, const char *speeds_key, unsigned speeds,
                            const char *widths_key, unsigned widths)
{
    writer_open_array(writer, speeds_key);
    for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
        if (speeds & RATE_BIT(speed))
            writer_string(writer, NULL, rate_speed_name(speed));
    writer_close_array(writer);
    writer_open_array(writer, widths_key);
    for (unsigned lanes = 1; lanes <= RATE_MAX_LANES; lanes++)
        if (widths & RATE_BIT(lanes))
            write_width(writer, NULL, lanes);
    writer_close_array(writer);
}

/* Writes the names of the system's ports, and returns the fastest of their speeds. */
static enum speed write_system_ports(struct writer *writer, const struct ufm *ufm, uint32_t system)
{
    enum speed fastest = SPEED_UNKNOWN;
    writer_open_array(writer, "ports");
    for (uint32_t index = system; index != NO_INDEX; index = ufm->systems[index].next) {
        const struct node *node = &ufm->snapshot->nodes[index];
        for (uint32_t port = node_port(node, 1); port < node_end_port(node); port++) {
            enum speed speed = snapshot_link_rate(ufm->snapshot, port).speed;
            fastest = MAX(fastest, speed);
            write_port_name(writer, NULL, ufm, port);
        }
    }
    writer_close_array(writer);
    return fastest;
}

static const char *role_of(const struct snapshot *snapshot, const struct node *node)
{
    if (node->type != NODE_SWITCH)
        return "endpoint";
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint32_t peer = snapshot->ports[port].peer;
        if (peer != NO_INDEX && snapshot_node_of(snapshot, peer)->type == NODE_ADAPTER)
            return "tor";
    }
    return "core";
}

void ufm_write_system(struct writer *writer, const struct ufm *ufm, uint32_t index)
{
    const struct node *node = &ufm->snapshot->nodes[index];
    const struct system *system = &ufm->systems[index];
    writer_open_object(writer, NULL);
    write_text(writer, "guid", UFM_GUID_FORMAT, node->guid);
    write_text(writer, "system_guid", UFM_GUID_FORMAT, node->guid);
    write_text(writer, "name", UFM_GUID_FORMAT, node->guid);
    writer_string(writer, "system_name", system->name);
    writer_string(writer, "description", node->description);
    writer_string(writer, "type", ufm_system_type(node));
    writer_string(writer, "role", role_of(ufm->snapshot, node));
    writer_string(writer, "ip", "0.0.0.0");
    writer_string(writer, "severity", ufm_severity_names[system->severity]);
    writer_integer(writer, "total_alarms", system->alarms);
    writer_string(writer, "state", node->silent ? "unknown" : "active");
    writer_string(writer, "sm_mode", system->has_master ? "activeSM" : "noSM");
    writer_boolean(writer, "is_managed", false);
    enum speed fastest = write_system_ports(writer, ufm, index);
    writer_string(writer, "technology", speed_name(fastest));
    writer_boolean(writer, "simulated", ufm->view->vitals.simulated);
    writer_close_object(writer);
}

static void write_peer(struct writer *writer, const struct ufm *ufm, uint32_t peer)
{
    static const char *const keys[] = {
        "peer",           "peer_guid",       "peer_node_guid",
        "peer_node_name", "peer_port_dname", "peer_node_description"};
    if (peer == NO_INDEX) {
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            writer_string(writer, keys[i], "N/A");
        return;
    }
    const struct port *port = &ufm->snapshot->ports[peer];
    write_port_name(writer, "peer", ufm, peer);
    write_text(writer, "peer_guid", UFM_GUID_FORMAT, port_guid(ufm, peer));
    write_text(writer, "peer_node_guid", UFM_GUID_FORMAT, system_guid(ufm, peer));
    writer_string(writer, "peer_node_name", system_of(ufm, port->node)->name);
    write_display_name(writer, "peer_port_dname", ufm, peer);
    write_description(writer, "peer_node_description", ufm, peer);
    writer_known_integer(writer, "peer_lid", port->lid);
}

void ufm_write_port(struct writer *writer, const struct ufm *ufm, uint32_t index)
{
    const struct port *port = &ufm->snapshot->ports[index];
    struct rate rate = snapshot_link_rate(ufm->snapshot, index);
    writer_open_object(writer, NULL);
    write_text(writer, "guid", UFM_GUID_FORMAT, port_guid(ufm, index));
    write_port_name(writer, "name", ufm, index);
    writer_integer(writer, "number", port->number);
    writer_integer(writer, "external_number", port->number);
    if (*port->label)
        writer_string(writer, "label", port->label);
    else
        write_text(writer, "label", "%u", port->number);
    write_display_name(writer, "dname", ufm, index);
    write_text(writer, "systemID", UFM_GUID_FORMAT, system_guid(ufm, index));
    writer_string(writer, "system_name", system_of(ufm, port->node)->name);
    write_description(writer, "node_description", ufm, index);
    writer_string(writer, "logical_state", logical_states[port->state]);
    writer_string(writer, "physical_state", physical_states[port->physical_state]);
    writer_string(writer, "severity", ufm_severity_names[ufm->port_severities[index]]);
    writer_known_integer(writer, "lid", port->lid);
    writer_known_integer(writer, "mtu", port->mtu_bytes);
    writer_string(writer, "active_speed", speed_name(rate.speed));
    write_width(writer, "active_width", rate.lanes);
    write_rate_sets(writer, "enabled_speed", port->speeds_enabled, "enabled_width",
                    port->widths_enabled);
    write_rate_sets(writer, "supported_speed", port->speeds_supported, "supported_width",
                    port->widths_supported);
    writer_boolean(writer, "has_plane_ports", false);
    write_peer(writer, ufm, port->peer);
    writer_close_object(writer);
}

struct end_keys {
    const char *guid, *port, *name, *display_name, *description;
};

#define END_KEYS(end)                                                                              \
    (&(struct end_keys){end "_guid", end "_port", end "_port_name", end "_port_dname",             \
                        end "_port_node_description"})

static void write_end(struct writer *writer, const struct end_keys *keys, const struct ufm *ufm,
                      uint32_t port)
{
    write_text(writer, keys->guid, UFM_GUID_FORMAT, system_guid(ufm, port));
    write_text(writer, keys->port, "%u", ufm->snapshot->ports[port].number);
    write_port_name(writer, keys->name, ufm, port);
    write_display_name(writer, keys->display_name, ufm, port);
    write_description(writer, keys->description, ufm, port);
}

void ufm_write_link(struct writer *writer, const struct ufm *ufm, uint32_t port)
{
    const struct port *ports = ufm->snapshot->ports;
    uint32_t peer = ports[port].peer;
    writer_open_object(writer, NULL);
    write_text(writer, "name", UFM_GUID_FORMAT "_%u:" UFM_GUID_FORMAT "_%u", port_guid(ufm, port),
               ports[port].number, port_guid(ufm, peer), ports[peer].number);
    writer_string(writer, "severity",
                  ufm_severity_names[MAX(ufm->port_severities[port], ufm->port_severities[peer])]);
    write_width(writer, "width", snapshot_link_rate(ufm->snapshot, port).lanes);
    write_end(writer, END_KEYS("source"), ufm, port);
    write_end(writer, END_KEYS("destination"), ufm, peer);
    writer_close_object(writer);
}
