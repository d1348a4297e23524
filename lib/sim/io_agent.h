/* The simulator's device management agent. */
#pragma once

#include "mad/io_wire.h"

/* Fills the payload, and returns the reply's status. */
unsigned io_agent_answer(const struct io_unit *unit, unsigned attribute, uint32_t modifier,
                         uint8_t *payload);
