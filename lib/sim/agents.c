#include "sim/agents.h"

#include "sim/io_agent.h"
#include "sim/routing.h"

#include <infiniband/mad.h>
#include <string.h>

enum { SMP_PAYLOAD_BYTES = 64, EXTENDED_SPEEDS2_BYTE = 56, UNDEFINED_SPEED_CODE = 0xb };

static void set(uint8_t *payload, enum MAD_FIELDS field, uint32_t value)
{
    mad_set_field(payload, 0, field, value);
}

static void set64(uint8_t *payload, enum MAD_FIELDS field, uint64_t value)
{
    mad_set_field64(payload, 0, field, value);
}

static void fill_node_info(const struct sim *sim, uint32_t arrival, uint8_t *payload)
{
    const struct port *port = &sim->fabric->ports[arrival];
    const struct node *node = &sim->fabric->nodes[port->node];
    uint64_t posing_as = sim->nodes[port->node].posing_as;
    set(payload, IB_NODE_BASE_VERS_F, 1);
    set(payload, IB_NODE_CLASS_VERS_F, 1);
    set(payload, IB_NODE_TYPE_F, node->type == NODE_AGGREGATION ? IB_NODE_CA : node->type);
    set(payload, IB_NODE_NPORTS_F, node->port_count);
    set64(payload, IB_NODE_SYSTEM_GUID_F, node->system_guid);
    set64(payload, IB_NODE_GUID_F, posing_as ? posing_as : node->guid);
    set64(payload, IB_NODE_PORT_GUID_F, port->guid);
    set(payload, IB_NODE_DEVID_F, node->type == NODE_AGGREGATION ? 0xcf09 : node->device_id);
    set(payload, IB_NODE_PARTITION_CAP_F, SIM_PKEY_SLOTS);
    set(payload, IB_NODE_REVISION_F, node->revision);
    set(payload, IB_NODE_LOCAL_PORT_F, port->number);
    set(payload, IB_NODE_VENDORID_F, node->vendor_id);
}

static void fill_rates(const struct sim *sim, uint32_t index, bool announced, uint8_t *payload)
{
    const struct port *port = &sim->fabric->ports[index];
    struct speed_codes active = rate_encode_speeds(RATE_BIT(port->rate.speed));
    struct speed_codes enabled = rate_encode_speeds(port->speeds_enabled);
    struct speed_codes supported = rate_encode_speeds(port->speeds_supported);
    /* Devices fill the older fields with the fastest code that those have. */
    if (active.extended2)
        active.extended = rate_encode_speeds(RATE_BIT(SPEED_NDR)).extended;
    if (active.extended)
        active.base = rate_encode_speeds(RATE_BIT(SPEED_QDR)).base;
    if (sim->ports[index].odd_speed)
        active = (struct speed_codes){UNDEFINED_SPEED_CODE, UNDEFINED_SPEED_CODE};

    set(payload, IB_PORT_LINK_WIDTH_ACTIVE_F, rate_encode_widths(RATE_BIT(port->rate.lanes)));
    set(payload, IB_PORT_LINK_WIDTH_ENABLED_F, rate_encode_widths(port->widths_enabled));
    set(payload, IB_PORT_LINK_WIDTH_SUPPORTED_F, rate_encode_widths(port->widths_supported));
    set(payload, IB_PORT_LINK_SPEED_ACTIVE_F, active.base);
    set(payload, IB_PORT_LINK_SPEED_ENABLED_F, enabled.base);
    set(payload, IB_PORT_LINK_SPEED_SUPPORTED_F, supported.base);
    if (!announced)
        return;
    set(payload, IB_PORT_LINK_SPEED_EXT_ACTIVE_F, active.extended);
    set(payload, IB_PORT_LINK_SPEED_EXT_ENABLED_F, enabled.extended);
    set(payload, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F, supported.extended);
    payload[EXTENDED_SPEEDS2_BYTE] =
        active.extended2 << 5 | supported.extended2 << 3 | enabled.extended2;
}

static unsigned mtu_code(unsigned bytes)
{
    return bytes ? g_bit_storage(bytes) - 8 : 5;
}

static unsigned vls_code(unsigned vls)
{
    return vls ? g_bit_storage(vls) + (vls == 15) : 3;
}

static void fill_link_settings(const struct port *port, uint8_t *payload)
{
    set(payload, IB_PORT_NEIGHBOR_MTU_F, mtu_code(port->mtu_bytes));
    set(payload, IB_PORT_MTU_CAP_F, mtu_code(port->mtu_supported_bytes));
    set(payload, IB_PORT_OPER_VLS_F, vls_code(port->data_vls));
    set(payload, IB_PORT_VL_CAP_F,
        vls_code(port->vls_supported ? port->vls_supported : port->data_vls));
    set(payload, IB_PORT_LOCAL_PHYS_ERR_F, port->physical_error_limit);
    set(payload, IB_PORT_OVERRUN_ERR_F, port->overrun_error_limit);
    set(payload, IB_PORT_PART_EN_INB_F, port->enforces_pkey_inbound);
    set(payload, IB_PORT_PART_EN_OUTB_F, port->enforces_pkey_outbound);
}

static void fill_port_info(const struct sim *sim, uint32_t index, bool announced, uint8_t *payload)
{
    const struct port *port = &sim->fabric->ports[index];
    bool managed = sim->manager != NO_INDEX;
    set(payload, IB_PORT_STATE_F, managed ? port->state : MIN(port->state, PORT_INIT));
    set(payload, IB_PORT_PHYS_STATE_F, port->physical_state);
    fill_link_settings(port, payload);
    fill_rates(sim, index, announced, payload);
    if (snapshot_addressed_port(sim->fabric, index) != index)
        return;
    set64(payload, IB_PORT_GID_PREFIX_F, port->gid_prefix);
    set(payload, IB_PORT_LID_F, managed ? port->lid : 0);
    set(payload, IB_PORT_LMC_F, port->lmc);
    set(payload, IB_PORT_SMLID_F, managed ? sim->fabric->ports[sim->manager].lid : 0);
    if (sim->ports[index].stray_sm_lid)
        set(payload, IB_PORT_SMLID_F, sim->ports[index].stray_sm_lid);
    set(payload, IB_PORT_CAPMASK_F, port->capabilities);
    set(payload, IB_PORT_CAPMASK2_F, port->capabilities2);
}

static void fill_vendor_port_info(const struct port *port, uint8_t *payload)
{
    unsigned fdr10 = RATE_BIT(SPEED_FDR10);
    set(payload, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F, !!(port->speeds_supported & fdr10));
    set(payload, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F, !!(port->speeds_enabled & fdr10));
    set(payload, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F, port->rate.speed == SPEED_FDR10);
}

/* Each of these returns the reply's status. */

static unsigned fill_switch_info(const struct sim *sim, uint32_t node, uint8_t *payload)
{
    if (sim->fabric->nodes[node].type != NODE_SWITCH)
        return WIRE_STATUS_UNSUPPORTED;
    set(payload, IB_SW_LINEAR_FDB_CAP_F, TABLE_LID_COUNT);
    set(payload, IB_SW_LINEAR_FDB_TOP_F, sim->top_lid);
    set(payload, IB_SW_PARTITION_ENFORCE_CAP_F, SIM_PKEY_SLOTS);
    set(payload, IB_SW_ENHANCED_PORT0_F, sim->fabric->nodes[node].enhanced_port0);
    return 0;
}

static unsigned fill_routes(struct sim *sim, uint32_t node, uint32_t block, uint8_t *payload)
{
    if (sim->fabric->nodes[node].type != NODE_SWITCH)
        return WIRE_STATUS_UNSUPPORTED;
    if (block >= TABLE_LID_COUNT / WIRE_LIDS_PER_BLOCK)
        return WIRE_STATUS_INVALID_VALUE;
    const struct forwarding_table *table = sim_routing_table(sim, node);
    for (unsigned i = 0; i < WIRE_LIDS_PER_BLOCK; i++)
        payload[i] = forwarding_table_exit(table, block * WIRE_LIDS_PER_BLOCK + i);
    return 0;
}

static unsigned fill_pkeys(const struct sim *sim, uint32_t arrival, uint32_t modifier,
                           uint8_t *payload)
{
    const struct node *node = snapshot_node_of(sim->fabric, arrival);
    uint32_t port = node->type == NODE_SWITCH ? node_port(node, modifier >> 16) : arrival;
    unsigned first = (modifier & UINT16_MAX) * WIRE_PKEYS_PER_BLOCK;
    if (port == NO_INDEX || first >= SIM_PKEY_SLOTS)
        return WIRE_STATUS_INVALID_VALUE;
    for (unsigned i = 0; i < MIN(SIM_PKEY_SLOTS - first, WIRE_PKEYS_PER_BLOCK); i++) {
        uint16_t key = GUINT16_TO_BE(sim->ports[port].pkeys[first + i]);
        memcpy(payload + i * sizeof key, &key, sizeof key);
    }
    return 0;
}

static unsigned fill_sm_info(const struct sim *sim, uint32_t index, uint8_t *payload)
{
    if (!(sim->fabric->ports[index].capabilities & WIRE_PORT_IS_SM))
        return WIRE_STATUS_UNSUPPORTED;
    set64(payload, IB_SMINFO_GUID_F, sim->fabric->ports[index].guid);
    set(payload, IB_SMINFO_ACT_F, (sim_now_us(sim) - sim->started_at_us) / 1000);
    const struct sim_manager *manager = &sim->ports[index].manager;
    unsigned role = index == sim->manager ? MANAGER_MASTER : MANAGER_STANDBY;
    set(payload, IB_SMINFO_STATE_F, (manager->state ? manager->state : role) - 1);
    set(payload, IB_SMINFO_PRIO_F, manager->priority);
    return 0;
}

static unsigned answer_smp(struct sim *sim, uint32_t arrival, enum wire_attribute attribute,
                           uint32_t modifier, uint8_t *payload)
{
    const struct node *node = snapshot_node_of(sim->fabric, arrival);
    uint32_t port = node_port(node, modifier & ~WIRE_KNOWS_EXTENDED_SPEEDS);
    bool per_port = attribute == WIRE_PORT_INFO || attribute == WIRE_VENDOR_PORT_INFO;
    if (per_port && port == NO_INDEX)
        return WIRE_STATUS_INVALID_VALUE;
    memset(payload, 0, SMP_PAYLOAD_BYTES);
    switch (attribute) {
    case WIRE_NODE_INFO:
        fill_node_info(sim, arrival, payload);
        return 0;
    case WIRE_NODE_DESCRIPTION:
        memcpy(payload, node->description, strnlen(node->description, SMP_PAYLOAD_BYTES));
        return 0;
    case WIRE_SWITCH_INFO:
        return fill_switch_info(sim, sim->fabric->ports[arrival].node, payload);
    case WIRE_FORWARDING_TABLE:
        return fill_routes(sim, sim->fabric->ports[arrival].node, modifier, payload);
    case WIRE_PKEY_TABLE:
        return fill_pkeys(sim, arrival, modifier, payload);
    case WIRE_PORT_INFO:
        fill_port_info(sim, port, modifier & WIRE_KNOWS_EXTENDED_SPEEDS, payload);
        return 0;
    case WIRE_VENDOR_PORT_INFO:
        fill_vendor_port_info(&sim->fabric->ports[port], payload);
        return 0;
    case WIRE_SM_INFO:
        return fill_sm_info(sim, snapshot_addressed_port(sim->fabric, arrival), payload);
    default:
        return WIRE_STATUS_UNSUPPORTED;
    }
}

static void fill_counters(const uint64_t *counts, bool wide, uint32_t capabilities,
                          uint8_t *payload)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        const struct counter_info *info = &counter_table[counter];
        uint64_t maximum = (UINT64_C(1) << info->narrow_bits) - 1;
        if (!wide && info->narrow_bits)
            set(payload + wire_narrow_shift(counter), info->narrow_field,
                MIN(counts[counter], maximum));
        else if (wide && counter_exists(counter, FABRIC_INFINIBAND) &&
                 (info->kind == COUNTER_KIND_TRAFFIC || capabilities & WIRE_PMA_EXTENDED_ERRORS))
            set64(payload, info->wide_field, counts[counter]);
    }
}

static unsigned answer_pma(struct sim *sim, uint32_t arrival, enum wire_attribute attribute,
                           uint32_t qp, uint8_t *payload)
{
    const struct sim_node *traits = &sim->nodes[sim->fabric->ports[arrival].node];
    uint32_t capabilities = traits->pma_capabilities;
    if (traits->redirect_qp && qp != traits->redirect_qp) {
        set(payload, IB_CPI_REDIRECT_LID_F,
            sim->fabric->ports[snapshot_addressed_port(sim->fabric, arrival)].lid);
        set(payload, IB_CPI_REDIRECT_QP_F, traits->redirect_qp);
        return WIRE_STATUS_REDIRECT;
    }
    if (attribute == WIRE_CLASS_PORT_INFO) {
        set(payload, IB_CPI_CAPMASK_F, capabilities & UINT16_MAX);
        set(payload, IB_CPI_CAPMASK2_F, capabilities >> 16);
        return 0;
    }
    bool wide = attribute == WIRE_PORT_COUNTERS_EXTENDED;
    if (wide ? !(capabilities & (WIRE_PMA_EXTENDED | WIRE_PMA_EXTENDED_WITHOUT_CASTS))
             : attribute != WIRE_PORT_COUNTERS)
        return WIRE_STATUS_UNSUPPORTED;
    uint32_t port = node_port(snapshot_node_of(sim->fabric, arrival),
                              mad_get_field(payload, 0, IB_PC_PORT_SELECT_F));
    if (port == NO_INDEX)
        return WIRE_STATUS_INVALID_VALUE;
    fill_counters(sim_counts(sim, port), wide, capabilities, payload);
    return 0;
}

static bool has_quirk_for(const struct sim_quirk *quirk, uint8_t *mad)
{
    bool is_pma = quirk->class == WIRE_CLASS_PMA;
    unsigned port = is_pma ? mad_get_field(mad, WIRE_PAYLOAD_OFFSET, IB_PC_PORT_SELECT_F)
                           : mad_get_field(mad, 0, IB_MAD_ATTRMOD_F) & UINT8_MAX;
    return quirk->class == mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F) &&
           quirk->attribute == mad_get_field(mad, 0, IB_MAD_ATTRID_F) &&
           (!quirk->port || quirk->port == port);
}

static bool is_ignored(const struct sim *sim, uint32_t port, uint8_t *mad)
{
    uint32_t addressed = snapshot_addressed_port(sim->fabric, port);
    bool manager_silent = sim->ports[addressed].manager.silent;
    uint64_t m_key = sim->conditions.m_key;
    switch (mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F)) {
    case WIRE_CLASS_PMA:
        return sim->nodes[sim->fabric->ports[port].node].counters_silent ||
               sim->conditions.counters_blocked;
    case WIRE_CLASS_DEVICE_MANAGEMENT:
        return !(sim->fabric->ports[addressed].capabilities & WIRE_PORT_HAS_DEVICE_MANAGEMENT);
    case WIRE_CLASS_SA:
        return addressed != sim->manager || manager_silent || sim->conditions.sa_silent ||
               mad_get_field(mad, 0, IB_MAD_CLASSVER_F) != 2;
    default:
        return (m_key && mad_get_field64(mad, 0, IB_MAD_MKEY_F) != m_key) ||
               (manager_silent && mad_get_field(mad, 0, IB_MAD_ATTRID_F) == WIRE_SM_INFO);
    }
}

bool sim_agents_answer(struct sim *sim, uint32_t port, const struct mad_address *to, uint8_t *mad)
{
    struct sim_node *traits = &sim->nodes[sim->fabric->ports[port].node];
    enum wire_class class = mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F);
    enum wire_attribute attribute = mad_get_field(mad, 0, IB_MAD_ATTRID_F);
    bool quirky = has_quirk_for(&traits->quirk, mad);
    if (traits->silent || (quirky && !traits->quirk.status) || is_ignored(sim, port, mad))
        return false;

    unsigned status;
    if (traits->busy_replies) {
        traits->busy_replies--;
        status = WIRE_STATUS_BUSY;
    } else if (quirky) {
        status = traits->quirk.status;
    } else if (class == WIRE_CLASS_SA) {
        status = attribute == WIRE_CLASS_PORT_INFO ? 0 : WIRE_STATUS_UNSUPPORTED;
    } else if (class == WIRE_CLASS_DEVICE_MANAGEMENT) {
        status =
            io_agent_answer(snapshot_node_of(sim->fabric, port)->io_unit, attribute,
                            mad_get_field(mad, 0, IB_MAD_ATTRMOD_F), mad + WIRE_PAYLOAD_OFFSET);
    } else if (class == WIRE_CLASS_PMA) {
        status = answer_pma(sim, port, attribute, to->qp, mad + WIRE_PAYLOAD_OFFSET);
    } else {
        status = answer_smp(sim, port, attribute, mad_get_field(mad, 0, IB_MAD_ATTRMOD_F),
                            mad + WIRE_PAYLOAD_OFFSET);
    }
    set(mad, IB_MAD_RESPONSE_F, 1);
    set(mad, IB_MAD_STATUS_F, status);
    if (class == WIRE_CLASS_SMP)
        set(mad, IB_DRSMP_DIRECTION_F, 1);
    return true;
}
