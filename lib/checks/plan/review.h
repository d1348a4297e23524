/* An audit in progress: what its rules and its work list share. */
#pragma once

#include "checks/drift/side.h"
#include "checks/plan/audit.h"
#include "checks/plan/expectation.h"

struct review {
    struct audit *audit;
    const GArray *claims;
    struct side *planned, *found;
    bool *has_task; /* by claim */
};

static inline const struct claim *review_claim(const struct review *review, unsigned index)
{
    return &g_array_index(review->claims, struct claim, index);
}

/* In details.c. */

/* Names, GUIDs, rates, MTUs and subnet managers that are not what the plan says. */
void review_details(struct review *review);

/* Whether the node stands where the plan has one of another name. */
bool review_is_misnamed(const struct review *review, uint32_t planned_node);

/* In tasks.c. */

/* Lists the work that these findings about cables and nodes call for, and cites the plan in them.
 */
void review_add_tasks(struct review *review, unsigned first_finding);

/* For one end of a claim, and a finding that is about that claim alone. */
void review_add_task(struct review *review, enum task_action action, unsigned claim, unsigned side,
                     struct finding *finding);

void review_sort_tasks(struct review *review);
