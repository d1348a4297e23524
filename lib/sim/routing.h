/* The simulated subnet manager's routing: shortest paths, with equal ones taken in turn. */
#pragma once

#include "model/tables.h"
#include "sim/sim.h"

/*
 * A switch's table, which a test may change. The tables follow cables and LIDs for as long as there
 * is a master that is not stalled. The simulator's own MADs take no notice of them.
 */
struct forwarding_table *sim_routing_table(struct sim *sim, uint32_t node);
