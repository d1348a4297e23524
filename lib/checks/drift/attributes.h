/* The settings of nodes and ports that a baseline holds, and setting-changed. */
#pragma once

#include "checks/drift/side.h"

/* Each appends those that the snapshot knows, as ", MTU 4096, LMC 0". */
void attributes_list_node(GString *text, const struct node *node);
void attributes_list_port(GString *text, const struct snapshot *fabric, uint32_t port);

/* Appends how a replacement differs from this node, as "; revision went from 0x1 to 0x2". */
void attributes_compare_replacement(GString *text, const struct side *before, uint32_t node);

/* The same change in many places is one finding. Replaced nodes are left to the function above. */
void attributes_report(const struct side *before, GPtrArray *findings);
