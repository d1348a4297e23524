/*
 * The counter pass: reads every counter at both ends of every link, by LID, and never clears one.
 * It remembers between passes what each performance agent can do.
 */
#pragma once

#include "model/snapshot.h"
#include "sweep/silence.h"

struct counter_pass;

/* Borrows the engine and the silences. */
struct counter_pass *counter_pass_new(struct mad_engine *engine, struct silences *silences);
void counter_pass_free(struct counter_pass *pass);

struct counter_plan {
    uint8_t service_level;
    GHashTable *focus; /* if not NULL, the keys of the only ports to read, with their peers */
};

struct counter_outcome {
    bool port_lost;
    unsigned agents_asked, agents_gone_silent;
};

/*
 * An optional head start, while the link pass is still finding ports: between these calls the
 * engine may go on as a companion, and the snapshot may grow. If a LID that was read has since
 * proved shared, or not held, readings may be another port's and `is_doubtful` is set.
 */
void counter_pass_start(struct counter_pass *pass, struct snapshot *fabric,
                        struct counter_plan plan);
struct counter_outcome counter_pass_end_early(struct counter_pass *pass, struct mad_watcher watcher,
                                              bool *is_doubtful);

/*
 * A switch's port 0 must come before its others, and brings along those that are known to have a
 * link. Each port is added at most once.
 */
void counter_pass_add_port(struct counter_pass *pass, uint32_t port);

/*
 * Advances every reading of a sealed snapshot that the head start has not. Agents that the sweep
 * had no use for are forgotten.
 */
struct counter_outcome counter_pass_run(struct counter_pass *pass, struct snapshot *fabric,
                                        struct counter_plan plan, struct mad_watcher watcher);

/* After a reboot, new firmware may offer other counters. `port` is any port of that agent. */
void counter_pass_forget_agent(struct counter_pass *pass, const struct snapshot *fabric,
                               uint32_t port);
