/* The simulator's side of the transport seam: routing, timing and loss, and the kernel's timeouts.
 */
#pragma once

#include "sim/sim.h"

void sim_transport_attach(struct sim *sim);
