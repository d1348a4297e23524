/*
 * What a person sees in the rack. A director is one chassis with many switch chips on blades, and
 * the numbers on a faceplate are not always the port numbers of the chip behind it.
 */
#pragma once

#include "model/snapshot.h"

/* Where a chip sits in a director, as its description says. */
struct chassis_slot {
    char *chassis; /* the director's name */
    char *model;
    bool is_spine; /* on a spine module, which has no ports outside */
    unsigned blade;
    unsigned chip; /* on its blade, from 1 */
};

/* Returns NULL if the node is not a director's chip. */
struct chassis_slot *chassis_slot_of(const struct node *node);
void chassis_slot_free(struct chassis_slot *slot); /* accepts NULL */

typedef struct chassis_slot ChassisSlot;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChassisSlot, chassis_slot_free)

struct chassis {
    char *name, *model;
    GArray *chips; /* of uint64_t node GUIDs */
};

/* The directors of a fabric, as a list that owns its struct chassis. */
GPtrArray *chassis_list(const struct snapshot *snapshot);

/* Whether each cage of the switch holds two ports, so that cage 6 has ports 11 and 12. */
bool chassis_has_twin_cages(const struct node *node);

/* As "port 7", "port 11 (cage/port 6/1)" or "port 20 (blade 16, port 2/20)". The caller frees it.
 */
char *chassis_port_text(const struct snapshot *snapshot, uint32_t port);
