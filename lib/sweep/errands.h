/*
 * Runs errands, each a series of SMPs in which an answer decides the next question, over a known
 * topology. A run can stop at any moment, and a later one goes on from there: that is how long
 * readings fit between sweeps. An errand whose question goes unanswered is dropped where it stands.
 */
#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"

struct errand_step {
    uint32_t port; /* whose agent is asked */
    enum wire_attribute attribute;
    uint32_t modifier;
    uint8_t exit_port; /* if not 0, the agent beyond this port of that switch is asked instead */
};

struct errand_ops {
    /* Returns false when there is no more to ask. The topology may be newer than at the last step.
     */
    bool (*next)(void *errand, const struct snapshot *fabric, struct errand_step *step);
    void (*take)(void *errand, const struct snapshot *fabric, const uint8_t *payload);
};

/* Takes errands off the queue, which does not own them, and puts back those that were cut short. */
void errands_run(struct mad_engine *engine, const struct snapshot *fabric,
                 const struct errand_ops *ops, GQueue *errands, struct mad_watcher watcher);
