/* A line on the terminal that shows a long sweep going on. It writes nothing to a pipe or file. */
#pragma once

#include "sweep/sweeper.h"

struct progress {
    const struct sweeper *sweeper;
    int64_t due_at_us;
    bool shown;
};

struct mad_watcher progress_start(struct progress *progress, const struct sweeper *sweeper);
void progress_end(const struct progress *progress);
