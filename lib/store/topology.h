/* Stores topology as changes over time, within the caller's transaction. */
#pragma once

#include "model/snapshot.h"
#include "store/database.h"

/* The nodes and ports as last stored, absent ones included. Sealed, and perhaps empty. */
struct snapshot *topology_read(struct database *database);

/* Writes how `now` differs from `stored`, which must be what topology_read() would give. */
void topology_write(struct database *database, const struct snapshot *stored,
                    const struct snapshot *now, int64_t at_us);
