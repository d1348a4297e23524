/*
 * The fabric at one moment. Every source makes one and every consumer reads one.
 *
 * A source adds nodes and links, then seals the snapshot. After it is shared it never changes, so
 * any thread that holds a reference may read it. Sealing sorts the nodes by GUID and moves absent
 * ones, with their ports, past node_count and port_count: a loop up to those counts sees only what
 * is there now, and absent nodes are met only through lost_peer and the snapshot_recall functions.
 */
#pragma once

#include "model/guid.h"
#include "model/manager.h"
#include "model/port.h"
#include "model/reading.h"
#include "model/timeline.h"

/* A subnet has under 49,152 LIDs. These leave room for absent nodes, and bound hostile input. */
enum { SNAPSHOT_MAX_NODES = 1 << 17, SNAPSHOT_MAX_PORTS = 1 << 20 };
enum { SNAPSHOT_MAX_MANAGERS = 4096 };

struct snapshot {
    struct node *nodes;
    struct port *ports;       /* each node's are adjacent, in order of number */
    struct reading *readings; /* parallel to ports; NULL if the source has no counters */
    uint32_t node_count, port_count;
    uint32_t known_node_count, known_port_count; /* including the absent */

    struct manager *managers; /* the subnet managers, where the source names any */
    uint32_t manager_count;
    bool managers_read; /* every SM in sight was asked, so an empty list means that there is none */
    uint8_t sa_state;   /* enum sa_state */

    int64_t taken_at_us;   /* wall time; 0 if the source does not say */
    int64_t steady_us;     /* the same moment on a clock that never steps */
    int64_t links_read_us; /* on that clock; earlier if this sweep read only counters */
    struct port_key local; /* the port from which the fabric was seen; GUID 0 if unknown */
    enum fabric_kind kind;
    bool simulated;
    struct timeline watched; /* along which absent nodes and lost links age */

    /* Private. */
    GHashTable *index_by_guid;
    uint32_t node_capacity, port_capacity;
};

struct snapshot *snapshot_new(void);
struct snapshot *snapshot_ref(const struct snapshot *snapshot);
void snapshot_unref(struct snapshot *snapshot); /* accepts NULL */

typedef struct snapshot Snapshot; /* g_autoptr needs a one-word name */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_unref)

/* Building. Adding a node may move the arrays, so hold indexes and not pointers. */

/* An unsealed copy without readings, in which every node and port keeps its index. */
struct snapshot *snapshot_copy_topology(const struct snapshot *snapshot);

/*
 * Adds a node with no description, whose ports are unlinked and in an unknown state. Returns its
 * index, or NO_INDEX if the GUID is taken or a limit is passed.
 */
uint32_t snapshot_add_node(struct snapshot *snapshot, uint64_t guid, enum node_type type,
                           unsigned port_count);

/* Gives every port, and each added later, a reading that is blank. Does nothing the second time. */
void snapshot_add_readings(struct snapshot *snapshot);

/* Returns false, and adds nothing, past SNAPSHOT_MAX_MANAGERS. */
bool snapshot_add_manager(struct snapshot *snapshot, struct manager manager);

/* Links two different ports that have no peer, and forgets any link that either had lost. */
void snapshot_connect(struct snapshot *snapshot, uint32_t a, uint32_t b);

/* Turns the port's link, if it has one, into a lost link. */
void snapshot_lose_link(struct snapshot *snapshot, uint32_t port, int64_t wall_us);

/* A wall time early enough for sealing to forget what was lost then, under any retention. */
enum { SNAPSHOT_LONG_AGO_US = 1 };

/* Frees an unlinked node's GUID for a new node, and makes the old one absent since long ago. */
void snapshot_drop_node(struct snapshot *snapshot, uint32_t node);

/* Ends building; indexes change. Drops nodes and links lost before the given wall time. */
void snapshot_seal(struct snapshot *snapshot, int64_t forget_before_us);

/* The most that lost links age from one sweep to the next: the longest interval there can be. */
#define SNAPSHOT_LONGEST_STEP_US G_TIME_SPAN_DAY

/* Seals the sweep after `last`, and drops what has been seen to be lost for `forget_after_us`. */
void snapshot_seal_after(struct snapshot *snapshot, const struct snapshot *last,
                         int64_t forget_after_us);

/* Gives each port its reading from `last`, expired. Absent ports too: totals outlast a reboot. */
void snapshot_carry_readings(struct snapshot *snapshot, const struct snapshot *last);

/* A new reference to a snapshot that is the same, but has no counters. */
struct snapshot *snapshot_without_readings(const struct snapshot *snapshot);

/* A sealed copy that keeps the links and totals, but claims no state: for when we cannot see. */
struct snapshot *snapshot_copy_as_unknown(const struct snapshot *snapshot);

/* Reading. Each lookup returns an index, or NO_INDEX. */

uint32_t snapshot_find_node(const struct snapshot *snapshot, uint64_t guid);
uint32_t snapshot_find_port(const struct snapshot *snapshot, struct port_key key);

/* As above, but absent nodes are found too. */
uint32_t snapshot_recall_node(const struct snapshot *snapshot, uint64_t guid);
uint32_t snapshot_recall_port(const struct snapshot *snapshot, struct port_key key);

/* The port from which the fabric was seen. A node whose GUID is 0 is not taken for it. */
static inline uint32_t snapshot_local_port(const struct snapshot *snapshot)
{
    return snapshot->local.guid ? snapshot_find_port(snapshot, snapshot->local) : NO_INDEX;
}

static inline const struct node *snapshot_node_of(const struct snapshot *snapshot, uint32_t port)
{
    return &snapshot->nodes[snapshot->ports[port].node];
}

static inline struct port_key snapshot_port_key(const struct snapshot *snapshot, uint32_t port)
{
    return (struct port_key){snapshot_node_of(snapshot, port)->guid, snapshot->ports[port].number};
}

/* The port whose LID reaches this one: port 0 on a switch, and otherwise itself. */
static inline uint32_t snapshot_addressed_port(const struct snapshot *snapshot, uint32_t port)
{
    const struct node *node = snapshot_node_of(snapshot, port);
    return node->type == NODE_SWITCH ? node->first_port : port;
}

/* Whether it is a source and a destination of the users' traffic. */
static inline bool snapshot_is_host_port(const struct snapshot *snapshot, uint32_t port)
{
    enum node_type type = snapshot_node_of(snapshot, port)->type;
    return type == NODE_ADAPTER || type == NODE_ROUTER;
}

/* Whether the port has a link, and neither end is known to be short of Active. */
static inline bool snapshot_link_forwards(const struct snapshot *snapshot, uint32_t port)
{
    const struct port *near = &snapshot->ports[port];
    if (near->peer == NO_INDEX)
        return false;
    const struct port *far = &snapshot->ports[near->peer];
    return (near->state == PORT_ACTIVE || near->state == PORT_UNKNOWN) &&
           (far->state == PORT_ACTIVE || far->state == PORT_UNKNOWN);
}

/* True for exactly one end of each link: a loop over ports that tests this visits links once. */
static inline bool snapshot_starts_link(const struct snapshot *snapshot, uint32_t port)
{
    return snapshot->ports[port].peer != NO_INDEX && snapshot->ports[port].peer > port;
}

/*
 * The end by which a port's link, up or lost, is best named: one that is present, and then one on a
 * switch. A port with no link is its own.
 */
uint32_t snapshot_leading_end(const struct snapshot *snapshot, uint32_t port);

/* True for the leading end of each link that is up. */
static inline bool snapshot_leads_link(const struct snapshot *snapshot, uint32_t port)
{
    return snapshot->ports[port].peer != NO_INDEX && snapshot_leading_end(snapshot, port) == port;
}

/* The rate of a port's link, from whichever end knows it. The same from both ends. */
struct rate snapshot_link_rate(const struct snapshot *snapshot, uint32_t port);

/* Whether the same nodes, by the same names, have the same indexes, links and rates. */
bool snapshot_same_topology(const struct snapshot *a, const struct snapshot *b);

struct census {
    uint32_t nodes[NODE_TYPE_COUNT];
    uint32_t links;
    uint32_t ports_wanted; /* whose counters should have been read */
    uint32_t ports_read;
};

struct census snapshot_census(const struct snapshot *snapshot);
