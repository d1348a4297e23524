/*
 * The seam between us and a fabric: libibumad on one side, the simulator on the other. A transport
 * belongs to one thread.
 */
#pragma once

#include "model/fabric_kind.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAD_BYTES = 256, MAD_HEADER_BYTES = 24, MAD_PERMISSIVE_LID = 0xffff };

/* Subnet management (QP0) and general services (QP1). Some adapters have a device for each. */
enum mad_channel { MAD_SMI, MAD_GSI, MAD_CHANNEL_COUNT };

struct mad_address {
    uint32_t qp;
    uint16_t lid;
    uint16_t pkey; /* 0 for the management partition */
    uint8_t service_level;
};

struct mad_packet {
    uint8_t bytes[MAD_BYTES];
    int length;
    bool expired; /* not a reply: the header of a request whose time ran out */
};

/* Called every few milliseconds during a run. Returning false ends the run early. */
struct mad_watcher {
    bool (*proceed)(void *data);
    void *data;
};

struct mad_transport;
struct snapshot;

struct mad_transport_ops {
    /* Called before each sweep. Opens the port if need be, and fails if it cannot be used now. */
    bool (*prepare)(struct mad_transport *transport, GError **error);
    /* One attempt, never resent. Returns 0 or a negative errno; -ENODEV means the port is lost. */
    int (*send)(struct mad_transport *transport, enum mad_channel channel,
                const struct mad_address *to, const uint8_t *mad, int timeout_ms);
    /* Returns 1 with a packet, 0 if none came in time, or -ENODEV. */
    int (*receive)(struct mad_transport *transport, enum mad_channel channel,
                   struct mad_packet *packet, int timeout_ms);
    /* A clock that never steps. */
    int64_t (*now_us)(struct mad_transport *transport);
    void (*free)(struct mad_transport *transport);
    /*
     * Set only where a manager gives the whole fabric and no MAD is sent, as on Omni-Path. Returns
     * a sealed snapshot of the present alone, whose readings were taken on now_us()'s clock; or
     * NULL.
     */
    struct snapshot *(*fetch)(struct mad_transport *transport, bool with_counters,
                              struct mad_watcher watcher, GError **error);
};

struct mad_transport {
    const struct mad_transport_ops *ops;
    char name[128]; /* as "mlx5_0 port 1", once prepared */
    bool simulated;
    bool has_one_queue; /* receiving on either channel gives both channels' packets */
    enum fabric_kind kind;
};

static inline int64_t mad_transport_now_us(struct mad_transport *transport)
{
    return transport->ops->now_us(transport);
}

static inline void mad_transport_free(struct mad_transport *transport)
{
    if (transport)
        transport->ops->free(transport);
}

typedef struct mad_transport MadTransport;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MadTransport, mad_transport_free)
