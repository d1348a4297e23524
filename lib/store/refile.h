/*
 * Stored times only go forward, so a clock that ran ahead would make all later sweeps late. When it
 * is put right, the present falls into the gap that its jump left, and what was stored since fits
 * there. It is then moved back, by whole five minutes so that blocks and their sums stay as they
 * are.
 */
#pragma once

#include "store/database.h"

/* Returns whether anything was moved. */
bool refile_if_ahead(struct database *database, int64_t now_us);
