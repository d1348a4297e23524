/* One step of a breadth-first search, up or down the tree, that a miscabled link cannot mislead. */
#pragma once

#include "checks/fattree/graph.h"

enum { NO_LEVEL = -1 };

/* The vertices whose level is `number`. */
GArray *levels_list(const struct graph *graph, const int *level, int number);

/*
 * Gives the level `number` to the neighbours of `from` that have none, and lists them. Switches of
 * one level are not cabled together, so one with many links to the others is left for a later step.
 */
GArray *levels_step(const struct graph *graph, int *level, const GArray *from, int number);

/* How many of its neighbours have this level, which may be NO_LEVEL. */
unsigned levels_neighbours(const struct graph *graph, const int *level, uint32_t vertex,
                           int number);

/* Takes out of the list those whose level is no longer `number`. */
void levels_prune(GArray *list, const int *level, int number);

/* Gives each vertex without a level the one after that of its neighbours, short of `limit`. */
void levels_spread(const struct graph *graph, int *level, int limit);
