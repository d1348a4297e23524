/* Reads ibdiagnet2.db_csv. Only the columns named here are read, so its keys go no further. */
#include "formats/readers.h"
#include "formats/sections.h"

#include <string.h>

/* A port is a column of node GUIDs and the next, of port numbers. */
static struct port_key row_port_key(const struct row *row, unsigned guid_column)
{
    return (struct port_key){row_number(row, guid_column, UINT64_MAX),
                             row_number(row, guid_column + 1, NODE_MAX_PORTS)};
}

enum {
    NODES_GUID,
    NODES_TYPE,
    NODES_PORT_COUNT,
    NODES_DESCRIPTION,
    NODES_SYSTEM_GUID,
    NODES_VENDOR,
    NODES_DEVICE,
    NODES_REVISION,
};

static const char *const node_columns[] = {"NodeGUID", "NodeType",        "NumPorts",
                                           "NodeDesc", "SystemImageGUID", "VendorID",
                                           "DeviceID", "revision",        NULL};

static bool read_node(void *context, const struct row *row, GError **error)
{
    struct draft *draft = context;
    const struct node identity = {
        .guid = row_number(row, NODES_GUID, UINT64_MAX),
        .type = row_number(row, NODES_TYPE, NODE_ROUTER),
        .port_count = row_number(row, NODES_PORT_COUNT, NODE_MAX_PORTS),
        .system_guid = row_number(row, NODES_SYSTEM_GUID, UINT64_MAX),
        .vendor_id = row_number(row, NODES_VENDOR, UINT32_MAX),
        .device_id = row_number(row, NODES_DEVICE, UINT16_MAX),
        .revision = row_number(row, NODES_REVISION, UINT32_MAX),
    };
    if (!identity.type)
        return text_file_fail(draft->file, error, "NodeType is 0, which is no type of node");
    const char *description = row_text(row, NODES_DESCRIPTION);
    return draft_add_node(draft, &identity, description, strlen(description), error) != NO_INDEX;
}

enum {
    PORTS_NODE,
    PORTS_NUMBER,
    PORTS_GUID,
    PORTS_STATE,
    PORTS_PHYSICAL_STATE,
    PORTS_WIDTH,
    PORTS_WIDTHS_ENABLED,
    PORTS_WIDTHS_SUPPORTED,
    PORTS_SPEED,
    PORTS_SPEEDS_ENABLED,
    PORTS_SPEEDS_SUPPORTED,
    PORTS_LID,
    PORTS_LMC,
    PORTS_SM_LID,
    PORTS_GID_PREFIX,
    PORTS_CAPABILITIES,
    PORTS_CAPABILITIES2,
    PORTS_MTU,
    PORTS_VLS,
    PORTS_MTU_SUPPORTED,
    PORTS_VLS_SUPPORTED,
    PORTS_PHYSICAL_LIMIT,
    PORTS_OVERRUN_LIMIT,
    PORTS_PKEY_INBOUND,
    PORTS_PKEY_OUTBOUND,
};

static const char *const port_columns[] = {"NodeGuid",      "PortNum",
                                           "PortGuid",      "PortState",
                                           "PortPhyState",  "LinkWidthActv",
                                           "LinkWidthEn",   "LinkWidthSup",
                                           "LinkSpeedActv", "LinkSpeedEn",
                                           "LinkSpeedSup",  "LID",
                                           "LMC",           "MSMLID",
                                           "GIDPrfx",       "CapMsk",
                                           "CapMsk2",       "NMTU",
                                           "OpVLs",         "MTUCap",
                                           "VLCap",         "LocalPhyError",
                                           "OverrunErrs",   "PartEnfInb",
                                           "PartEnfOutb",   NULL};

/* A speed cell has a byte for each field: base, extended, the vendor's own, and extended 2. */
enum { CELL_FDR10 = 1 << 16 };

static struct speed_codes speed_codes_of(uint32_t cell)
{
    return (struct speed_codes){.base = cell, .extended = cell >> 8, .extended2 = cell >> 24};
}

static unsigned row_speeds(const struct row *row, unsigned column)
{
    uint32_t cell = row_number(row, column, UINT32_MAX);
    return rate_decode_speeds(speed_codes_of(cell)) |
           (cell & CELL_FDR10 ? RATE_BIT(SPEED_FDR10) : 0);
}

static struct rate row_rate(const struct row *row)
{
    uint32_t cell = row_number(row, PORTS_SPEED, UINT32_MAX);
    struct speed_codes codes = speed_codes_of(cell);
    struct rate rate = rate_decode_active(row_number(row, PORTS_WIDTH, UINT8_MAX), codes);
    if (cell & CELL_FDR10 && !codes.extended && !codes.extended2)
        rate.speed = SPEED_FDR10;
    return rate;
}

static unsigned row_code(const struct row *row, unsigned column, unsigned known_codes)
{
    unsigned code = row_number(row, column, UINT8_MAX);
    return code < known_codes ? code : 0;
}

static void read_link_settings(const struct row *row, struct port *port)
{
    port->mtu_bytes = port_decode_mtu(row_number(row, PORTS_MTU, UINT8_MAX));
    port->data_vls = port_decode_vls(row_number(row, PORTS_VLS, UINT8_MAX));
    port->mtu_supported_bytes = port_decode_mtu(row_number(row, PORTS_MTU_SUPPORTED, UINT8_MAX));
    port->vls_supported = port_decode_vls(row_number(row, PORTS_VLS_SUPPORTED, UINT8_MAX));
    if (row_has(row, PORTS_PHYSICAL_LIMIT) && row_has(row, PORTS_OVERRUN_LIMIT)) {
        port->physical_error_limit = row_number(row, PORTS_PHYSICAL_LIMIT, PORT_MAX_ERROR_LIMIT);
        port->overrun_error_limit = row_number(row, PORTS_OVERRUN_LIMIT, PORT_MAX_ERROR_LIMIT);
        port->known |= PORT_KNOWS_ERROR_LIMITS;
    }
    if (row_has(row, PORTS_PKEY_INBOUND) && row_has(row, PORTS_PKEY_OUTBOUND)) {
        port->enforces_pkey_inbound = row_number(row, PORTS_PKEY_INBOUND, 1);
        port->enforces_pkey_outbound = row_number(row, PORTS_PKEY_OUTBOUND, 1);
        port->known |= PORT_KNOWS_PKEY_ENFORCEMENT;
    }
}

static bool read_port(void *context, const struct row *row, GError **error)
{
    struct draft *draft = context;
    uint32_t index = draft_find_port(draft, row_port_key(row, PORTS_NODE), error);
    if (index == NO_INDEX)
        return false;
    struct port *port = &draft->snapshot->ports[index];
    port->guid = row_number(row, PORTS_GUID, UINT64_MAX);
    port->state = row_code(row, PORTS_STATE, PORT_STATE_COUNT);
    port->physical_state = row_code(row, PORTS_PHYSICAL_STATE, PHYSICAL_TESTING + 1);
    if (port->state != PORT_DOWN)
        port->rate = row_rate(row);
    port->widths_enabled = rate_decode_widths(row_number(row, PORTS_WIDTHS_ENABLED, UINT8_MAX));
    port->widths_supported = rate_decode_widths(row_number(row, PORTS_WIDTHS_SUPPORTED, UINT8_MAX));
    port->speeds_enabled = row_speeds(row, PORTS_SPEEDS_ENABLED);
    port->speeds_supported = row_speeds(row, PORTS_SPEEDS_SUPPORTED);
    port->lid = row_number(row, PORTS_LID, UINT16_MAX);
    port->lmc = row_number(row, PORTS_LMC, PORT_MAX_LMC);
    port->sm_lid = row_number(row, PORTS_SM_LID, UINT16_MAX);
    port->gid_prefix = row_number(row, PORTS_GID_PREFIX, UINT64_MAX);
    port->capabilities = row_number(row, PORTS_CAPABILITIES, UINT32_MAX);
    port->capabilities2 = row_number(row, PORTS_CAPABILITIES2, UINT16_MAX);
    read_link_settings(row, port);
    port->known |= row_has(row, PORTS_LMC) ? PORT_KNOWS_LMC : 0;
    port->known |=
        row_has(row, PORTS_CAPABILITIES) && snapshot_addressed_port(draft->snapshot, index) == index
            ? PORT_KNOWS_CAPABILITIES
            : 0;
    return true;
}

enum { LINKS_A = 0, LINKS_B = 2 };

static const char *const link_columns[] = {"NodeGuid1", "PortNum1", "NodeGuid2", "PortNum2", NULL};

static bool read_link(void *context, const struct row *row, GError **error)
{
    return draft_add_link(context, row_port_key(row, LINKS_A), row_port_key(row, LINKS_B), error);
}

enum { SM_NODE, SM_NUMBER, SM_STATE, SM_PRIORITY, SM_ACTIVITY };

static const char *const manager_columns[] = {"NodeGUID", "PortNumber", "SmState",
                                              "Priority", "ActCount",   NULL};

static bool read_manager(void *context, const struct row *row, GError **error)
{
    struct manager manager = {
        .port = row_port_key(row, SM_NODE),
        .priority = row_number(row, SM_PRIORITY, MANAGER_MAX_PRIORITY),
        .activity_count = row_number(row, SM_ACTIVITY, UINT32_MAX),
    };
    if (row_has(row, SM_STATE))
        manager.state = manager_decode_state(row_number(row, SM_STATE, UINT8_MAX));
    return draft_find_port(context, manager.port, error) != NO_INDEX &&
           draft_add_manager(context, manager, error);
}

/* After the port come two columns for each counter. */
enum {
    PM_NODE,
    PM_NUMBER,
    PM_PLAIN,
    PM_WIDE = PM_PLAIN + COUNTER_COUNT,
    PM_COLUMNS = PM_WIDE + COUNTER_COUNT
};

/* What some releases print for a counter that the device does not have. */
static const uint64_t UNSUPPORTED_VALUE = UINT64_MAX - 1;

static GStrv counter_columns(void)
{
    GStrv columns = g_new0(char *, PM_COLUMNS + 1);
    columns[PM_NODE] = g_strdup("NodeGUID");
    columns[PM_NUMBER] = g_strdup("PortNumber");
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        const struct counter_info *info = &counter_table[counter];
        const char *name = info->ibta_name ? info->ibta_name : info->name;
        columns[PM_PLAIN + counter] = g_strdup(name);
        columns[PM_WIDE + counter] =
            g_strconcat(name, info->kind == COUNTER_KIND_TRAFFIC ? "Extended" : "Ext", NULL);
    }
    return columns;
}

static bool take_counter(const struct row *row, unsigned column, uint64_t *value)
{
    *value = row_number(row, column, UINT64_MAX);
    return row_has(row, column) && *value != UNSUPPORTED_VALUE;
}

static bool read_counters(void *context, const struct row *row, GError **error)
{
    struct draft *draft = context;
    uint32_t port = draft_find_port(draft, row_port_key(row, PM_NODE), error);
    if (port == NO_INDEX)
        return false;
    struct sample sample = {0};
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!counter_exists(counter, FABRIC_INFINIBAND))
            continue;
        uint64_t *value = &sample.value[counter];
        unsigned narrow_bits = counter_table[counter].narrow_bits;
        bool is_wide = take_counter(row, PM_WIDE + counter, value);
        if (!is_wide && !take_counter(row, PM_PLAIN + counter, value))
            continue;
        sample.present |= COUNTER_BIT(counter);
        if (is_wide || !narrow_bits || *value >> narrow_bits)
            sample.wide |= COUNTER_BIT(counter);
    }
    snapshot_add_readings(draft->snapshot);
    struct reading *reading = &draft->snapshot->readings[port];
    reading_clear(reading);
    reading->wanted = true;
    for (enum counter_group group = 0; sample.present && group < COUNTER_GROUP_COUNT; group++)
        reading_advance(reading, group, &sample, 0);
    return true;
}

bool db_csv_read(struct draft *draft, GError **error)
{
    g_auto(GStrv) pm_columns = counter_columns();
    const struct section sections[] = {
        {"NODES", node_columns, NODES_PORT_COUNT + 1, true, read_node},
        {"PORTS", port_columns, PORTS_NUMBER + 1, false, read_port},
        {"LINKS", link_columns, LINKS_B + 2, true, read_link},
        {"SM_INFO", manager_columns, SM_NUMBER + 1, false, read_manager},
        {"PM_INFO", (const char *const *)pm_columns, PM_NUMBER + 1, false, read_counters},
    };
    if (!sections_read(draft->file, sections, G_N_ELEMENTS(sections), draft, error))
        return false;
    struct snapshot *snapshot = draft->snapshot;
    if (!snapshot->node_count)
        return text_file_fail(draft->file, error, "the NODES section lists no node");
    draft_expect_readings(draft);
    return true;
}
