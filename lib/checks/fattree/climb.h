/* Finds the roots from structure alone, by climbing from the leaves one level at a time. */
#pragma once

#include "checks/fattree/graph.h"

/*
 * Returns a rank for each switch that lies between the sure leaves and the roots, and NO_LEVEL for
 * the others. The caller frees it.
 */
int *climb_to_roots(const struct graph *graph);
