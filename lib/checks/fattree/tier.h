/*
 * Two adjacent ranks, divided into the groups that most of their cables suggest. Connected
 * components would not do: one crossed cable would merge two pods, and so hide itself.
 */
#pragma once

#include "checks/fattree/graph.h"

enum { NO_GROUP = -1 };
enum side { SIDE_NEITHER, SIDE_LOWER, SIDE_UPPER };

struct group {
    GArray *lowers, *uppers; /* lists of vertices, in order; neither is empty */
};

struct tier {
    const struct graph *graph;
    struct group *groups; /* in the order of their first uppers */
    unsigned group_count;
    int *side;     /* by vertex: enum side */
    int *group_of; /* by vertex; NO_GROUP if it has no link to the other side */
};

struct tier *tier_new(const struct graph *graph, const GArray *lowers, const GArray *uppers);
void tier_free(struct tier *tier); /* accepts NULL */

typedef struct tier Tier;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tier, tier_free)

/* Whether one of the two is a lower and the other an upper. */
static inline bool tier_spans(const struct tier *tier, uint32_t a, uint32_t b)
{
    return tier->side[a] && tier->side[b] && tier->side[a] != tier->side[b];
}

/* How many switches on the other side of its own group a switch has links to. */
unsigned tier_reach(const struct tier *tier, uint32_t vertex);
