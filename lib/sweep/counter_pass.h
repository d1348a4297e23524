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
    struct mad_transport *clock;
    uint8_t service_level;
    GHashTable *focus; /* if not NULL, the keys of the only ports to read, with their peers */
};

struct counter_outcome {
    bool port_lost;
    unsigned agents_asked, agents_gone_silent;
    bool read_a_doubtful_lid; /* it then proved shared, or not held: readings may be another's */
};

/*
 * Advances the readings of the ports that are added, apart from those that have been advanced
 * already. Between the two calls its engine may go on as a companion, and the snapshot may grow.
 */
void counter_pass_start(struct counter_pass *pass, struct snapshot *fabric,
                        const struct counter_plan *plan);
struct counter_outcome counter_pass_finish(struct counter_pass *pass, struct mad_watcher watcher);

/*
 * A switch's port 0 must come before its others, and brings along those that are known to have a
 * link. Each port is added at most once.
 */
void counter_pass_add_port(struct counter_pass *pass, uint32_t port);

/* Of a sealed snapshot. Agents that such a pass has no use for are forgotten. */
void counter_pass_add_all(struct counter_pass *pass);

/* After a reboot, new firmware may offer other counters. `port` is any port of that agent. */
void counter_pass_forget_agent(struct counter_pass *pass, const struct snapshot *fabric,
                               uint32_t port);
