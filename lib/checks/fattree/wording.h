/* How the fat-tree rules name switches. */
#pragma once

#include "checks/fattree/graph.h"
#include "model/finding.h"

/* As "a, b and c", or "a, b, c, d and 9 more". The caller frees it. */
char *wording_names(const struct graph *graph, const GArray *vertices);

/* What comes before item `position` of `count` in such a list. */
const char *wording_separator(unsigned position, unsigned count);

void wording_add_switch(struct finding *finding, const struct graph *graph, uint32_t vertex);
