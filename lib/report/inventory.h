/*
 * A fabric as lines that each stand alone and hold nothing that changes by itself, such as a LID.
 * The caller frees each text.
 */
#pragma once

#include "model/snapshot.h"

char *inventory_links(const struct snapshot *fabric);

/* Nodes, the settings of their linked ports, and subnet managers. */
char *inventory_components(const struct snapshot *fabric);

/* The lines that only one of two such texts has, after "-" or "+"; "" if there are none. */
char *inventory_diff(const char *before, const char *now);
