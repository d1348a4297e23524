/* The fabric behind --demo. */
#pragma once

#include "sim/sim.h"

/*
 * With no snapshot: a fat tree of 256 hosts with traffic, and faults that come and go. With one:
 * that fabric with traffic, and no fault that it did not have already.
 */
struct sim *sim_demo_new(const struct snapshot *snapshot, int64_t *clock_us);
