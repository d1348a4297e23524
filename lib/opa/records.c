#include "opa/records.h"

#include "model/error.h"
#include "model/opa_codes.h"

struct join {
    struct snapshot *fabric;
    GHashTable *port_by_lid;  /* the index, plus one, of the port that has the LID */
    enum opa_tenure *tenures; /* by port, once counters are being taken */
};

/* NO_INDEX if the manager lists no such port. */
static uint32_t find_addressed(const struct join *join, uint32_t lid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(join->port_by_lid, GUINT_TO_POINTER(lid))) - 1;
}

static uint32_t find_port(const struct join *join, uint32_t lid, unsigned number)
{
    uint32_t addressed = find_addressed(join, lid);
    if (addressed == NO_INDEX)
        return NO_INDEX;
    const struct node *node = snapshot_node_of(join->fabric, addressed);
    return node->type == NODE_SWITCH ? node_port(node, number) : addressed;
}

static uint32_t add_node(struct snapshot *fabric, const STL_NODE_RECORD *record)
{
    const STL_NODE_INFO *info = &record->NodeInfo;
    if (info->NodeType != NODE_ADAPTER && info->NodeType != NODE_SWITCH)
        return NO_INDEX;
    uint32_t index = snapshot_add_node(fabric, info->NodeGUID, info->NodeType, info->NumPorts);
    if (index == NO_INDEX)
        return NO_INDEX;
    struct node *node = &fabric->nodes[index];
    node->system_guid = info->SystemImageGUID;
    node->vendor_id = info->u1.s.VendorID;
    node->device_id = info->DeviceID;
    node->revision = info->Revision;
    node_set_description(node, (const char *)record->NodeDesc.NodeString,
                         sizeof record->NodeDesc.NodeString);
    /* The manager lists only the ports that are up. */
    for (unsigned number = 1; node->type == NODE_SWITCH && number <= node->port_count; number++)
        fabric->ports[node_port(node, number)].state = PORT_DOWN;
    return index;
}

/* An adapter has a record for each of its ports. */
static bool take_node(struct join *join, const STL_NODE_RECORD *record, GError **error)
{
    struct snapshot *fabric = join->fabric;
    const STL_NODE_INFO *info = &record->NodeInfo;
    uint32_t node = snapshot_recall_node(fabric, info->NodeGUID), port = NO_INDEX;
    if (node == NO_INDEX)
        node = add_node(fabric, record);
    if (node != NO_INDEX)
        port = node_port(&fabric->nodes[node],
                         info->NodeType == NODE_SWITCH ? 0 : info->u1.s.LocalPortNum);
    if (port == NO_INDEX)
        return error_set(error,
                         "the manager's record of node " GUID_FORMAT " is impossible, or past the "
                         "limit of %d nodes and %d ports",
                         (uint64_t)info->NodeGUID, SNAPSHOT_MAX_NODES, SNAPSHOT_MAX_PORTS);
    fabric->ports[port].guid = info->PortGUID;
    return !record->RID.LID ||
           g_hash_table_insert(join->port_by_lid, GUINT_TO_POINTER(record->RID.LID),
                               GUINT_TO_POINTER(port + 1)) ||
           error_set(error, "the manager lists two ports with LID %u", record->RID.LID);
}

static unsigned largest_data_mtu(const STL_PORT_INFO *info)
{
    unsigned largest = 0;
    for (unsigned vl = 0; vl < STL_MAX_VLS; vl++) {
        STL_VL_TO_MTU pair = info->NeighborMTU[vl / 2];
        unsigned bytes = opa_decode_mtu(vl % 2 ? pair.s.VL1_to_MTU : pair.s.VL0_to_MTU);
        if (vl != OPA_MANAGEMENT_VL)
            largest = MAX(largest, bytes);
    }
    return largest;
}

static void read_settings(struct port *port, const STL_PORT_INFO *info)
{
    port->sm_lid = opa_narrow_lid(info->MasterSMLID);
    port->gid_prefix = info->SubnetPrefix;
    port->capabilities = info->CapabilityMask.AsReg32;
    port->capabilities2 = info->CapabilityMask3.AsReg16;
    port->mtu_bytes = largest_data_mtu(info);
    port->mtu_supported_bytes = opa_decode_mtu(info->MTU.Cap);
    port->data_vls = info->s4.OperationalVL;
    port->vls_supported = info->VL.s2.Cap;
    port->enforces_pkey_inbound = info->s3.PartitionEnforcementInbound;
    port->enforces_pkey_outbound = info->s3.PartitionEnforcementOutbound;
    port->error_actions = info->PortErrorAction.AsReg32;
    port->known |= PORT_KNOWS_CAPABILITIES | PORT_KNOWS_ERROR_ACTIONS | PORT_KNOWS_PKEY_ENFORCEMENT;
    if (info->s1.LMC <= PORT_MAX_LMC) {
        port->lmc = info->s1.LMC;
        port->known |= PORT_KNOWS_LMC;
    }
}

static void take_port(struct join *join, const STL_PORTINFO_RECORD *record)
{
    uint32_t index = find_port(join, record->RID.EndPortLID, record->RID.PortNum);
    if (index == NO_INDEX)
        return;
    struct port *port = &join->fabric->ports[index];
    const STL_PORT_INFO *info = &record->PortInfo;
    port->lid = opa_narrow_lid(record->RID.EndPortLID);
    opa_decode_link(port, &(struct opa_link_codes){
                              .state = info->PortStates.s.PortState,
                              .physical_state = info->PortStates.s.PortPhysicalState,
                              .widths_enabled = info->LinkWidth.Enabled,
                              .widths_supported = info->LinkWidth.Supported,
                              .width = info->LinkWidth.Active,
                              .width_transmitting = info->LinkWidthDowngrade.TxActive,
                              .width_receiving = info->LinkWidthDowngrade.RxActive,
                              .speeds_enabled = info->LinkSpeed.Enabled,
                              .speeds_supported = info->LinkSpeed.Supported,
                              .speed = info->LinkSpeed.Active,
                          });
    read_settings(port, info);
}

static bool is_free_end(const struct snapshot *fabric, uint32_t index)
{
    return index != NO_INDEX && fabric->ports[index].number &&
           fabric->ports[index].peer == NO_INDEX && port_is_up(&fabric->ports[index]);
}

/* Each link comes once from each end. A port left up with no link is reported as unread. */
static void take_link(struct join *join, const STL_LINK_RECORD *record)
{
    uint32_t from = find_port(join, record->RID.FromLID, record->RID.FromPort);
    uint32_t to = find_port(join, record->ToLID, record->ToPort);
    if (from != to && is_free_end(join->fabric, from) && is_free_end(join->fabric, to))
        snapshot_connect(join->fabric, from, to);
}

static void take_switch(struct join *join, const STL_SWITCHINFO_RECORD *record)
{
    uint32_t port = find_addressed(join, record->RID.LID);
    if (port != NO_INDEX)
        join->fabric->nodes[join->fabric->ports[port].node].enhanced_port0 =
            record->SwitchInfoData.u2.s.EnhancedPort0;
}

static void take_manager(struct join *join, const STL_SMINFO_RECORD *record)
{
    uint32_t port = find_addressed(join, record->RID.LID);
    if (port == NO_INDEX)
        return;
    const struct manager manager = {
        .port = snapshot_port_key(join->fabric, port),
        .state = manager_decode_state(record->SMInfo.u.s.SMStateCurrent),
        .priority = record->SMInfo.u.s.Priority,
        .activity_count = record->SMInfo.ActCount,
    };
    snapshot_add_manager(join->fabric, manager);
}

static struct sample sample_of(const STL_PORT_COUNTERS_DATA *data)
{
    const uint64_t values[COUNTER_COUNT] = {
        [COUNTER_TRANSMIT_DATA] = data->portXmitData,
        [COUNTER_RECEIVE_DATA] = data->portRcvData,
        [COUNTER_TRANSMIT_PACKETS] = data->portXmitPkts,
        [COUNTER_RECEIVE_PACKETS] = data->portRcvPkts,
        [COUNTER_MULTICAST_TRANSMIT_PACKETS] = data->portMulticastXmitPkts,
        [COUNTER_MULTICAST_RECEIVE_PACKETS] = data->portMulticastRcvPkts,
        [COUNTER_LINK_ERROR_RECOVERY] = data->linkErrorRecovery,
        [COUNTER_LINK_DOWNED] = data->linkDowned,
        [COUNTER_RECEIVE_ERRORS] = data->portRcvErrors,
        [COUNTER_RECEIVE_REMOTE_PHYSICAL_ERRORS] = data->portRcvRemotePhysicalErrors,
        [COUNTER_RECEIVE_SWITCH_RELAY_ERRORS] = data->portRcvSwitchRelayErrors,
        [COUNTER_TRANSMIT_DISCARDS] = data->portXmitDiscards,
        [COUNTER_TRANSMIT_CONSTRAINT_ERRORS] = data->portXmitConstraintErrors,
        [COUNTER_RECEIVE_CONSTRAINT_ERRORS] = data->portRcvConstraintErrors,
        [COUNTER_LOCAL_LINK_INTEGRITY_ERRORS] = data->localLinkIntegrityErrors,
        [COUNTER_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = data->excessiveBufferOverruns,
        [COUNTER_TRANSMIT_WAIT] = data->portXmitWait,
        [COUNTER_FM_CONFIG_ERRORS] = data->fmConfigErrors,
        [COUNTER_UNCORRECTABLE_ERRORS] = data->uncorrectableErrors,
        [COUNTER_CONGESTION_DISCARDS] = data->swPortCongestion,
        [COUNTER_RECEIVE_FECN] = data->portRcvFECN,
        [COUNTER_RECEIVE_BECN] = data->portRcvBECN,
        [COUNTER_MARK_FECN] = data->portMarkFECN,
        [COUNTER_TRANSMIT_TIME_CONGESTED] = data->portXmitTimeCong,
        [COUNTER_TRANSMIT_WASTED_BANDWIDTH] = data->portXmitWastedBW,
        [COUNTER_TRANSMIT_WAIT_DATA] = data->portXmitWaitData,
        [COUNTER_RECEIVE_BUBBLE] = data->portRcvBubble,
    };
    struct sample sample = {0};
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counter_exists(counter, FABRIC_OMNI_PATH))
            sample_add_omni_path(&sample, counter, values[counter]);
    return sample;
}

static void take_counters(struct join *join, const STL_PORT_COUNTERS_DATA *data, int64_t taken_us)
{
    uint32_t index = find_port(join, data->nodeLid, data->portNumber);
    if (index == NO_INDEX || join->tenures[index] == OPA_PORT_DISPLACED)
        return;
    struct sample sample = sample_of(data);
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        reading_advance(&join->fabric->readings[index], group, &sample, taken_us);
    /* An image from before the link came up gives it a quality of 0. */
    if (join->tenures[index] == OPA_PORT_SETTLED &&
        data->lq.s.linkQualityIndicator <= PORT_BEST_LINK_QUALITY) {
        join->fabric->ports[index].link_quality = data->lq.s.linkQualityIndicator;
        join->fabric->ports[index].known |= PORT_KNOWS_LINK_QUALITY;
    }
}

/* A linked port with no counters is a fault, unless the image is too old to have them. */
static void expect_counters(struct join *join, const STL_PORTINFO_RECORD *record,
                            struct opa_images *images)
{
    uint32_t index = find_port(join, record->RID.EndPortLID, record->RID.PortNum);
    if (index == NO_INDEX)
        return;
    const struct port *port = &join->fabric->ports[index];
    join->tenures[index] = opa_images_note_port(images, record->RID.EndPortLID, port->number,
                                                snapshot_node_of(join->fabric, index)->guid);
    join->fabric->readings[index].wanted =
        join->tenures[index] == OPA_PORT_SETTLED && port->peer != NO_INDEX;
}

struct snapshot *opa_records_join(const struct opa_records tables[OPA_TABLE_COUNT],
                                  struct opa_images *images, GError **error)
{
    g_autoptr(Snapshot) fabric = snapshot_new();
    g_autoptr(GHashTable) port_by_lid = g_hash_table_new(NULL, NULL);
    struct join join = {fabric, port_by_lid};
    fabric->kind = FABRIC_OMNI_PATH;
    fabric->managers_read = true;
    fabric->sa_state = SA_ANSWERING;
    OPA_FOR_EACH (STL_NODE_RECORD, record, tables[OPA_NODES])
        if (!take_node(&join, record, error))
            return NULL;
    OPA_FOR_EACH (STL_PORTINFO_RECORD, record, tables[OPA_PORTS])
        take_port(&join, record);
    OPA_FOR_EACH (STL_LINK_RECORD, record, tables[OPA_LINKS])
        take_link(&join, record);
    OPA_FOR_EACH (STL_SWITCHINFO_RECORD, record, tables[OPA_SWITCHES])
        take_switch(&join, record);
    OPA_FOR_EACH (STL_SMINFO_RECORD, record, tables[OPA_MANAGERS])
        take_manager(&join, record);
    if (images) {
        g_autofree enum opa_tenure *tenures = g_new0(enum opa_tenure, fabric->known_port_count);
        join.tenures = tenures;
        snapshot_add_readings(fabric);
        OPA_FOR_EACH (STL_PORTINFO_RECORD, record, tables[OPA_PORTS])
            expect_counters(&join, record, images);
        OPA_FOR_EACH (STL_PORT_COUNTERS_DATA, data, tables[OPA_COUNTERS])
            take_counters(&join, data, opa_images_taken_us(images));
    }
    snapshot_seal(fabric, 0);
    return g_steal_pointer(&fabric);
}
