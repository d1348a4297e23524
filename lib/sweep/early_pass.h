/*
 * A steady sweep reads counters during its link pass, by the last topology, because the two passes
 * have windows of their own and little changes between sweeps. What the link pass then shows to be
 * new is read afterwards. If it shows that a LID has moved, the early readings are thrown away.
 */
#pragma once

#include "sweep/counter_pass.h"

/* Starts the counter pass on a copy of `last`, which is returned. The plan must outlast it. */
struct snapshot *early_pass_start(struct counter_pass *pass, const struct snapshot *last,
                                  int64_t steady_us, const struct counter_plan *plan);

/* After the pass has finished: moves its readings to the unsealed copy that the link pass updated.
 */
void early_pass_hand_over(struct snapshot *early, struct snapshot *walked);
