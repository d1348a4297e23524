/*
 * Nodes and ports as plain values. A setting that is zero is one that the source did not give,
 * except for those that have a bit in enum port_knowledge.
 */
#pragma once

#include "model/io_unit.h"
#include "model/rate.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In place of the index of a node or a port. */
#define NO_INDEX UINT32_MAX

enum { NODE_MAX_PORTS = 254, LID_MAX_UNICAST = 0xbfff, PORT_MAX_LMC = 7 };
enum { PORT_MAX_ERROR_LIMIT = 15, PORT_BEST_LINK_QUALITY = 5 };

/* The database holds these numbers. The first three are NodeInfo's. */
enum node_type { NODE_ADAPTER = 1, NODE_SWITCH, NODE_ROUTER, NODE_AGGREGATION, NODE_TYPE_COUNT };

/* PortInfo's own codes, up to PHYSICAL_TESTING. */
enum port_state { PORT_UNKNOWN, PORT_DOWN, PORT_INIT, PORT_ARMED, PORT_ACTIVE, PORT_STATE_COUNT };
enum physical_state {
    PHYSICAL_UNKNOWN,
    PHYSICAL_SLEEP,
    PHYSICAL_POLLING,
    PHYSICAL_DISABLED,
    PHYSICAL_TRAINING,
    PHYSICAL_LINK_UP,
    PHYSICAL_RECOVERING,
    PHYSICAL_TESTING,
    PHYSICAL_OFFLINE, /* Omni-Path only */
    PHYSICAL_STATE_COUNT
};

/* The settings in which zero is a value. The database holds these bits. */
enum port_knowledge {
    PORT_KNOWS_LMC = 1 << 0,
    PORT_KNOWS_CAPABILITIES = 1 << 1, /* the first mask */
    PORT_KNOWS_ERROR_LIMITS = 1 << 2,
    PORT_KNOWS_ERROR_ACTIONS = 1 << 3,
    PORT_KNOWS_PKEY_ENFORCEMENT = 1 << 4,
    PORT_KNOWS_LINK_QUALITY = 1 << 5,
};

extern const char *const node_type_names[NODE_TYPE_COUNT];
extern const char *const port_state_names[PORT_STATE_COUNT];
extern const char *const physical_state_names[PHYSICAL_STATE_COUNT];

struct node {
    uint64_t guid;
    uint64_t system_guid;
    char *description;       /* as the node gives it, after text_clean(); a GRefString */
    char *name;              /* from the name map, else the description, else the GUID; likewise */
    struct io_unit *io_unit; /* NULL if it has none, or io_unit_known is false */
    int64_t absent_at_us;    /* wall time since which no link leads to it; 0 while one does */
    uint32_t first_port;     /* index of its port 0 if it is a switch, else of its port 1 */
    uint32_t vendor_id;
    uint32_t revision;
    uint16_t device_id;
    uint8_t type;       /* enum node_type */
    uint8_t port_count; /* the highest port number */
    bool enhanced_port0;
    bool io_unit_known;
    bool silent;   /* a link leads to it but it did not answer: its data is the last known */
    bool excluded; /* its counters are not read, by configuration */
};

struct port {
    uint64_t guid; /* a switch's ports all carry the GUID, LID and LMC of its port 0 */
    uint64_t gid_prefix;
    uint64_t duplicate_guid; /* it has no peer because the device beyond took another's GUID */
    int64_t lost_at_us;      /* wall time at which the link to lost_peer was first seen down */
    uint32_t node;
    uint32_t peer;      /* the port at the far end of its link, or NO_INDEX */
    uint32_t lost_peer; /* the far end of a link seen up and now down, or NO_INDEX */
    uint32_t capabilities;
    uint32_t error_actions; /* Omni-Path: the errors on which the port takes its link down */
    uint16_t capabilities2; /* on Omni-Path, CapabilityMask3 */
    uint16_t lid;
    uint16_t sm_lid;
    uint16_t mtu_bytes, mtu_supported_bytes;   /* on Omni-Path, the largest of any data VL */
    uint16_t widths_enabled, widths_supported; /* RATE_BITs */
    uint16_t speeds_enabled, speeds_supported;
    struct rate rate; /* what this end says is active */
    /* Omni-Path: fewer than rate.lanes once a link that is up has dropped some. */
    uint8_t lanes_transmitting, lanes_receiving;
    uint8_t link_quality; /* Omni-Path: 0 with no link, then from 1, bad, to 5, excellent */
    uint8_t known;        /* enum port_knowledge */
    uint8_t number;
    uint8_t lmc;
    uint8_t data_vls, vls_supported;
    uint8_t physical_error_limit, overrun_error_limit; /* InfiniBand: past them, it retrains */
    bool enforces_pkey_inbound, enforces_pkey_outbound;
    uint8_t state;          /* enum port_state */
    uint8_t physical_state; /* enum physical_state */
    char label[12];         /* on the faceplate, as "1/3/2", if a file gave more than the number */
};

/* Maps NodeInfo's type to ours: a SHARP aggregation node calls itself an adapter. */
enum node_type node_type_of(unsigned node_info_type, unsigned device_id);

/* Take and drop references to what a node shares with its copies. */
void node_acquire(struct node *node);
void node_release(struct node *node);

/* Both take untrusted bytes. Setting the description also resets the name to follow it. */
void node_set_description(struct node *node, const char *bytes, unsigned length);
void node_set_name(struct node *node, const char *name);

/* Takes over the reference. NULL records that the node has none. */
void node_set_io_unit(struct node *node, struct io_unit *unit);

/* Takes untrusted bytes. Ignores a label that does not fit, is not plain or repeats the number. */
void port_set_label(struct port *port, const char *bytes, size_t length);

static inline unsigned node_lowest_port(const struct node *node)
{
    return node->type == NODE_SWITCH ? 0 : 1;
}

/* One past the index of its last port. */
static inline uint32_t node_end_port(const struct node *node)
{
    return node->first_port + node->port_count + 1 - node_lowest_port(node);
}

/* The index of a port by its number, or NO_INDEX if the node has no such port. */
static inline uint32_t node_port(const struct node *node, unsigned number)
{
    if (number < node_lowest_port(node) || number > node->port_count)
        return NO_INDEX;
    return node->first_port + number - node_lowest_port(node);
}

/* Whether the link is trained. That needs no subnet manager, unlike PORT_ACTIVE. */
static inline bool port_is_up(const struct port *port)
{
    return port->physical_state == PHYSICAL_LINK_UP ||
           (port->physical_state == PHYSICAL_RECOVERING && port->state > PORT_DOWN);
}

/* How many of its link's lanes this end has stopped using, in the direction that has lost more. */
unsigned port_lanes_down(const struct port *port);

static inline bool port_has_lid(const struct port *port)
{
    return port->lid && port->lid <= LID_MAX_UNICAST;
}

/* Whether the LID is its base LID, or one of those that its LMC adds. */
static inline bool port_owns_lid(const struct port *port, unsigned lid)
{
    return port_has_lid(port) && lid >= port->lid && lid < port->lid + (1U << port->lmc) &&
           lid <= LID_MAX_UNICAST;
}

/* The far end of its link, whether that link is up or lost; or NO_INDEX. */
static inline uint32_t port_far_end(const struct port *port)
{
    return port->peer != NO_INDEX ? port->peer : port->lost_peer;
}

/* From PortInfo's NeighborMTU and OperationalVLs codes; 0 for a code that is undefined. */
unsigned port_decode_mtu(unsigned code);
unsigned port_decode_vls(unsigned code);
