/* How most lowers of a group are cabled. Only links that are up, or may be, count. */
#pragma once

#include "checks/fattree/tier.h"

enum { UNJUDGED = -1 };

struct pattern {
    const struct tier *tier;
    const GArray *uppers;
    const GArray *lowers; /* those that the pattern is drawn from and applies to */
    const int *uplinks;   /* by vertex */

    /* By vertex: the links from each lower to this upper; UNJUDGED if the upper is at fault. */
    int *wanted;
    unsigned usual_links;   /* what most of those are */
    unsigned wanted_total;  /* their sum */
    unsigned usual_uplinks; /* the most common count of uplinks */
    bool is_uniform;        /* every upper is wanted equally */
    bool is_followed;       /* if not, each lower goes its own way, and only counts can be judged */
};

/* Fills in the second half. `wanted` must point at an array that the caller owns. */
void pattern_draw(struct pattern *pattern);

/* How many more links there may be between two switches, on ports that could not be read. */
unsigned pattern_unknown_links(const struct graph *graph, uint32_t a, uint32_t b);

/* How many switches across the tier reach this one through their port of this number. */
unsigned pattern_port_votes(const struct pattern *pattern, uint32_t vertex, unsigned number);
