/* Compares the neighbours of one switch, the one in hand, with those of every other. */
#pragma once

#include "checks/fattree/graph.h"

struct twins {
    const struct graph *graph;
    uint32_t in_hand;
    int *shared;     /* by vertex: how many neighbours it shares with the one in hand */
    GArray *sharing; /* those that share any */
};

struct twins twins_new(const struct graph *graph);
void twins_clear(struct twins *twins);

typedef struct twins Twins;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Twins, twins_clear)

void twins_take_in_hand(struct twins *twins, uint32_t vertex);

/* Whether each of the two shares most of its neighbours with the other. */
bool twins_match(const struct twins *twins, uint32_t other);

/* The neighbours of both over the neighbours of either: from 0 to 1. */
double twins_likeness(const struct twins *twins, uint32_t other);
