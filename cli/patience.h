/* Looks again before warning of what a subnet manager may be in the middle of mending. */
#pragma once

#include "model/finding.h"

/* For --wait, when it is not given: a few seconds, and more on a large fabric. */
enum { PATIENCE_BY_SIZE = -1 };

#define PATIENCE_OPTION(seconds)                                                                   \
    {                                                                                              \
        "wait", 0, 0, G_OPTION_ARG_INT, seconds,                                                   \
            "Give the subnet manager this long to mend a fault (5, and more on a large fabric)",   \
            "SECONDS"                                                                              \
    }

struct looker {
    /* Appends what it finds. Returns the snapshot, which it keeps; or NULL if it failed. */
    const struct snapshot *(*look)(void *data, GPtrArray *findings, GError **error);
    void *data;
    bool is_live;
};

/*
 * Looks until nothing is wrong or the time is up, and returns the last look's findings. Sets
 * `waited` if the time ran out. With no SM to wait for, it looks once.
 */
GPtrArray *patience_look(struct looker looker, int wait_seconds, bool *waited, GError **error);
