/* The simulated devices' management agents. Every offset comes from libibmad's tables. */
#pragma once

#include "sim/sim.h"

/* Turns the request in `mad` into its reply, as received at `port`. False if there is none. */
bool sim_agents_answer(struct sim *sim, uint32_t port, const struct mad_address *to, uint8_t *mad);
