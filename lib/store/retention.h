/* Drops old history, a little at a time, within the caller's transaction. */
#pragma once

#include "store/database.h"
#include "store/policy.h"

/* Each call drops many times what a sweep adds, and little enough not to hold up the next. */
void retention_apply(struct database *database, const struct store_policy *policy, int64_t now_us);
