/*
 * MADs as bytes. Get is the only method that can be built here, which is what makes fabwatch
 * read-only. Decoders take an attribute's payload, whose length the engine has checked, and return
 * false for one that makes no sense.
 */
#pragma once

#include "mad/transport.h"
#include "model/manager.h"
#include "model/port.h"
#include "model/reading.h"

enum { WIRE_PAYLOAD_OFFSET = 64, WIRE_MAX_HOPS = 63, WIRE_DESCRIPTION_BYTES = 64 };
enum { WIRE_LIDS_PER_BLOCK = 64, WIRE_PKEYS_PER_BLOCK = 32 };

enum wire_class {
    WIRE_CLASS_SMP_BY_LID = 0x01,
    WIRE_CLASS_SA = 0x03,
    WIRE_CLASS_PMA = 0x04,
    WIRE_CLASS_DEVICE_MANAGEMENT = 0x06,
    WIRE_CLASS_SMP = 0x81,
};

enum wire_attribute {
    WIRE_NODE_DESCRIPTION = 0x10,
    WIRE_NODE_INFO = 0x11,
    WIRE_SWITCH_INFO = 0x12,
    WIRE_PORT_INFO = 0x15,
    WIRE_PKEY_TABLE = 0x16,
    WIRE_FORWARDING_TABLE = 0x19,
    WIRE_SM_INFO = 0x20,
    WIRE_VENDOR_PORT_INFO = 0xff90,

    WIRE_CLASS_PORT_INFO = 0x01,
    WIRE_PORT_COUNTERS = 0x12,
    WIRE_PORT_COUNTERS_EXTENDED = 0x1d,
};

enum wire_status {
    WIRE_STATUS_BUSY = 0x1,
    WIRE_STATUS_REDIRECT = 0x2,
    WIRE_STATUS_UNSUPPORTED = 0xc,
    WIRE_STATUS_INVALID_VALUE = 0x1c,
};

/* In PortInfo's modifier. A device may withhold extended speeds from a reader that omits it. */
#define WIRE_KNOWS_EXTENDED_SPEEDS (UINT32_C(1) << 31)

/* PortInfo's CapabilityMask and CapabilityMask2. */
enum {
    WIRE_PORT_IS_SM = 0x2,
    WIRE_PORT_HAS_NO_SMI = 0x400,
    WIRE_PORT_HAS_EXTENDED_SPEEDS = 0x4000,
    WIRE_PORT_HAS_MASK2 = 0x8000,
    WIRE_PORT_HAS_DEVICE_MANAGEMENT = 0x80000,
    WIRE_PORT2_HAS_EXTENDED_SPEEDS2 = 0x800,
};

/* A performance agent's CapabilityMask, with its CapabilityMask2 above bit 15. */
enum {
    WIRE_PMA_EXTENDED = 1 << 9,
    WIRE_PMA_EXTENDED_WITHOUT_CASTS = 1 << 10,
    WIRE_PMA_TRANSMIT_WAIT = 1 << 12,
    WIRE_PMA_QP1_DROPPED = 1 << 15,
    WIRE_PMA_EXTENDED_ERRORS = 1 << 17,
};

/* The exit port at each hop from our own node. ports[0] is unused, as on the wire. */
struct route {
    uint8_t hops;
    uint8_t ports[WIRE_MAX_HOPS + 1];
};

struct wire_get {
    enum wire_class class;
    enum wire_attribute attribute;
    uint32_t transaction;
    uint32_t modifier;
    uint8_t port_select;       /* PMA */
    uint64_t m_key;            /* SMPs */
    const struct route *route; /* WIRE_CLASS_SMP */
};

struct wire_header {
    uint32_t transaction; /* the low half: the kernel owns the other */
    uint16_t attribute;
    uint16_t status;
    uint8_t class;
    bool is_get_response;
};

struct node_info {
    uint64_t guid, port_guid, system_guid;
    uint32_t vendor_id, revision;
    uint16_t device_id;
    uint16_t pkey_slots;
    uint8_t type; /* enum node_type */
    uint8_t port_count;
    uint8_t arrival_port;
};

struct switch_info {
    unsigned table_size; /* one more than the highest LID that it forwards */
    unsigned pkey_slots; /* of each external port; 0 if it cannot enforce partitions */
    bool has_linear_table;
    bool enhanced_port0;
};

/* The route must be shorter than WIRE_MAX_HOPS. */
struct route wire_extend_route(const struct route *route, uint8_t exit_port);

static inline unsigned wire_class_version(enum wire_class class)
{
    return class == WIRE_CLASS_SA ? 2 : 1;
}

void wire_encode_get(const struct wire_get *get, uint8_t mad[MAD_BYTES]);
enum wire_class wire_decode_class(const uint8_t mad[MAD_HEADER_BYTES]);
struct wire_header wire_decode_header(const uint8_t mad[MAD_HEADER_BYTES]);

bool wire_decode_node_info(const uint8_t *payload, struct node_info *info);
struct switch_info wire_decode_switch_info(const uint8_t *payload);
uint16_t wire_decode_pkey(const uint8_t *block, unsigned slot);

/*
 * Overwrites the port's state and settings. `management` is its switch's port 0, whose capabilities
 * govern the external ports; NULL for a port that speaks for itself.
 */
bool wire_decode_port_info(const uint8_t *payload, const struct port *management,
                           struct port *port);

/* Leaves the manager's port as it is. */
bool wire_decode_sm_info(const uint8_t *payload, struct manager *manager);

/* Whether it is worth asking this node if a link that looks like QDR is FDR10. */
bool wire_may_run_fdr10(const struct node *node);
void wire_decode_vendor_port_info(const uint8_t *payload, struct port *port);

uint32_t wire_decode_pma_capabilities(const uint8_t *class_port_info);

/* False for a redirection by GID, which needs a path lookup that we do not make. */
bool wire_decode_redirect(const uint8_t *class_port_info, struct mad_address *address);

/*
 * Bytes to add to the payload for a counter's narrow_field. libibmad 44 lays its QP1Dropped over
 * VL15Dropped, so the table names VL15Dropped, which it precedes.
 */
static inline int wire_narrow_shift(enum counter counter)
{
    return counter == COUNTER_QP1_DROPPED ? -2 : 0;
}

/* Either counter attribute. False if the reply is about another port. */
bool wire_decode_counters(const uint8_t *payload, enum wire_attribute attribute,
                          uint32_t pma_capabilities, uint8_t port, struct sample *sample);
