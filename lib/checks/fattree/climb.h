/* Finds the roots from structure alone, by climbing from the leaves one level at a time. */
#pragma once

#include "checks/fattree/graph.h"

/*
 * Returns each vertex's rank, or NO_LEVEL where the roots are out of reach. The caller frees it.
 */
int *climb_to_roots(const struct graph *graph);
