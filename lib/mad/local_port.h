/* This host's own RDMA ports, and which of them to see the fabric through. */
#pragma once

#include "model/fabric_kind.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { LOCAL_PORT_ANY = -1, LOCAL_PORT_NAME_BYTES = 20, PKEY_MANAGEMENT = 0xffff };

struct local_port {
    char adapter[LOCAL_PORT_NAME_BYTES];
    int number; /* LOCAL_PORT_ANY for a device that could not be read */
    char link_layer[LOCAL_PORT_NAME_BYTES];
    uint64_t guid;
    uint16_t lid;
    uint8_t state, physical_state;
    bool is_switch, is_omni_path;
    bool lacks_smi;   /* subnet management for it is on another device */
    bool is_smi_only; /* it is that other device */
    int pkey_index;   /* of the management partition; -1 if it is not a member */
    bool is_full_member;
};

struct local_port_request {
    const char *adapter; /* NULL for any */
    int number;          /* or LOCAL_PORT_ANY */
    /* The port that earlier runs used. If this host has it, no other is taken by default. */
    uint64_t accustomed_guid;
    enum fabric_kind kind;
};

/* Every port of every device, in name order, as an array of struct local_port. */
GArray *local_port_list(void);

/* As "mlx5_0 port 1". The caller frees it. */
char *local_port_name(const struct local_port *port);

/* Why the port cannot be used now, as "is Ethernet"; or NULL. The caller frees it. */
char *local_port_objection(const struct local_port *port);

/* That of the adapter, if it is not NULL. Otherwise Omni-Path, if this host has nothing else. */
enum fabric_kind local_port_kind(const char *adapter);

/*
 * The first active port that fits the request, or failing that one whose link is up.
 * The error lists each port and why it was passed over. The result is borrowed from `ports`.
 */
const struct local_port *
local_port_choose(const GArray *ports, const struct local_port_request *request, GError **error);

/* The port that carries SMPs for this one: usually itself. NULL if there is none. */
const struct local_port *local_port_smi(const GArray *ports, const struct local_port *port);

/* The index of a partition in a port's table, preferring full membership; or -1. */
int local_port_find_pkey(const uint16_t *table, unsigned size, uint16_t pkey);
