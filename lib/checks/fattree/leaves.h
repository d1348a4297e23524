/* Where ranking starts: the switches that are surely leaves. */
#pragma once

#include "checks/fattree/graph.h"

/*
 * Returns a list of vertices, empty only if the graph is. It need not hold every leaf, since
 * ranking recognises the others by their cabling.
 */
GArray *leaves_find(const struct graph *graph);

/* The number of hosts on the switch of the median host; 0 if there are none. */
unsigned leaves_usual_hosts(const struct graph *graph);
