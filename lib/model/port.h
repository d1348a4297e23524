/* Nodes and ports as plain values. In every setting, zero means that the source did not say. */
#pragma once

#include "model/rate.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In place of the index of a node or a port. */
#define NO_INDEX UINT32_MAX

enum { NODE_MAX_PORTS = 254, LID_MAX_UNICAST = 0xbfff, PORT_MAX_LMC = 7 };

/* The database holds these numbers. The first three are NodeInfo's. */
enum node_type { NODE_ADAPTER = 1, NODE_SWITCH, NODE_ROUTER, NODE_AGGREGATION, NODE_TYPE_COUNT };

/* PortInfo's own codes. */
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
    PHYSICAL_STATE_COUNT
};

extern const char *const node_type_names[NODE_TYPE_COUNT];
extern const char *const port_state_names[PORT_STATE_COUNT];
extern const char *const physical_state_names[PHYSICAL_STATE_COUNT];

struct node {
    uint64_t guid;
    uint64_t system_guid;
    char *description;    /* as the node gives it, after text_clean(); a GRefString */
    char *name;           /* from the name map, else the description, else the GUID; likewise */
    int64_t absent_at_us; /* wall time since which no link leads to it; 0 while one does */
    uint32_t first_port;  /* index of its port 0 if it is a switch, else of its port 1 */
    uint32_t vendor_id;
    uint32_t revision;
    uint16_t device_id;
    uint8_t type;       /* enum node_type */
    uint8_t port_count; /* the highest port number */
    bool enhanced_port0;
    bool silent;   /* a link leads to it but it did not answer: its data is the last known */
    bool excluded; /* its counters are not read, by configuration */
};

struct port {
    uint64_t guid; /* a switch's ports all carry the GUID, LID and LMC of its port 0 */
    uint64_t gid_prefix;
    int64_t lost_at_us; /* wall time at which the link to lost_peer was first seen down */
    uint32_t node;
    uint32_t peer;      /* the port at the far end of its link, or NO_INDEX */
    uint32_t lost_peer; /* the far end of a link seen up and now down, or NO_INDEX */
    uint32_t capabilities;
    uint16_t capabilities2;
    uint16_t lid;
    uint16_t sm_lid;
    uint16_t mtu_bytes;
    uint16_t widths_enabled, widths_supported; /* RATE_BITs */
    uint16_t speeds_enabled, speeds_supported;
    struct rate rate; /* what this end says is active */
    uint8_t number;
    uint8_t lmc;
    uint8_t data_vls;
    uint8_t state;          /* enum port_state */
    uint8_t physical_state; /* enum physical_state */
    char label[12];         /* on the faceplate, as "1/3/2", if a file gave more than the number */
};

/* Maps NodeInfo's type to ours: a SHARP aggregation node calls itself an adapter. */
enum node_type node_type_of(unsigned node_info_type, unsigned device_id);

/* Both take untrusted bytes. Setting the description also resets the name to follow it. */
void node_set_description(struct node *node, const char *bytes, unsigned length);
void node_set_name(struct node *node, const char *name);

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

static inline bool port_has_lid(const struct port *port)
{
    return port->lid && port->lid <= LID_MAX_UNICAST;
}

/* Whether the LID is its base LID, or one of those that its LMC adds. */
static inline bool port_owns_lid(const struct port *port, unsigned lid)
{
    return port_has_lid(port) && lid >= port->lid && lid < port->lid + (1U << port->lmc);
}

/* The far end of its link, whether that link is up or lost; or NO_INDEX. */
static inline uint32_t port_far_end(const struct port *port)
{
    return port->peer != NO_INDEX ? port->peer : port->lost_peer;
}

/* From PortInfo's NeighborMTU and OperationalVLs codes; 0 for a code that is undefined. */
unsigned port_decode_mtu(unsigned code);
unsigned port_decode_vls(unsigned code);
