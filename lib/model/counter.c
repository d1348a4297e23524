#include "model/counter.h"

#include "model/text.h"

#include <glib.h>
#include <infiniband/mad.h>
#include <string.h>

#define TRAFFIC COUNTER_KIND_TRAFFIC
#define CONGESTION COUNTER_KIND_CONGESTION
#define LINK_ERROR COUNTER_KIND_LINK_ERROR
#define OTHER_ERROR COUNTER_KIND_OTHER_ERROR
#define RX COUNTER_RECEIVING
#define TX COUNTER_TRANSMITTING
#define BOTH COUNTER_BOTH_WAYS
#define OPA(name, bits) .opa_name = (name), .opa_bits = (bits)

/*
 * Data counters tick once per four bytes, whatever the link's width (IBA, PortCounters); an
 * Omni-Path flit is two such ticks. Symbol errors have no fixed limit: theirs follows the link's
 * rate.
 */
/* clang-format off */
const struct counter_info counter_table[COUNTER_COUNT] = {
    [COUNTER_TRANSMIT_DATA] = {"transmit_data_bytes", "PortXmitData",
        TRAFFIC, TX, 4, 32, IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F, 0x1000, 0, true,
        OPA("XmitData", 64)},
    [COUNTER_RECEIVE_DATA] = {"receive_data_bytes", "PortRcvData",
        TRAFFIC, RX, 4, 32, IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F, 0x2000, 0, true,
        OPA("RcvData", 64)},
    [COUNTER_TRANSMIT_PACKETS] = {"transmit_packets", "PortXmitPkts",
        TRAFFIC, TX, 1, 32, IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F, 0x4000,
        OPA("XmitPkts", 64)},
    [COUNTER_RECEIVE_PACKETS] = {"receive_packets", "PortRcvPkts",
        TRAFFIC, RX, 1, 32, IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F, 0x8000,
        OPA("RcvPkts", 64)},
    [COUNTER_UNICAST_TRANSMIT_PACKETS] = {"unicast_transmit_packets", "PortUnicastXmitPkts",
        TRAFFIC, TX, 1, 0, IB_NO_FIELD, IB_PC_EXT_XMT_UPKTS_F},
    [COUNTER_UNICAST_RECEIVE_PACKETS] = {"unicast_receive_packets", "PortUnicastRcvPkts",
        TRAFFIC, RX, 1, 0, IB_NO_FIELD, IB_PC_EXT_RCV_UPKTS_F},
    [COUNTER_MULTICAST_TRANSMIT_PACKETS] = {"multicast_transmit_packets", "PortMulticastXmitPkts",
        TRAFFIC, TX, 1, 0, IB_NO_FIELD, IB_PC_EXT_XMT_MPKTS_F,
        OPA("MulticastXmitPkts", 64)},
    [COUNTER_MULTICAST_RECEIVE_PACKETS] = {"multicast_receive_packets", "PortMulticastRcvPkts",
        TRAFFIC, RX, 1, 0, IB_NO_FIELD, IB_PC_EXT_RCV_MPKTS_F,
        OPA("MulticastRcvPkts", 64)},
    [COUNTER_SYMBOL_ERROR] = {"symbol_error", "SymbolErrorCounter",
        LINK_ERROR, RX, 1, 16, IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F, 0x1, 0, true},
    [COUNTER_LINK_ERROR_RECOVERY] = {"link_error_recovery", "LinkErrorRecoveryCounter",
        LINK_ERROR, BOTH, 1, 8, IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F, 0x2, 10, true,
        OPA("LinkErrorRecovery", 32)},
    [COUNTER_LINK_DOWNED] = {"link_downed", "LinkDownedCounter",
        LINK_ERROR, BOTH, 1, 8, IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F, 0x4, 10, true,
        OPA("LinkDowned", 32)},
    [COUNTER_RECEIVE_ERRORS] = {"receive_errors", "PortRcvErrors",
        LINK_ERROR, RX, 1, 16, IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F, 0x8, 10, true,
        OPA("RcvErrors", 64)},
    [COUNTER_RECEIVE_REMOTE_PHYSICAL_ERRORS] = {"receive_remote_physical_errors", "PortRcvRemotePhysicalErrors",
        OTHER_ERROR, RX, 1, 16, IB_PC_ERR_PHYSRCV_F, IB_PC_EXT_ERR_PHYSRCV_F, 0x10, 100,
        OPA("RcvRemotePhysicalErrors", 64)},
    [COUNTER_RECEIVE_SWITCH_RELAY_ERRORS] = {"receive_switch_relay_errors", "PortRcvSwitchRelayErrors",
        OTHER_ERROR, RX, 1, 16, IB_PC_ERR_SWITCH_REL_F, IB_PC_EXT_ERR_SWITCH_REL_F, 0x20, 100,
        OPA("RcvSwitchRelayErrors", 64)},
    [COUNTER_TRANSMIT_DISCARDS] = {"transmit_discards", "PortXmitDiscards",
        LINK_ERROR, TX, 1, 16, IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F, 0x40, 100, true,
        OPA("XmitDiscards", 64)},
    [COUNTER_TRANSMIT_CONSTRAINT_ERRORS] = {"transmit_constraint_errors", "PortXmitConstraintErrors",
        LINK_ERROR, TX, 1, 8, IB_PC_ERR_XMTCONSTR_F, IB_PC_EXT_ERR_XMTCONSTR_F, 0x80, 100,
        OPA("XmitConstraintErrors", 64)},
    [COUNTER_RECEIVE_CONSTRAINT_ERRORS] = {"receive_constraint_errors", "PortRcvConstraintErrors",
        LINK_ERROR, RX, 1, 8, IB_PC_ERR_RCVCONSTR_F, IB_PC_EXT_ERR_RCVCONSTR_F, 0x100, 100,
        OPA("RcvConstraintErrors", 64)},
    [COUNTER_LOCAL_LINK_INTEGRITY_ERRORS] = {"local_link_integrity_errors", "LocalLinkIntegrityErrors",
        LINK_ERROR, RX, 1, 4, IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F, 0x200, 10,
        OPA("LocalLinkIntegrityErrors", 64)},
    [COUNTER_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = {"excessive_buffer_overrun_errors", "ExcessiveBufferOverrunErrors",
        LINK_ERROR, RX, 1, 4, IB_PC_ERR_EXCESS_OVR_F, IB_PC_EXT_ERR_EXCESS_OVR_F, 0x400, 10,
        OPA("ExcessiveBufferOverruns", 64)},
    [COUNTER_VL15_DROPPED] = {"vl15_dropped", "VL15Dropped",
        OTHER_ERROR, RX, 1, 16, IB_PC_VL15_DROPPED_F, IB_PC_EXT_VL15_DROPPED_F, 0x800, 100},
    [COUNTER_QP1_DROPPED] = {"qp1_dropped", "QP1Dropped",
        OTHER_ERROR, RX, 1, 16, IB_PC_VL15_DROPPED_F, IB_PC_EXT_QP1_DROP_F, 0x20000, 100},
    [COUNTER_TRANSMIT_WAIT] = {"transmit_wait", "PortXmitWait",
        CONGESTION, TX, 1, 32, IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F, 0x10000, 0, true,
        OPA("XmitWait", 64)},
    [COUNTER_FM_CONFIG_ERRORS] = {"fm_config_errors", NULL,
        LINK_ERROR, RX, 1, .default_limit = 1, OPA("FMConfigErrors", 64)},
    [COUNTER_UNCORRECTABLE_ERRORS] = {"uncorrectable_errors", NULL,
        LINK_ERROR, RX, 1, .default_limit = 1, .core = true, OPA("UncorrectableErrors", 8)},
    [COUNTER_CONGESTION_DISCARDS] = {"congestion_discards", NULL,
        CONGESTION, TX, 1, OPA("CongDiscards", 64)},
    [COUNTER_RECEIVE_FECN] = {"receive_fecn", NULL,
        CONGESTION, RX, 1, OPA("RcvFECN", 64)},
    [COUNTER_RECEIVE_BECN] = {"receive_becn", NULL,
        CONGESTION, RX, 1, OPA("RcvBECN", 64)},
    [COUNTER_MARK_FECN] = {"mark_fecn", NULL,
        CONGESTION, TX, 1, OPA("MarkFECN", 64)},
    [COUNTER_TRANSMIT_TIME_CONGESTED] = {"transmit_time_congested", NULL,
        CONGESTION, TX, 1, OPA("XmitTimeCong", 64)},
    [COUNTER_TRANSMIT_WASTED_BANDWIDTH] = {"transmit_wasted_bandwidth", NULL,
        CONGESTION, TX, 1, OPA("XmitWastedBW", 64)},
    [COUNTER_TRANSMIT_WAIT_DATA] = {"transmit_wait_data", NULL,
        CONGESTION, TX, 1, OPA("XmitWaitData", 64)},
    [COUNTER_RECEIVE_BUBBLE] = {"receive_bubble", NULL,
        CONGESTION, RX, 1, OPA("RcvBubble", 64)},
};
/* clang-format on */

static bool is_named(const struct counter_info *info, const char *name)
{
    const char *const names[] = {info->name, info->ibta_name, info->opa_name};
    return text_index(names, G_N_ELEMENTS(names), name) >= 0;
}

enum counter counter_named(const char *name)
{
    enum counter counter = 0;
    while (counter < COUNTER_COUNT && !is_named(&counter_table[counter], name))
        counter++;
    return counter;
}

/* Not printf: a count in bytes can pass 64 bits, and a scrape formats half a million of them. */
char *counter_format(enum counter counter, uint64_t ticks, char *text)
{
    char digits[COUNTER_TEXT_BYTES];
    char *end = digits + sizeof digits, *first = end;
    unsigned __int128 wide = (unsigned __int128)ticks * counter_table[counter].scale;
    for (; wide > UINT64_MAX; wide /= 10)
        *--first = '0' + wide % 10;
    uint64_t value = wide;
    do
        *--first = '0' + value % 10;
    while (value /= 10);
    text = mempcpy(text, first, end - first);
    *text = '\0';
    return text;
}

bool counter_parse(enum counter counter, const char *text, uint64_t *ticks)
{
    size_t length = strspn(text, "0123456789");
    if (!length || length >= COUNTER_TEXT_BYTES || text[length])
        return false;
    unsigned __int128 value = 0;
    while (*text)
        value = value * 10 + (*text++ - '0');
    unsigned scale = counter_table[counter].scale;
    *ticks = value / scale;
    return value % scale == 0 && value / scale <= UINT64_MAX;
}
