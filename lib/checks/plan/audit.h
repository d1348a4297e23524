/*
 * A fabric against its cabling plan. The findings are those of a comparison of snapshots, with the
 * plan's lines and cable labels added. A subject that only the plan knows of has GUID 0.
 */
#pragma once

#include "model/finding.h"
#include "model/plan.h"

#define RULE_PLAN_AMBIGUOUS "plan-ambiguous"
#define RULE_PLAN_INVALID "plan-invalid"

enum task_action { TASK_CONNECT, TASK_MOVE, TASK_REMOVE, TASK_INSPECT, TASK_ACTION_COUNT };

extern const char *const task_action_names[TASK_ACTION_COUNT];

/* As "leaf3" and "port 11 (cage/port 6/1)". Either may be "". */
struct task_place {
    const char *device, *port;
};

/* One job for the person at the rack. No text is NULL. */
struct task {
    enum task_action action;
    struct task_place at;       /* where to start; in a move, the end that stays */
    struct task_place planned;  /* where its cable should lead */
    struct task_place found;    /* where it does */
    const char *label, *source; /* of the plan's entry */
    const struct finding *finding;
};

/* Counted, never changed, and independent of the plan and the snapshot. */
struct audit {
    /* A cable that is listed twice counts once. The three after it add up to `planned`. */
    unsigned planned;
    unsigned matched;
    unsigned mismatched; /* missing, elsewhere, or leading to a node of another name */
    unsigned unknown;    /* the plan is unclear, or that part of the fabric did not answer */
    /* The fabric's other links. */
    unsigned unplanned;
    unsigned uncovered; /* of a sort that the plan has none of, as those inside a director */

    GPtrArray *findings;
    GArray *tasks;       /* of struct task, in order of device and port */
    GStringChunk *texts; /* private */
};

struct audit *audit_run(const struct plan *plan, const struct snapshot *fabric);

/* Whether the two are the same in all that an audit looks at. */
bool audit_still_holds(const struct snapshot *audited, const struct snapshot *now);

struct audit *audit_ref(const struct audit *audit); /* accepts NULL */
void audit_unref(struct audit *audit);              /* accepts NULL */

typedef struct audit Audit;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Audit, audit_unref)
