/* The snapshot that the daemon compares the fabric with. */
#pragma once

#include "store/store.h"

/* NULL if there is none. */
struct snapshot *baseline_read(struct database *database);

/* Replaces it; NULL removes it. */
struct store_write baseline_write(const struct snapshot *snapshot);
