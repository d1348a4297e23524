/* The rules about nodes. */
#pragma once

#include "checks/drift/side.h"

/*
 * The nodes that only this side has. One finding covers a node, its cables, and the nodes that
 * are reached only through it. `switch_severity` is for when that node is a switch.
 */
void nodes_report_unmatched(struct side *side, const char *rule, const char *wording,
                            enum severity switch_severity, GPtrArray *findings);

/* node-replaced and node-renamed. */
void nodes_report_identities(const struct side *before, GPtrArray *findings);
