/* What the subnet managers did between two sweeps. */
#pragma once

#include "checks/drift/drift.h"

#define RULE_LIDS_REASSIGNED "lids-reassigned"

/* The last master that was seen, since sweeps with none come between two. Starts as zeros. */
struct last_master {
    struct subject port;
    bool lost;
};

/* Appends an event's body if another SM is now the master, or the master has gone or come back. */
void transitions_note_master(struct last_master *last, const struct snapshot *now,
                             GPtrArray *events);
void last_master_clear(struct last_master *last);

/* Appends a finding if so many LIDs changed at once that the SM must have started afresh. */
void transitions_check_lids(const struct snapshot *before, const struct snapshot *now,
                            GPtrArray *findings);
