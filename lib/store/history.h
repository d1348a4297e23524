/* Reads counter deltas back, within the caller's transaction. */
#pragma once

#include "model/guid.h"
#include "store/codec.h"
#include "store/database.h"

typedef void history_visitor(void *context, int64_t at_us, const struct deltas *deltas);

/* Visits each sweep from `from_us` to `to_us` inclusive, in order, whether or not it read the port.
 */
void history_read_port(struct database *database, struct port_key port, int64_t from_us,
                       int64_t to_us, history_visitor *visit, void *context);
