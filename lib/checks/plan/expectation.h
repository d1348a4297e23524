/* The fabric as its plan would have it: a snapshot, so that the two can be compared as any are. */
#pragma once

#include "checks/plan/claims.h"

struct expectation {
    /* Its nodes are the fabric's, less those that the plan rules out, plus stand-ins. */
    struct snapshot *snapshot;
    GArray *claims;  /* of struct claim, whose node indexes are those of the snapshot above */
    bool *is_exempt; /* by the fabric's port: the plan says nothing clear about its link */
};

/* Adds findings for the entries that cannot be used. */
struct expectation expectation_make(const struct plan *plan, const struct snapshot *fabric,
                                    GPtrArray *findings);
void expectation_clear(struct expectation *expectation);

typedef struct expectation Expectation;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expectation, expectation_clear)

/* The index of a claim's port in a snapshot, or NO_INDEX if it has none. */
static inline uint32_t claim_port(const struct claim *claim, unsigned side,
                                  const struct snapshot *snapshot)
{
    const struct location *end = &claim->ends[side];
    return end->node == NO_INDEX || end->number == PLAN_ANY_PORT
               ? NO_INDEX
               : node_port(&snapshot->nodes[end->node], end->number);
}
