/* Stores topology as changes over time, within the caller's transaction. */
#pragma once

#include "model/snapshot.h"
#include "store/database.h"

/* The nodes and ports as last stored, absent ones included. Sealed, and perhaps empty. */
struct snapshot *topology_read(struct database *database);

/* Likewise as of a wall time, with no counters. NULL if that is before the earliest that is kept.
 */
struct snapshot *topology_read_at(struct database *database, int64_t at_us);
int64_t topology_earliest_us(struct database *database); /* 0 if nothing is stored */

/* Fills in the fabric's kind, the local port, and whether it is simulated. */
void topology_read_fabric(struct database *database, struct snapshot *snapshot);

/* Writes how `now` differs from `stored`, which must be what topology_read() would give. */
void topology_write(struct database *database, const struct snapshot *stored,
                    const struct snapshot *now, int64_t at_us);
