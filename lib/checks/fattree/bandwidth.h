/* Counts of links, and what they can carry at their active data rates. */
#pragma once

#include "checks/fattree/layout.h"

/* Fills in the tree's figures. Its switches and groups must be there already. */
void bandwidth_measure(struct fattree *tree, const struct layout *layout);

/*
 * By vertex: how many hosts send through it on their way to the roots, if each switch spreads its
 * load evenly over its uplinks. The caller frees the result.
 */
double *bandwidth_loads(const struct layout *layout);
