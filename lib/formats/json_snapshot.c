/*
 * Reads what json_model_write_snapshot() writes. Members that follow from others, such as a port's
 * name and throughput, are not read. Each getter below takes null or a missing member as unknown,
 * and notes the first member that it cannot accept, for check_members() to report.
 */
#include "formats/json_document.h"
#include "formats/json_io_unit.h"
#include "formats/json_model.h"
#include "formats/readers.h"
#include "model/text.h"

#include <math.h>
#include <string.h>

static const double MAX_INTERVAL_SECONDS = 1e9;

struct reader {
    struct draft *draft;
    const char *bad_key;
    bool *is_listed; /* by port: in "ports" */
    bool *is_linked; /* by port: in "links" */
};

static void require(struct reader *reader, const char *key, bool condition)
{
    if (!condition && !reader->bad_key)
        reader->bad_key = key;
}

static bool check_members(const struct reader *reader, GError **error)
{
    return !reader->bad_key || text_file_fail(reader->draft->file, error,
                                              "\"%s\" is missing or invalid", reader->bad_key);
}

static const json_t *get(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static const json_t *get_typed(struct reader *reader, const json_t *object, const char *key,
                               json_type type)
{
    const json_t *value = get(object, key);
    if (!value || json_typeof(value) == type)
        return value;
    require(reader, key, false);
    return NULL;
}

static uint64_t get_integer(struct reader *reader, const json_t *object, const char *key,
                            json_int_t maximum)
{
    json_int_t value = json_integer_value(get_typed(reader, object, key, JSON_INTEGER));
    if (value >= 0 && value <= maximum)
        return value;
    require(reader, key, false);
    return 0;
}

static const char *get_string(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = get_typed(reader, object, key, JSON_STRING);
    return value ? json_string_value(value) : "";
}

static bool get_boolean(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = get(object, key);
    require(reader, key, !value || json_is_boolean(value));
    return json_is_true(value);
}

static uint64_t get_guid(struct reader *reader, const json_t *object, const char *key)
{
    const char *text = get_string(reader, object, key);
    uint64_t guid = 0;
    require(reader, key, !*text || guid_parse(text, &guid));
    return guid;
}

static int64_t get_time(struct reader *reader, const json_t *object, const char *key)
{
    const char *text = get_string(reader, object, key);
    int64_t wall_us = 0;
    require(reader, key, !*text || text_to_time(text, &wall_us));
    return wall_us;
}

static unsigned get_choice(struct reader *reader, const json_t *object, const char *key,
                           const char *const *names, size_t count)
{
    const char *text = get_string(reader, object, key);
    int index = *text ? text_index(names, count, text) : 0;
    require(reader, key, index >= 0);
    return MAX(index, 0);
}

static struct port_key get_port_key(struct reader *reader, const json_t *object)
{
    require(reader, "guid", get(object, "guid"));
    require(reader, "port", get(object, "port"));
    return (struct port_key){get_guid(reader, object, "guid"),
                             get_integer(reader, object, "port", NODE_MAX_PORTS)};
}

/* The port that an object names by its "guid" and "port", or NO_INDEX. */
static uint32_t find_port(struct reader *reader, const json_t *object, GError **error)
{
    struct port_key key = get_port_key(reader, object);
    return check_members(reader, error) ? draft_find_port(reader->draft, key, error) : NO_INDEX;
}

static bool read_node(void *context, const json_t *object, GError **error)
{
    struct reader *reader = context;
    const struct node identity = {
        .guid = get_guid(reader, object, "guid"),
        .type = get_choice(reader, object, "type", node_type_names, NODE_TYPE_COUNT),
        .port_count = get_integer(reader, object, "port_count", NODE_MAX_PORTS),
        .system_guid = get_guid(reader, object, "system_guid"),
        .vendor_id = get_integer(reader, object, "vendor_id", UINT32_MAX),
        .device_id = get_integer(reader, object, "device_id", UINT16_MAX),
        .revision = get_integer(reader, object, "revision", UINT32_MAX),
        .enhanced_port0 = get_boolean(reader, object, "enhanced_port0"),
    };
    const char *description = get_string(reader, object, "description");
    require(reader, "guid", get(object, "guid"));
    require(reader, "type", identity.type);
    if (!check_members(reader, error))
        return false;
    uint32_t index =
        draft_add_node(reader->draft, &identity, description, strlen(description), error);
    if (index == NO_INDEX)
        return false;

    struct node *node = &reader->draft->snapshot->nodes[index];
    node->type = identity.type;
    node->silent = get_boolean(reader, object, "silent");
    node->excluded = get_boolean(reader, object, "excluded");
    node->absent_at_us = get_time(reader, object, "absent_at");
    if (get(object, "name"))
        node_set_name(node, get_string(reader, object, "name"));
    if (json_object_get(object, "io_unit")) {
        node_set_io_unit(node, json_io_unit_parse(get(object, "io_unit")));
        require(reader, "io_unit", node->io_unit || !get(object, "io_unit"));
    }
    return check_members(reader, error);
}

static void read_rate_sets(struct reader *reader, const json_t *object, const char *key,
                           uint16_t *widths, uint16_t *speeds)
{
    const json_t *sets = get_typed(reader, object, key, JSON_OBJECT);
    const json_t *lanes = get_typed(reader, sets, "lanes", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(lanes); i++) {
        json_int_t count = json_integer_value(json_array_get(lanes, i));
        bool is_valid = count >= 1 && count <= RATE_MAX_LANES;
        require(reader, key, is_valid);
        *widths |= is_valid ? RATE_BIT(count) : 0;
    }
    const json_t *names = get_typed(reader, sets, "speeds", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        enum speed speed = name ? rate_speed_named(name) : SPEED_UNKNOWN;
        require(reader, key, speed);
        *speeds |= RATE_BIT(speed);
    }
}

/* For a setting in which zero is a value. */
static uint64_t get_known(struct reader *reader, const json_t *object, const char *key,
                          json_int_t maximum, struct port *port, enum port_knowledge part)
{
    if (get(object, key))
        port->known |= part;
    return get_integer(reader, object, key, maximum);
}

static void read_enforcement(struct reader *reader, const json_t *object, struct port *port)
{
    const json_t *limits = get_typed(reader, object, "error_limits", JSON_OBJECT);
    port->physical_error_limit =
        get_known(reader, limits, "physical", PORT_MAX_ERROR_LIMIT, port, PORT_KNOWS_ERROR_LIMITS);
    port->overrun_error_limit =
        get_known(reader, limits, "overrun", PORT_MAX_ERROR_LIMIT, port, PORT_KNOWS_ERROR_LIMITS);
    port->error_actions =
        get_known(reader, object, "error_actions", UINT32_MAX, port, PORT_KNOWS_ERROR_ACTIONS);
    const json_t *pkeys = get_typed(reader, object, "pkey_enforcement", JSON_OBJECT);
    port->known |= pkeys ? PORT_KNOWS_PKEY_ENFORCEMENT : 0;
    port->enforces_pkey_inbound = get_boolean(reader, pkeys, "inbound");
    port->enforces_pkey_outbound = get_boolean(reader, pkeys, "outbound");
}

static void read_settings(struct reader *reader, const json_t *object, struct port *port)
{
    const char *label = get_string(reader, object, "label");
    port_set_label(port, label, strlen(label));
    port->state = get_choice(reader, object, "state", port_state_names, PORT_STATE_COUNT);
    port->physical_state =
        get_choice(reader, object, "physical_state", physical_state_names, PHYSICAL_STATE_COUNT);
    port->rate.lanes = get_integer(reader, object, "lanes", RATE_MAX_LANES);
    port->rate.speed = rate_speed_named(get_string(reader, object, "speed"));
    port->guid = get_guid(reader, object, "port_guid");
    port->lid = get_integer(reader, object, "lid", UINT16_MAX);
    port->lmc = get_known(reader, object, "lmc", PORT_MAX_LMC, port, PORT_KNOWS_LMC);
    port->sm_lid = get_integer(reader, object, "sm_lid", UINT16_MAX);
    port->gid_prefix = get_guid(reader, object, "gid_prefix");
    port->duplicate_guid = get_guid(reader, object, "duplicate_guid");
    port->mtu_bytes = get_integer(reader, object, "mtu_bytes", UINT16_MAX);
    port->data_vls = get_integer(reader, object, "data_vls", UINT8_MAX);
    port->capabilities =
        get_known(reader, object, "capabilities", UINT32_MAX, port, PORT_KNOWS_CAPABILITIES);
    port->capabilities2 = get_integer(reader, object, "capabilities2", UINT16_MAX);
    port->mtu_supported_bytes = get_integer(reader, object, "mtu_supported_bytes", UINT16_MAX);
    port->vls_supported = get_integer(reader, object, "vls_supported", UINT8_MAX);
    port->lanes_transmitting = get_integer(reader, object, "lanes_transmitting", RATE_MAX_LANES);
    port->lanes_receiving = get_integer(reader, object, "lanes_receiving", RATE_MAX_LANES);
    port->link_quality = get_known(reader, object, "link_quality", PORT_BEST_LINK_QUALITY, port,
                                   PORT_KNOWS_LINK_QUALITY);
    read_enforcement(reader, object, port);
    read_rate_sets(reader, object, "enabled", &port->widths_enabled, &port->speeds_enabled);
    read_rate_sets(reader, object, "supported", &port->widths_supported, &port->speeds_supported);
}

static void read_counter(struct reader *reader, const json_t *counters, enum counter counter,
                         struct reading *reading)
{
    const struct counter_info *info = &counter_table[counter];
    const json_t *object = get_typed(reader, counters, info->name, JSON_OBJECT);
    enum fabric_kind kind = reader->draft->snapshot->kind;
    require(reader, info->name, !object || counter_exists(counter, kind));
    reading->state[counter] =
        object ? get_choice(reader, object, "state", counter_state_names, COUNTER_STATE_COUNT)
               : COUNTER_UNSUPPORTED;
    if (get(object, "delta"))
        reading_set_delta(reading, counter,
                          get_integer(reader, object, "delta", INT64_MAX) / info->scale);
    const char *total = get_string(reader, object, "total");
    /* A counter that was read, and has no total, would pass for zero. */
    require(reader, "total", *total || reading->state[counter] != COUNTER_OK);
    if (!*total)
        return;
    uint64_t ticks = 0;
    require(reader, "total", counter_parse(counter, total, &ticks));
    /* The file does not keep the device's own value, and this is the nearest to it. */
    reading_set_total(reading, counter, ticks, ticks);
    if (kind == FABRIC_INFINIBAND &&
        (!info->narrow_bits ||
         (reading->state[counter] != COUNTER_SATURATED && ticks >> info->narrow_bits)))
        reading->wide |= COUNTER_BIT(counter);
}

static void read_reading(struct reader *reader, const json_t *object, uint32_t port)
{
    const json_t *counters = get_typed(reader, object, "counters", JSON_OBJECT);
    if (!counters)
        return;
    snapshot_add_readings(reader->draft->snapshot);
    struct reading *reading = &reader->draft->snapshot->readings[port];
    reading->wanted = json_object_size(counters);
    for (enum counter counter = 0; reading->wanted && counter < COUNTER_COUNT; counter++)
        read_counter(reader, counters, counter, reading);

    const json_t *interval = get(object, "interval_seconds");
    double seconds = json_number_value(interval);
    bool is_valid =
        (!interval || json_is_number(interval)) && seconds >= 0 && seconds <= MAX_INTERVAL_SECONDS;
    require(reader, "interval_seconds", is_valid);
    for (enum counter_group group = 0; is_valid && group < COUNTER_GROUP_COUNT; group++)
        reading->interval_us[group] = llround(seconds * G_USEC_PER_SEC);
}

static bool read_lost_link(struct reader *reader, const json_t *object, uint32_t near,
                           GError **error)
{
    const json_t *end = get_typed(reader, object, "lost_peer", JSON_OBJECT);
    if (!end)
        return true;
    uint32_t far = find_port(reader, end, error);
    if (far == NO_INDEX)
        return false;
    struct port *a = &reader->draft->snapshot->ports[near],
                *b = &reader->draft->snapshot->ports[far];
    if (a == b || (a->lost_peer != far && (a->lost_peer != NO_INDEX || b->lost_peer != NO_INDEX)))
        return text_file_fail(reader->draft->file, error, "the two ends of a lost link disagree");
    a->lost_peer = far;
    b->lost_peer = near;
    a->lost_at_us = b->lost_at_us = get_time(reader, object, "lost_at");
    return true;
}

static bool read_port(void *context, const json_t *object, GError **error)
{
    struct reader *reader = context;
    struct draft *draft = reader->draft;
    uint32_t port = find_port(reader, object, error);
    if (port == NO_INDEX)
        return false;
    if (reader->is_listed[port] || snapshot_node_of(draft->snapshot, port)->absent_at_us)
        return text_file_fail(draft->file, error,
                              "this port is listed twice, or its node is absent");
    reader->is_listed[port] = true;

    const json_t *peer = get_typed(reader, object, "peer", JSON_OBJECT);
    if (peer) {
        struct port_key far = get_port_key(reader, peer);
        if (!check_members(reader, error) || !draft_claim_link(draft, port, far, error))
            return false;
    }
    read_settings(reader, object, &draft->snapshot->ports[port]);
    read_reading(reader, object, port);
    return read_lost_link(reader, object, port, error) && check_members(reader, error);
}

/* The ports say all that the links do, so a link is only checked: someone may have edited one. */
static bool read_link(void *context, const json_t *object, GError **error)
{
    struct reader *reader = context;
    uint32_t a = find_port(reader, get(object, "a"), error);
    uint32_t b = a == NO_INDEX ? NO_INDEX : find_port(reader, get(object, "b"), error);
    if (b == NO_INDEX)
        return false;
    const struct port_key *far = draft_claimed_end(reader->draft, a);
    if (!far || snapshot_recall_port(reader->draft->snapshot, *far) != b)
        return text_file_fail(reader->draft->file, error,
                              "this link disagrees with the \"peer\" of its ports");
    reader->is_linked[a] = reader->is_linked[b] = true;
    return true;
}

static bool check_complete(const struct reader *reader, GError **error)
{
    const struct draft *draft = reader->draft;
    for (uint32_t port = 0; port < draft->snapshot->port_count; port++) {
        const char *list = NULL;
        if (!reader->is_listed[port] && !snapshot_node_of(draft->snapshot, port)->absent_at_us)
            list = "ports";
        else if (!reader->is_linked[port] && draft_claimed_end(draft, port))
            list = "links";
        struct port_key key = snapshot_port_key(draft->snapshot, port);
        if (draft_claimed_end(draft, port) && draft->snapshot->ports[port].lost_peer != NO_INDEX)
            return text_file_fail(draft->file, error,
                                  GUID_FORMAT " port %u has both a link and a lost link", key.guid,
                                  key.number);
        if (list)
            return text_file_fail(draft->file, error, GUID_FORMAT " port %u is missing from \"%s\"",
                                  key.guid, key.number, list);
    }
    return true;
}

static bool read_manager(void *context, const json_t *object, GError **error)
{
    struct reader *reader = context;
    const struct manager manager = {
        .port = get_port_key(reader, object),
        .state = get_choice(reader, object, "state", manager_state_names, MANAGER_STATE_COUNT),
        .priority = get_integer(reader, object, "priority", MANAGER_MAX_PRIORITY),
        .activity_count = get_integer(reader, object, "activity_count", UINT32_MAX),
    };
    return check_members(reader, error) && draft_add_manager(reader->draft, manager, error);
}

static bool check_version(const struct text_file *file, const json_t *header, GError **error)
{
    json_int_t version = json_integer_value(get(header, "version"));
    if (g_strcmp0(json_string_value(get(header, "format")), JSON_SNAPSHOT_FORMAT) != 0 ||
        version < 1)
        return text_file_fail(file, error,
                              "JSON, but not a snapshot from fabwatch sweep: it lacks \"format\": "
                              "\"" JSON_SNAPSHOT_FORMAT "\" or a \"version\"");
    return version <= JSON_SNAPSHOT_VERSION ||
           text_file_fail(file, error,
                          "this snapshot is of version %lld, and this fabwatch reads up to %d; use "
                          "a newer fabwatch",
                          version, JSON_SNAPSHOT_VERSION);
}

/* Copies the members with these keys, which end with NULL, into `header`. */
static bool gather(struct json_document *document, const char *const *keys, json_t *header,
                   GError **error)
{
    for (; *keys; keys++)
        if (json_object_set_new(header, *keys, json_document_get(document, *keys, error)) != 0)
            return false;
    return true;
}

static bool read_header(struct reader *reader, struct json_document *document, GError **error)
{
    json_auto_t *header = json_object();
    if (!gather(document, (const char *[]){"format", "version", NULL}, header, error) ||
        !check_version(document->file, header, error) ||
        !gather(document,
                (const char *[]){"kind", "local", "simulated", "swept_at", "managers_read",
                                 "sa_state", NULL},
                header, error))
        return false;
    struct snapshot *snapshot = reader->draft->snapshot;
    snapshot->taken_at_us = get_time(reader, header, "swept_at");
    snapshot->kind = get_choice(reader, header, "kind", fabric_kind_names, FABRIC_KIND_COUNT);
    snapshot->simulated = get_boolean(reader, header, "simulated");
    snapshot->managers_read = get_boolean(reader, header, "managers_read");
    snapshot->sa_state = get_choice(reader, header, "sa_state", sa_state_names, SA_STATE_COUNT);
    const json_t *local = get_typed(reader, header, "local", JSON_OBJECT);
    if (local)
        snapshot->local = get_port_key(reader, local);
    return check_members(reader, error);
}

bool json_snapshot_recognise(const char *line)
{
    return *line == '{' && line[1 + strspn(line + 1, " \t\r\n")] == '"';
}

bool json_snapshot_read(struct draft *draft, GError **error)
{
    struct reader reader = {draft};
    g_auto(JsonDocument) document = {0};
    if (!json_document_open(&document, draft->file, error) ||
        !read_header(&reader, &document, error) ||
        !json_document_each(&document, "managers", read_manager, &reader, error) ||
        !json_document_each(&document, "nodes", read_node, &reader, error) ||
        !json_document_each(&document, "absent_nodes", read_node, &reader, error))
        return false;
    g_autofree bool *is_listed = g_new0(bool, draft->snapshot->port_count);
    g_autofree bool *is_linked = g_new0(bool, draft->snapshot->port_count);
    reader.is_listed = is_listed;
    reader.is_linked = is_linked;
    return json_document_each(&document, "ports", read_port, &reader, error) &&
           json_document_each(&document, "links", read_link, &reader, error) &&
           check_complete(&reader, error);
}
