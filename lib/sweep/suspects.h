/* Which cables a link pass checks in full: those that retrained, and the others in turn. */
#pragma once

#include "model/snapshot.h"

struct suspects;

struct suspects *suspects_new(void);
void suspects_free(struct suspects *suspects);

/*
 * A link that retrained between sweeps may have a new rate, or a new far end. The links of a
 * switch that seems to have a new LID may have been taken from another.
 */
void suspects_note_retraining(struct suspects *suspects, const struct snapshot *fabric,
                              const struct snapshot *last);

/*
 * Takes those that were noted, and the next `share` of the rest; 1 or more takes all. The result
 * has a flag for each port that `last` knows, and is the caller's to free.
 */
bool *suspects_take(struct suspects *suspects, const struct snapshot *last, double share);
