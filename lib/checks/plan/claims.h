/* A plan's entries, with their ends found in a fabric. Those that cannot be used are reported. */
#pragma once

#include "checks/plan/directory.h"
#include "model/finding.h"

enum claim_state {
    CLAIM_OPEN,     /* not yet given its ports */
    CLAIM_PLACED,   /* a link of the expected fabric */
    CLAIM_UNPLACED, /* it names no port at one end, and no link fits it */
    CLAIM_UNCLEAR,  /* ambiguous, or at odds with the fabric's ports or another entry */
    CLAIM_REPEATED,
};

struct claim {
    const struct plan_entry *entry;
    enum claim_state state;
    /* Indexes are those of the fabric and then of its stand-ins. A blank end has NO_INDEX. */
    struct location ends[2];
};

/*
 * Returns an array of struct claim. Each node that only the plan has gets a stand-in in `draft`,
 * which starts as a copy of the fabric's topology. Marks in `is_doubtful`, by node, those that an
 * ambiguous name may mean.
 */
GArray *claims_make(const struct plan *plan, const struct snapshot *fabric, struct snapshot *draft,
                    bool *is_doubtful, GPtrArray *findings);
