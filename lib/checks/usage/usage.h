/* How busy and how troubled a port, or a set of ports, was over some time. NAN is unknown. */
#pragma once

#include "model/snapshot.h"

struct usage {
    /* Means, in bytes a second. */
    double capacity, transmit, receive;
    /* Of the capacity, from 0 to 1. The peak is the busiest sweep's, in either direction. */
    double transmit_share, receive_share, peak_share;
    double wait_ticks_per_second;
    double congestion; /* an estimate of the share of time spent waiting; a set has its worst's */
    double errors;     /* those that point at the link itself, apart from going down */
    double flaps, down_seconds;
    bool incomplete; /* a port was not read, or an error counter was stuck at its maximum */
};

/* Of no port at all. */
extern const struct usage usage_nothing;

/* The mean share of the busier direction. */
double usage_share(const struct usage *usage);

/* In these, `usages` is parallel to the snapshot's ports, absent ones included. */

/* Both ends of a port's link, up or lost, as seen from that port. */
struct usage usage_of_link(const struct snapshot *snapshot, const struct usage *usages,
                           uint32_t port);

/* Whether the port is the end by which a link, up or lost, is listed. */
bool usage_leads_link(const struct snapshot *snapshot, uint32_t port);

/* Adds up ports or links. */
struct usage_sum {
    struct usage total;
    unsigned count;
    double transmit_weight, receive_weight; /* the capacity whose share is known */
};

struct usage_sum usage_sum_new(void);
void usage_sum_add(struct usage_sum *sum, const struct usage *usage);
