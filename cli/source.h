/* The snapshot that a command works on: from the live fabric, a file or the simulator. */
#pragma once

#include "model/snapshot.h"
#include "options.h"

enum source_depth { SOURCE_TOPOLOGY, SOURCE_WITH_COUNTERS };

/* Shows progress if standard error is a terminal. */
struct snapshot *source_read(const struct options *options, enum source_depth depth,
                             GError **error);
