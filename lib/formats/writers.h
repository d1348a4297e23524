/* A snapshot's topology, for other programs. The caller checks the stream for errors. */
#pragma once

#include "model/snapshot.h"

#include <stdio.h>

/* The line that marks a simulated fabric, in formats that have such comments. */
#define SIMULATED_COMMENT "# Simulated by fabwatch: this is not a real fabric"

/* The topology file of ibnetdiscover, which ibsim loads too. */
void ibnetdiscover_write(const struct snapshot *snapshot, FILE *out);

/* A Graphviz graph, with an edge for each link. */
void dot_write(const struct snapshot *snapshot, FILE *out);

/* A row for each link. No cell can be taken for a formula. */
void link_csv_write(const struct snapshot *snapshot, FILE *out);

/*
 * Slurm's topology.conf. `ranks` is indexed by node: 0 for a root, one more for each level down,
 * and negative for a node outside the tree. Writes nothing, and fails, if a host's name is in
 * doubt.
 */
bool slurm_write(const struct snapshot *snapshot, const int *ranks, FILE *out, GError **error);
