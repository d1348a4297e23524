/* Each port's usage, as an array parallel to a snapshot's known ports. The caller frees it. */
#pragma once

#include "checks/usage/usage.h"
#include "store/history.h"

/* In the snapshot's own sweep. */
struct usage *usages_of_sweep(const struct snapshot *snapshot);

/*
 * Over the plan's range, at whose end the fabric was as the snapshot shows. With `wanted`, a bool
 * for each port, the other ports may be left unknown. Within the caller's transaction.
 */
struct usage *usages_read(struct database *database, const struct history_plan *plan,
                          const struct snapshot *snapshot, const bool *wanted);
