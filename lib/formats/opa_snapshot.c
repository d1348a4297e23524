/*
 * The XML of `opareport -o snapshot`. It lists only the ports that are up, unless made with -A, and
 * has counters only if made with -s. It also holds M_Keys and SM keys, which are never read.
 */
#include "formats/readers.h"
#include "formats/xml_file.h"
#include "model/opa_codes.h"

#include <string.h>

enum { SWITCH_HAS_ENHANCED_PORT0 = 0x8 };

/* Elements inside a record come before it, and wait here. */
struct pending_port {
    struct port port;
    struct sample sample;
};

struct reader {
    struct draft *draft;
    struct pending_port port;
    GArray *ports;    /* of struct pending_port: the present node's */
    GArray *services; /* of struct io_service: the present controller's */
    struct io_unit *io_unit;
    bool enhanced_port0;
    struct port_key link_ends[2];
    GHashTable *port_by_guid; /* index plus one */
};

/* PortStatus has a field for each counter, and then this one. */
enum { STATUS_LINK_QUALITY = COUNTER_COUNT, STATUS_FIELDS };
_Static_assert((int)STATUS_FIELDS <= (int)XML_MAX_FIELDS, "a record cannot hold every counter");
static const char *status_fields[STATUS_FIELDS + 1];

static void name_status_fields(void)
{
    static size_t is_done;
    if (!g_once_init_enter(&is_done))
        return;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        status_fields[counter] =
            counter_exists(counter, FABRIC_OMNI_PATH) ? counter_table[counter].opa_name : "";
    status_fields[STATUS_LINK_QUALITY] = "LinkQualityIndicator";
    g_once_init_leave(&is_done, 1);
}

static bool take_status(void *context, struct xml_record *record, GError **error)
{
    struct pending_port *pending = &((struct reader *)context)->port;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (xml_has(record, counter))
            sample_add_omni_path(&pending->sample, counter,
                                 xml_number(record, counter, UINT64_MAX));
    uint64_t quality = xml_number(record, STATUS_LINK_QUALITY, UINT8_MAX);
    if (xml_has(record, STATUS_LINK_QUALITY) && quality <= PORT_BEST_LINK_QUALITY) {
        pending->port.link_quality = quality;
        pending->port.known |= PORT_KNOWS_LINK_QUALITY;
    }
    return true;
}

enum { MTU_VL, MTU_BYTES };
static const char *const mtu_fields[] = {"@VL", ".", NULL};

static bool take_mtu(void *context, struct xml_record *record, GError **error)
{
    struct port *port = &((struct reader *)context)->port.port;
    uint64_t bytes = xml_number(record, MTU_BYTES, UINT16_MAX);
    if (bytes > port->mtu_bytes && xml_number(record, MTU_VL, UINT8_MAX) != OPA_MANAGEMENT_VL)
        port->mtu_bytes = bytes;
    return true;
}

enum {
    INFO_NUMBER,
    INFO_GUID,
    INFO_LID,
    INFO_GID_PREFIX,
    INFO_SM_LID,
    INFO_CAPABILITIES,
    INFO_CAPABILITIES3,
    INFO_STATE,
    INFO_PHYSICAL_STATE,
    INFO_LMC,
    INFO_WIDTHS_ENABLED,
    INFO_WIDTHS_SUPPORTED,
    INFO_WIDTH,
    INFO_WIDTH_TRANSMITTING,
    INFO_WIDTH_RECEIVING,
    INFO_SPEEDS_ENABLED,
    INFO_SPEEDS_SUPPORTED,
    INFO_SPEED,
    INFO_MTU_SUPPORTED,
    INFO_VLS,
    INFO_VLS_SUPPORTED,
    INFO_PKEY_INBOUND,
    INFO_PKEY_OUTBOUND,
    INFO_ERROR_ACTIONS,
};

/* clang-format off */
static const char *const port_fields[] = {
    "PortNum", "GUID", "EndPortLID", "SubnetPrefix", "SMLID", "CapabilityMask", "CapabilityMask3",
    "PortState_Int", "PhysState_Int", "LMC",
    "LinkWidthEnabled_Int", "LinkWidthSupported_Int", "LinkWidthActive_Int",
    "LinkWidthDowngradeTxActive_Int", "LinkWidthDowngradeRxActive_Int",
    "LinkSpeedEnabled_Int", "LinkSpeedSupported_Int", "LinkSpeedActive_Int",
    "MTUSupported", "VLsActive_Int", "VLsSupported_Int",
    "P_KeyEnforcementInbound_Int", "P_KeyEnforcementOutbound_Int", "PortErrorAction", NULL};
/* clang-format on */

static uint16_t get_lid(struct xml_record *record, unsigned field)
{
    return opa_narrow_lid(xml_number(record, field, UINT32_MAX));
}

static unsigned get_code(struct xml_record *record, unsigned field)
{
    return xml_number(record, field, UINT16_MAX);
}

static void read_link(struct xml_record *record, struct port *port)
{
    opa_decode_link(port, &(struct opa_link_codes){
                              .state = get_code(record, INFO_STATE),
                              .physical_state = get_code(record, INFO_PHYSICAL_STATE),
                              .widths_enabled = get_code(record, INFO_WIDTHS_ENABLED),
                              .widths_supported = get_code(record, INFO_WIDTHS_SUPPORTED),
                              .width = get_code(record, INFO_WIDTH),
                              .width_transmitting = get_code(record, INFO_WIDTH_TRANSMITTING),
                              .width_receiving = get_code(record, INFO_WIDTH_RECEIVING),
                              .speeds_enabled = get_code(record, INFO_SPEEDS_ENABLED),
                              .speeds_supported = get_code(record, INFO_SPEEDS_SUPPORTED),
                              .speed = get_code(record, INFO_SPEED),
                          });
}

static void read_addressing(struct xml_record *record, struct port *port)
{
    port->guid = xml_number(record, INFO_GUID, UINT64_MAX);
    port->lid = get_lid(record, INFO_LID);
    port->sm_lid = get_lid(record, INFO_SM_LID);
    port->gid_prefix = xml_number(record, INFO_GID_PREFIX, UINT64_MAX);
    uint64_t lmc = xml_number(record, INFO_LMC, UINT8_MAX);
    if (xml_has(record, INFO_LMC) && lmc <= PORT_MAX_LMC) {
        port->lmc = lmc;
        port->known |= PORT_KNOWS_LMC;
    }
}

static void read_settings(struct xml_record *record, struct port *port)
{
    port->capabilities = xml_number(record, INFO_CAPABILITIES, UINT32_MAX);
    port->capabilities2 = xml_number(record, INFO_CAPABILITIES3, UINT16_MAX);
    port->mtu_supported_bytes = xml_number(record, INFO_MTU_SUPPORTED, UINT16_MAX);
    port->data_vls = xml_number(record, INFO_VLS, UINT8_MAX);
    port->vls_supported = xml_number(record, INFO_VLS_SUPPORTED, UINT8_MAX);
    port->enforces_pkey_inbound = xml_number(record, INFO_PKEY_INBOUND, 1);
    port->enforces_pkey_outbound = xml_number(record, INFO_PKEY_OUTBOUND, 1);
    port->error_actions = xml_number(record, INFO_ERROR_ACTIONS, UINT32_MAX);
    if (xml_has(record, INFO_CAPABILITIES))
        port->known |= PORT_KNOWS_CAPABILITIES;
    /* opareport leaves this one out when it is zero. */
    port->known |= PORT_KNOWS_ERROR_ACTIONS;
    if (xml_has(record, INFO_PKEY_INBOUND) && xml_has(record, INFO_PKEY_OUTBOUND))
        port->known |= PORT_KNOWS_PKEY_ENFORCEMENT;
}

static bool take_port(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    struct port *port = &reader->port.port;
    port->number = xml_required_number(record, INFO_NUMBER, NODE_MAX_PORTS);
    read_addressing(record, port);
    read_link(record, port);
    read_settings(record, port);
    g_array_append_val(reader->ports, reader->port);
    reader->port = (struct pending_port){0};
    return reader->ports->len <= NODE_MAX_PORTS + 1 ||
           text_file_fail(reader->draft->file, error, "past the limit of %d ports on a node",
                          NODE_MAX_PORTS);
}

enum { SERVICE_NAME, SERVICE_ID };
static const char *const service_fields[] = {"Name", "Id", NULL};

static const char *text_or_empty(const struct xml_record *record, unsigned field)
{
    return xml_text(record, field) ? xml_text(record, field) : "";
}

static bool take_service(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    struct io_service service = {xml_required_number(record, SERVICE_ID, UINT64_MAX),
                                 g_strdup(text_or_empty(record, SERVICE_NAME))};
    g_array_append_val(reader->services, service);
    return reader->services->len <= IO_MAX_SERVICES ||
           text_file_fail(reader->draft->file, error,
                          "past the limit of %d services on an I/O controller", IO_MAX_SERVICES);
}

static struct io_unit *present_io_unit(struct reader *reader)
{
    return reader->io_unit ? reader->io_unit : (reader->io_unit = io_unit_new());
}

enum {
    IOC_SLOT,
    IOC_GUID,
    IOC_VENDOR,
    IOC_DEVICE,
    IOC_VERSION,
    IOC_CLASS,
    IOC_SUBCLASS,
    IOC_PROTOCOL,
    IOC_PROTOCOL_VERSION,
    IOC_NAME
};
static const char *const controller_fields[] = {
    "IocSlot",  "IocGUID",     "VendorId", "DeviceId", "DeviceVersion", "IOClass", "IOSubClass",
    "Protocol", "ProtocolVer", "IDString", NULL};

static bool take_controller(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    struct io_unit *unit = present_io_unit(reader);
    const struct io_controller profile = {
        .slot = xml_required_number(record, IOC_SLOT, IO_MAX_CONTROLLERS),
        .guid = xml_required_number(record, IOC_GUID, UINT64_MAX),
        .vendor_id = xml_number(record, IOC_VENDOR, UINT32_MAX),
        .device_id = xml_number(record, IOC_DEVICE, UINT32_MAX),
        .device_version = get_code(record, IOC_VERSION),
        .io_class = get_code(record, IOC_CLASS),
        .io_subclass = get_code(record, IOC_SUBCLASS),
        .protocol = get_code(record, IOC_PROTOCOL),
        .protocol_version = get_code(record, IOC_PROTOCOL_VERSION),
    };
    const char *name = text_or_empty(record, IOC_NAME);
    if (!io_unit_add_controller(unit, &profile, name, strlen(name)))
        return text_file_fail(reader->draft->file, error, "two I/O controllers are in slot %u",
                              profile.slot);
    for (unsigned i = 0; i < reader->services->len; i++) {
        const struct io_service *service = &g_array_index(reader->services, struct io_service, i);
        io_unit_add_service(unit, profile.slot, service->id, service->name, strlen(service->name));
    }
    g_array_set_size(reader->services, 0);
    return true;
}

static bool take_io_unit(void *context, struct xml_record *record, GError **error)
{
    present_io_unit(context)->slot_count = xml_number(record, 0, IO_MAX_CONTROLLERS);
    return true;
}

static bool take_switch_info(void *context, struct xml_record *record, GError **error)
{
    ((struct reader *)context)->enhanced_port0 = get_code(record, 0) & SWITCH_HAS_ENHANCED_PORT0;
    return true;
}

static bool place_port(struct reader *reader, uint64_t guid, const struct pending_port *pending,
                       GError **error)
{
    struct snapshot *snapshot = reader->draft->snapshot;
    uint32_t index =
        draft_find_port(reader->draft, (struct port_key){guid, pending->port.number}, error);
    if (index == NO_INDEX)
        return false;
    struct port *port = &snapshot->ports[index];
    if (port->known)
        return text_file_fail(reader->draft->file, error,
                              "node " GUID_FORMAT " lists port %u twice", guid, port->number);
    uint32_t node = port->node;
    *port = pending->port;
    port->node = node;
    port->peer = port->lost_peer = NO_INDEX;
    if (port->guid && snapshot_addressed_port(snapshot, index) == index)
        g_hash_table_insert(reader->port_by_guid, GUID_KEY(port->guid),
                            GUINT_TO_POINTER(index + 1));
    if (!pending->sample.present)
        return true;
    snapshot_add_readings(snapshot);
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        reading_advance(&snapshot->readings[index], group, &pending->sample, 0);
    return true;
}

enum {
    NODE_DESCRIPTION,
    NODE_GUID,
    NODE_TYPE,
    NODE_PORTS,
    NODE_SYSTEM,
    NODE_DEVICE,
    NODE_REVISION,
    NODE_VENDOR
};
static const char *const node_fields[] = {"NodeDesc", "NodeGUID",        "NodeType_Int",
                                          "NumPorts", "SystemImageGUID", "DeviceID",
                                          "Revision", "VendorID",        NULL};

static bool take_node(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    const struct node identity = {
        .guid = xml_required_number(record, NODE_GUID, UINT64_MAX),
        .type = xml_required_number(record, NODE_TYPE, NODE_ROUTER),
        .port_count = xml_required_number(record, NODE_PORTS, NODE_MAX_PORTS),
        .system_guid = xml_number(record, NODE_SYSTEM, UINT64_MAX),
        .device_id = xml_number(record, NODE_DEVICE, UINT16_MAX),
        .revision = xml_number(record, NODE_REVISION, UINT32_MAX),
        .vendor_id = xml_number(record, NODE_VENDOR, UINT32_MAX),
        .enhanced_port0 = reader->enhanced_port0,
    };
    if (!identity.type)
        return text_file_fail(reader->draft->file, error, "NodeType_Int is 0, which is no type");
    const char *description = text_or_empty(record, NODE_DESCRIPTION);
    uint32_t node =
        draft_add_node(reader->draft, &identity, description, strlen(description), error);
    if (node == NO_INDEX)
        return false;
    struct snapshot *snapshot = reader->draft->snapshot;
    node_set_io_unit(&snapshot->nodes[node], g_steal_pointer(&reader->io_unit));
    for (unsigned i = 0; i < reader->ports->len; i++)
        if (!place_port(reader, identity.guid,
                        &g_array_index(reader->ports, struct pending_port, i), error))
            return false;
    g_array_set_size(reader->ports, 0);
    reader->enhanced_port0 = false;
    return true;
}

enum { SM_PORT_GUID, SM_STATE, SM_PRIORITY, SM_ACTIVITY };
static const char *const manager_fields[] = {"PortGUID", "State_Int", "Priority", "ActCount", NULL};

static bool take_manager(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    uint64_t guid = xml_required_number(record, SM_PORT_GUID, UINT64_MAX);
    uint32_t port = GPOINTER_TO_UINT(g_hash_table_lookup(reader->port_by_guid, GUID_KEY(guid))) - 1;
    if (port == NO_INDEX)
        return text_file_fail(reader->draft->file, error,
                              "no port above has this subnet manager's GUID, " GUID_FORMAT, guid);
    const struct manager manager = {
        .port = snapshot_port_key(reader->draft->snapshot, port),
        .state = manager_decode_state(xml_required_number(record, SM_STATE, UINT8_MAX)),
        .priority = xml_number(record, SM_PRIORITY, MANAGER_MAX_PRIORITY),
        .activity_count = xml_number(record, SM_ACTIVITY, UINT32_MAX),
    };
    return draft_add_manager(reader->draft, manager, error);
}

static bool take_managers(void *context, struct xml_record *record, GError **error)
{
    ((struct reader *)context)->draft->snapshot->managers_read = true;
    return true;
}

enum { END_NODE, END_NUMBER };
static const char *const end_fields[] = {"NodeGUID", "PortNum", NULL};

static bool take_link_end(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    reader->link_ends[0] = reader->link_ends[1];
    reader->link_ends[1] =
        (struct port_key){xml_required_number(record, END_NODE, UINT64_MAX),
                          xml_required_number(record, END_NUMBER, NODE_MAX_PORTS)};
    return true;
}

static bool take_link(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    struct port_key a = reader->link_ends[0], b = reader->link_ends[1];
    reader->link_ends[0] = reader->link_ends[1] = (struct port_key){0};
    if (!a.guid || !b.guid)
        return text_file_fail(reader->draft->file, error, "this <Link> lacks its <From> or <To>");
    return draft_add_link(reader->draft, a, b, error);
}

enum { SNAPSHOT_TIME, SNAPSHOT_HAS_COUNTERS };
static const char *const snapshot_fields[] = {"@unixtime", "@stats", NULL};

static bool take_snapshot(void *context, struct xml_record *record, GError **error)
{
    struct draft *draft = ((struct reader *)context)->draft;
    struct snapshot *snapshot = draft->snapshot;
    snapshot->taken_at_us = (int64_t)xml_number(record, SNAPSHOT_TIME, UINT32_MAX) * G_USEC_PER_SEC;
    if (xml_number(record, SNAPSHOT_HAS_COUNTERS, 1))
        snapshot_add_readings(snapshot);
    draft_expect_readings(draft);
    return snapshot->node_count || text_file_fail(draft->file, error, "the snapshot has no node");
}

/* clang-format off */
static const struct xml_schema
    mtu = {"MTUActive", take_mtu, mtu_fields},
    mtus = {"MTUs", .records = XML_RECORDS(&mtu)},
    status = {"PortStatus", take_status, status_fields},
    port_info = {"PortInfo", take_port, port_fields, XML_RECORDS(&mtus, &status)},
    service = {"Service", take_service, service_fields},
    services = {"Services", .records = XML_RECORDS(&service)},
    controller = {"Ioc", take_controller, controller_fields, XML_RECORDS(&services)},
    io_unit = {"Iou", take_io_unit, XML_FIELDS("MaxControllers"), XML_RECORDS(&controller)},
    switch_info = {"SwitchInfo", take_switch_info, XML_FIELDS("U2")},
    node_record = {"Node", take_node, node_fields, XML_RECORDS(&port_info, &io_unit, &switch_info)},
    nodes = {"Nodes", .records = XML_RECORDS(&node_record)},
    sm = {"SM", take_manager, manager_fields},
    sms = {"SMs", take_managers, .records = XML_RECORDS(&sm)},
    link_from = {"From", take_link_end, end_fields},
    link_to = {"To", take_link_end, end_fields},
    link_record = {"Link", take_link, .records = XML_RECORDS(&link_from, &link_to)},
    links = {"Links", .records = XML_RECORDS(&link_record)},
    root = {"Snapshot", take_snapshot, snapshot_fields, XML_RECORDS(&nodes, &sms, &links),
            XML_FIELDS("<VLStalls>", "<HoQLifes>")};
/* clang-format on */

bool opa_snapshot_recognise(const char *line)
{
    return xml_file_starts(line, XML_RECORDS(&root));
}

static void clear_service(void *pending)
{
    g_free(((struct io_service *)pending)->name);
}

bool opa_snapshot_read(struct draft *draft, GError **error)
{
    g_autoptr(GArray) ports = g_array_new(FALSE, FALSE, sizeof(struct pending_port));
    g_autoptr(GArray) pending_services = g_array_new(FALSE, FALSE, sizeof(struct io_service));
    g_autoptr(GHashTable) port_by_guid = guid_table_new(NULL);
    g_array_set_clear_func(pending_services, clear_service);
    struct reader reader = {draft, .ports = ports, .services = pending_services,
                            .port_by_guid = port_by_guid};
    name_status_fields();
    draft->snapshot->kind = FABRIC_OMNI_PATH;
    bool is_read = xml_file_read(draft->file, XML_RECORDS(&root), &reader, error);
    io_unit_unref(reader.io_unit);
    return is_read;
}
