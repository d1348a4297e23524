/* Stands between the simulator and the sweeper, to act in the middle of a sweep. */
#pragma once

#include "sim/sim.h"

struct meddler {
    struct mad_transport_ops ops; /* first, so that the transport leads back here */
    const struct mad_transport_ops *real;
    void (*on_reply)(void *data, struct mad_packet *reply);
    void *data;
};

/*
 * From now on `on_reply` sees each reply before the sweeper does, and may change it or the fabric.
 * The meddler must outlive the simulator.
 */
void meddler_attach(struct meddler *meddler, struct sim *sim,
                    void (*on_reply)(void *data, struct mad_packet *reply), void *data);
