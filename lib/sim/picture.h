/* The simulator as an Omni-Path manager, which gives the whole fabric at once. */
#pragma once

#include "sim/sim.h"

/* What can be reached from the local port, as mad_transport_ops.fetch gives it. */
struct snapshot *sim_picture(struct sim *sim, bool with_counters);
