/* Made-up fat trees, for the demo, the tests and the benchmarks. */
#pragma once

#include "model/snapshot.h"

/*
 * A full three-level tree of switches with `radix` ports, sealed. `pods` must divide `radix`.
 * Nodes are named "core2-1", "spine0-2", "leaf0-3" and "gpu017 mlx5_0"; a leaf's lower ports face
 * its hosts. Every port enables 1x, 2x and 4x, and all speeds up to `speed`.
 */
struct snapshot *sim_fat_tree(unsigned radix, unsigned pods, enum speed speed);
