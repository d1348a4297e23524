/* The judge's part for the subnet: its rules, given time to settle, and its timeline. */
#pragma once

#include "daemon/rounds.h"
#include "model/event.h"

struct subnet_judge;

struct subnet_judge *subnet_judge_new(void);
void subnet_judge_free(struct subnet_judge *judge);

/* Call it before the sweep that follows the round. Appends events. */
void subnet_judge_round(struct subnet_judge *judge, const struct round *round, GArray *events);

/*
 * `before` may be NULL. `events` holds this sweep's, which are noted as causes for the routes to
 * change, and gets more.
 */
void subnet_judge_sweep(struct subnet_judge *judge, const struct snapshot *before,
                        const struct snapshot *now, const struct config *config, GArray *events,
                        GPtrArray *findings);

/* Gives the view new references. */
void subnet_judge_fill_view(const struct subnet_judge *judge, struct view *view);
