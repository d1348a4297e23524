/* Drops old history, a little at a time, within the caller's transaction. */
#pragma once

#include "model/timeline.h"
#include "store/database.h"
#include "store/policy.h"

/* Extends a timeline, which may be empty, through the stored sweeps. */
void retention_read_timeline(struct database *database, struct timeline *watched,
                             int64_t longest_step_us);

/*
 * Each call drops many times what a sweep adds, and little enough not to hold up the next.
 * `watched` is kept from call to call; it is empty at first, and after a rollback.
 */
void retention_apply(struct database *database, const struct store_policy *policy,
                     struct timeline *watched, int64_t now_us);
