/*
 * Which series of history belongs to which port. A series stays with a position: a new node that
 * is cabled where an absent one was takes over that one's series.
 */
#pragma once

#include "model/snapshot.h"
#include "store/database.h"

/* Each series' port as of that time, as struct port_key by id. GUID 0 is a port not yet seen. */
GArray *series_list(struct database *database, int64_t at_us);

/* A port's series, which a replaced node shares with its successor; or NO_INDEX. */
uint32_t series_find(struct database *database, struct port_key port);

/*
 * Brings `series`, which must be the present list, and the database up to date with a snapshot
 * whose topology is already stored. Returns each series' port in it, or NO_INDEX; the caller frees
 * that.
 */
uint32_t *series_update(struct database *database, GArray *series, const struct snapshot *snapshot,
                        int64_t at_us);

/* Likewise each series' port, for any list and snapshot. */
uint32_t *series_ports(const GArray *series, const struct snapshot *snapshot);
