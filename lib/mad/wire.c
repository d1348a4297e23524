#include "mad/wire.h"

#include <infiniband/mad.h>
#include <string.h>

enum { ROUTE_OFFSET = 128, DIRECTION_BIT = 0x8000 };
enum { VENDOR_MELLANOX = 0x2c9, VENDOR_BULL = 0x119f, VENDOR_SPEED_FDR10 = 0x1 };

/* libibmad 44 has no fields for XDR, which shares this byte of PortInfo. */
enum { EXTENDED_SPEEDS2_BYTE = 56 };

static uint32_t get(const uint8_t *bytes, enum MAD_FIELDS field)
{
    return mad_get_field((void *)bytes, 0, field);
}

static uint64_t get64(const uint8_t *bytes, enum MAD_FIELDS field)
{
    return mad_get_field64((void *)bytes, 0, field);
}

struct route wire_extend_route(const struct route *route, uint8_t exit_port)
{
    g_assert(route->hops < WIRE_MAX_HOPS);
    struct route longer = *route;
    longer.ports[++longer.hops] = exit_port;
    return longer;
}

void wire_encode_get(const struct wire_get *request, uint8_t mad[MAD_BYTES])
{
    memset(mad, 0, MAD_BYTES);
    mad_set_field(mad, 0, IB_MAD_BASEVER_F, 1);
    mad_set_field(mad, 0, IB_MAD_MGMTCLASS_F, request->class);
    mad_set_field(mad, 0, IB_MAD_CLASSVER_F, wire_class_version(request->class));
    mad_set_field(mad, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_GET);
    mad_set_field64(mad, 0, IB_MAD_TRID_F, request->transaction);
    mad_set_field(mad, 0, IB_MAD_ATTRID_F, request->attribute);
    mad_set_field(mad, 0, IB_MAD_ATTRMOD_F, request->modifier);
    if (request->class == WIRE_CLASS_SA || request->class == WIRE_CLASS_DEVICE_MANAGEMENT)
        return;
    if (request->class == WIRE_CLASS_PMA) {
        mad_set_field(mad, WIRE_PAYLOAD_OFFSET, IB_PC_PORT_SELECT_F, request->port_select);
        return;
    }
    mad_set_field64(mad, 0, IB_MAD_MKEY_F, request->m_key);
    if (request->class == WIRE_CLASS_SMP) {
        mad_set_field(mad, 0, IB_DRSMP_HOPCNT_F, request->route->hops);
        mad_set_field(mad, 0, IB_DRSMP_DRSLID_F, MAD_PERMISSIVE_LID);
        mad_set_field(mad, 0, IB_DRSMP_DRDLID_F, MAD_PERMISSIVE_LID);
        memcpy(mad + ROUTE_OFFSET, request->route->ports, request->route->hops + 1);
    }
}

enum wire_class wire_decode_class(const uint8_t mad[MAD_HEADER_BYTES])
{
    return get(mad, IB_MAD_MGMTCLASS_F);
}

struct wire_header wire_decode_header(const uint8_t mad[MAD_HEADER_BYTES])
{
    struct wire_header header = {
        .transaction = (uint32_t)get64(mad, IB_MAD_TRID_F),
        .attribute = get(mad, IB_MAD_ATTRID_F),
        .status = get(mad, IB_MAD_STATUS_F),
        .class = wire_decode_class(mad),
        .is_get_response =
            get(mad, IB_MAD_RESPONSE_F) && get(mad, IB_MAD_METHOD_F) == IB_MAD_METHOD_GET,
    };
    if (header.class == WIRE_CLASS_SMP)
        header.status &= ~DIRECTION_BIT;
    return header;
}

bool wire_decode_node_info(const uint8_t *payload, struct node_info *info)
{
    unsigned type = get(payload, IB_NODE_TYPE_F), device_id = get(payload, IB_NODE_DEVID_F);
    *info = (struct node_info){
        .guid = get64(payload, IB_NODE_GUID_F),
        .port_guid = get64(payload, IB_NODE_PORT_GUID_F),
        .system_guid = get64(payload, IB_NODE_SYSTEM_GUID_F),
        .vendor_id = get(payload, IB_NODE_VENDORID_F),
        .revision = get(payload, IB_NODE_REVISION_F),
        .device_id = device_id,
        .pkey_slots = get(payload, IB_NODE_PARTITION_CAP_F),
        .type = node_type_of(type, device_id),
        .port_count = get(payload, IB_NODE_NPORTS_F),
        .arrival_port = get(payload, IB_NODE_LOCAL_PORT_F),
    };
    return info->guid && type >= NODE_ADAPTER && type <= NODE_ROUTER && info->port_count &&
           info->port_count <= NODE_MAX_PORTS && info->arrival_port <= info->port_count &&
           (info->arrival_port || type == NODE_SWITCH);
}

struct switch_info wire_decode_switch_info(const uint8_t *payload)
{
    unsigned capacity = get(payload, IB_SW_LINEAR_FDB_CAP_F);
    unsigned top = MIN(get(payload, IB_SW_LINEAR_FDB_TOP_F), LID_MAX_UNICAST);
    return (struct switch_info){
        .table_size = MIN(top + 1, capacity),
        .pkey_slots = get(payload, IB_SW_PARTITION_ENFORCE_CAP_F),
        .has_linear_table = capacity,
        .enhanced_port0 = get(payload, IB_SW_ENHANCED_PORT0_F),
    };
}

uint16_t wire_decode_pkey(const uint8_t *block, unsigned slot)
{
    const uint8_t *bytes = block + slot * sizeof(uint16_t);
    return bytes[0] << 8 | bytes[1];
}

static void decode_addressing(const uint8_t *payload, struct port *port)
{
    port->gid_prefix = get64(payload, IB_PORT_GID_PREFIX_F);
    port->lid = get(payload, IB_PORT_LID_F);
    port->lmc = get(payload, IB_PORT_LMC_F);
    port->sm_lid = get(payload, IB_PORT_SMLID_F);
    port->capabilities = get(payload, IB_PORT_CAPMASK_F);
    port->capabilities2 =
        port->capabilities & WIRE_PORT_HAS_MASK2 ? get(payload, IB_PORT_CAPMASK2_F) : 0;
    port->known |= PORT_KNOWS_LMC | PORT_KNOWS_CAPABILITIES;
}

static void decode_link_settings(const uint8_t *payload, struct port *port)
{
    port->mtu_bytes = port_decode_mtu(get(payload, IB_PORT_NEIGHBOR_MTU_F));
    port->mtu_supported_bytes = port_decode_mtu(get(payload, IB_PORT_MTU_CAP_F));
    port->data_vls = port_decode_vls(get(payload, IB_PORT_OPER_VLS_F));
    port->vls_supported = port_decode_vls(get(payload, IB_PORT_VL_CAP_F));
    port->physical_error_limit = get(payload, IB_PORT_LOCAL_PHYS_ERR_F);
    port->overrun_error_limit = get(payload, IB_PORT_OVERRUN_ERR_F);
    port->enforces_pkey_inbound = get(payload, IB_PORT_PART_EN_INB_F);
    port->enforces_pkey_outbound = get(payload, IB_PORT_PART_EN_OUTB_F);
    port->known |= PORT_KNOWS_ERROR_LIMITS | PORT_KNOWS_PKEY_ENFORCEMENT;
}

static void decode_rates(const uint8_t *payload, const struct port *governor, struct port *port)
{
    struct speed_codes active = {get(payload, IB_PORT_LINK_SPEED_ACTIVE_F)};
    struct speed_codes supported = {get(payload, IB_PORT_LINK_SPEED_SUPPORTED_F)};
    struct speed_codes enabled = {get(payload, IB_PORT_LINK_SPEED_ENABLED_F)};
    if (governor->capabilities & WIRE_PORT_HAS_EXTENDED_SPEEDS) {
        active.extended = get(payload, IB_PORT_LINK_SPEED_EXT_ACTIVE_F);
        supported.extended = get(payload, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F);
        enabled.extended = get(payload, IB_PORT_LINK_SPEED_EXT_ENABLED_F);
    }
    if (governor->capabilities2 & WIRE_PORT2_HAS_EXTENDED_SPEEDS2) {
        uint8_t codes = payload[EXTENDED_SPEEDS2_BYTE];
        active.extended2 = codes >> 5 & 0x3;
        supported.extended2 = codes >> 3 & 0x3;
        enabled.extended2 = codes & 0x7;
    }
    port->widths_supported = rate_decode_widths(get(payload, IB_PORT_LINK_WIDTH_SUPPORTED_F));
    port->widths_enabled = rate_decode_widths(get(payload, IB_PORT_LINK_WIDTH_ENABLED_F));
    port->speeds_supported = rate_decode_speeds(supported);
    port->speeds_enabled = rate_decode_speeds(enabled);
    /* A port that is down keeps whatever it last negotiated. */
    port->rate = port_is_up(port)
                     ? rate_decode_active(get(payload, IB_PORT_LINK_WIDTH_ACTIVE_F), active)
                     : (struct rate){0};
}

bool wire_decode_port_info(const uint8_t *payload, const struct port *management, struct port *port)
{
    unsigned state = get(payload, IB_PORT_STATE_F), physical = get(payload, IB_PORT_PHYS_STATE_F);
    /* A base port 0 has no link, so its states may hold anything. */
    if (port->number && (state == PORT_UNKNOWN || physical == PHYSICAL_UNKNOWN))
        return false;
    port->state = MIN(state, PORT_ACTIVE); /* 5 is a moment of Active with an error pending */
    port->physical_state = physical <= PHYSICAL_TESTING ? physical : PHYSICAL_UNKNOWN;
    decode_link_settings(payload, port);
    if (!management)
        decode_addressing(payload, port);
    decode_rates(payload, management ? management : port, port);
    return true;
}

bool wire_decode_sm_info(const uint8_t *payload, struct manager *manager)
{
    manager->state = manager_decode_state(get(payload, IB_SMINFO_STATE_F));
    manager->priority = get(payload, IB_SMINFO_PRIO_F);
    manager->activity_count = get(payload, IB_SMINFO_ACT_F);
    return manager->state != MANAGER_UNKNOWN;
}

bool wire_may_run_fdr10(const struct node *node)
{
    /* ConnectX-3 and later adapters, BlueField, and SwitchX and later switches. */
    unsigned id = node->device_id;
    if (node->vendor_id == VENDOR_BULL)
        return id >> 8 == 0x1b;
    return node->vendor_id == VENDOR_MELLANOX &&
           ((id >= 0x1003 && id <= 0x10ff) || id >> 8 == 0xa2 || id >= 0xc738);
}

void wire_decode_vendor_port_info(const uint8_t *payload, struct port *port)
{
    if (get(payload, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F) & VENDOR_SPEED_FDR10)
        port->speeds_supported |= RATE_BIT(SPEED_FDR10);
    if (get(payload, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F) & VENDOR_SPEED_FDR10)
        port->speeds_enabled |= RATE_BIT(SPEED_FDR10);
    if (port->rate.speed == SPEED_QDR || port->rate.speed == SPEED_FDR10)
        port->rate.speed = get(payload, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & VENDOR_SPEED_FDR10
                               ? SPEED_FDR10
                               : SPEED_QDR;
}

uint32_t wire_decode_pma_capabilities(const uint8_t *class_port_info)
{
    return get(class_port_info, IB_CPI_CAPMASK_F) | get(class_port_info, IB_CPI_CAPMASK2_F) << 16;
}

bool wire_decode_redirect(const uint8_t *class_port_info, struct mad_address *address)
{
    *address = (struct mad_address){
        .lid = get(class_port_info, IB_CPI_REDIRECT_LID_F),
        .qp = get(class_port_info, IB_CPI_REDIRECT_QP_F),
        .pkey = get(class_port_info, IB_CPI_REDIRECT_PKEY_F),
        .service_level = get(class_port_info, IB_CPI_REDIRECT_SL_F),
    };
    return address->lid && address->lid <= LID_MAX_UNICAST && address->qp;
}

static bool is_narrow_valid(enum counter counter, uint32_t capabilities)
{
    if (counter == COUNTER_TRANSMIT_WAIT)
        return capabilities & WIRE_PMA_TRANSMIT_WAIT;
    if (counter == COUNTER_QP1_DROPPED)
        return capabilities & WIRE_PMA_QP1_DROPPED;
    return counter_table[counter].narrow_bits;
}

static bool is_wide_valid(enum counter counter, uint32_t capabilities)
{
    /* The wait and QP1 counters are optional in either width. */
    if (reading_group(counter) == COUNTER_GROUP_HEALTH)
        return capabilities & WIRE_PMA_EXTENDED_ERRORS && is_narrow_valid(counter, capabilities);
    return counter_table[counter].narrow_bits || capabilities & WIRE_PMA_EXTENDED;
}

bool wire_decode_counters(const uint8_t *payload, enum wire_attribute attribute,
                          uint32_t pma_capabilities, uint8_t port, struct sample *sample)
{
    bool wide = attribute == WIRE_PORT_COUNTERS_EXTENDED;
    sample->present = 0;
    sample->kind = FABRIC_INFINIBAND;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!counter_exists(counter, FABRIC_INFINIBAND) ||
            !(wide ? is_wide_valid : is_narrow_valid)(counter, pma_capabilities))
            continue;
        sample->present |= COUNTER_BIT(counter);
        sample->value[counter] =
            wide ? get64(payload, counter_table[counter].wide_field)
                 : get(payload + wire_narrow_shift(counter), counter_table[counter].narrow_field);
    }
    sample->wide = wide ? sample->present : 0;
    /* Some agents build the reply afresh and leave PortSelect zero. */
    unsigned selected = get(payload, IB_PC_PORT_SELECT_F);
    return selected == port || selected == 0;
}
