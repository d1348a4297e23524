/*
 * A fabric that answers MADs, behind the same seam as a real port. It does what ibsim cannot:
 * traffic, latency, loss, BUSY, redirects, 64-bit error counters, M_Keys and the newest speeds.
 * It is the tests' fabric and the demo's, and never stands in for a real one that failed.
 *
 * Nodes and ports are named by their indexes in sim->fabric, which are those of the snapshot that
 * it was made from. Use it from one thread.
 */
#pragma once

#include "mad/wire.h"
#include "model/snapshot.h"
#include "model/tables.h"

enum { SIM_PKEY_SLOTS = 40 };

/* What befalls every MAD. Chances are from 0 to 1. */
struct sim_conditions {
    int64_t round_trip_us, service_us; /* a device serves one request at a time */
    double loss;
    double vanishing; /* lost without even the kernel's report of expiry */
    double corruption;
    double duplication;
    unsigned vl15_buffer;  /* SMPs in flight beyond this many are dropped; 0 for no limit */
    uint64_t m_key;        /* if set, SMPs without it are ignored */
    bool counters_blocked; /* as when our port is a limited member of the management partition */
    bool sa_silent;
    bool manager_stalled; /* it answers, but reroutes nothing */
    bool port_gone;       /* our adapter has been removed */
};

struct sim_quirk {
    enum wire_class class;
    enum wire_attribute attribute;
    uint8_t port;    /* 0 for all */
    unsigned status; /* to answer with; 0 to stay silent */
};

struct sim_node {
    uint32_t pma_capabilities;
    bool silent, counters_silent;
    unsigned busy_replies;  /* still to give */
    uint32_t redirect_qp;   /* if set, counters are only given on this QP */
    struct sim_quirk quirk; /* off while its class is 0 */
    int64_t service_us;     /* on top of the conditions' */
    uint64_t posing_as;     /* a GUID to report instead of its own */

    uint64_t received[MAD_CHANNEL_COUNT];
    unsigned in_flight[MAD_CHANNEL_COUNT];
    int64_t free_at_us;
    struct forwarding_table *table; /* see routing.h */
};

/* An SM, which runs on each port that has WIRE_PORT_IS_SM. */
struct sim_manager {
    uint8_t priority;
    uint8_t state; /* enum manager_state; while unknown, it is what sim->manager makes it */
    bool silent;
};

struct sim_port {
    uint64_t counts[COUNTER_COUNT]; /* since the last clear; a narrow counter shows at most its
                                       maximum */
    double utilization;             /* of what it transmits */
    double symbol_errors_per_second;
    double error_carry;
    int64_t settled_at_us;
    bool odd_speed; /* reports a code that no specification defines */
    struct sim_manager manager;
    uint16_t stray_sm_lid; /* if set, it is given in place of the master's */
    uint16_t pkeys[SIM_PKEY_SLOTS];
};

struct sim_stats {
    uint64_t sent[MAD_CHANNEL_COUNT], not_gets;
    unsigned in_flight[MAD_CHANNEL_COUNT], peak[MAD_CHANNEL_COUNT];
    unsigned peak_per_device; /* apart from NodeInfo, whose target the sender cannot know */
};

struct sim {
    struct mad_transport transport; /* freeing it frees the simulator */
    struct snapshot *fabric;        /* its peers are the cables that are up */
    struct sim_node *nodes;
    struct sim_port *ports;
    uint32_t local;   /* the port that we attach to */
    uint32_t manager; /* the port of the master SM; NO_INDEX for none */
    struct sim_conditions conditions;
    struct sim_stats stats;
    void (*before_sweep)(struct sim *sim);
    int64_t started_at_us;

    /* Private. */
    int64_t *clock_us;
    GRand *random;
    GSequence *deliveries;
    unsigned smps_in_buffers;
    uint32_t *port_by_lid; /* of the ports that can be reached; NULL when out of date */
    unsigned top_lid;      /* the highest that was ever given out */
    bool routed;           /* the tables fit the cables and LIDs */
};

/*
 * Copies the snapshot, with its counters if it has any, and plays the subnet manager by activating
 * links and mending LIDs. With a `clock_us`, waiting advances that clock instead of sleeping.
 */
struct sim *sim_new(const struct snapshot *snapshot, int64_t *clock_us, uint32_t seed);

int64_t sim_now_us(const struct sim *sim);

void sim_unplug(struct sim *sim, uint32_t port);
void sim_plug(struct sim *sim, uint32_t a, uint32_t b);
void sim_set_rate(struct sim *sim, uint32_t port, struct rate rate); /* the link retrains */
void sim_set_lid(struct sim *sim, uint32_t port, uint16_t lid);
void sim_set_traffic(struct sim *sim, uint32_t port, double utilization);
void sim_set_symbol_error_rate(struct sim *sim, uint32_t port, double per_second);

/* As another tool would, or a reboot. */
void sim_clear_counters(struct sim *sim, uint32_t port);

/* Makes the SM on this port the master, and the last master a standby. */
void sim_hand_over(struct sim *sim, uint32_t port);

/* Brings a port's counts up to the present, and returns them. */
uint64_t *sim_counts(struct sim *sim, uint32_t port);

/* The reachable port that has this LID, or NO_INDEX. */
uint32_t sim_find_lid(struct sim *sim, uint16_t lid);
