/* The daemon's baseline: it changes only on request, and every sweep is compared with it. */
#pragma once

#include "daemon/actions.h"

/* `fabric` is NULL if the sweep failed. */
void baseline_judge_sweep(struct baseline_view *baseline, const struct snapshot *fabric,
                          GPtrArray *findings);

/* Actions. */
bool baseline_judge_take(const struct action_context *context, struct change *change,
                         GError **error);
bool baseline_judge_drop(const struct action_context *context, struct change *change,
                         GError **error);
