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
};

/*
 * Advances the readings of a sealed snapshot that is not yet shared, apart from those that have
 * been advanced already. Between the two calls its engine may go on as a companion.
 */
void counter_pass_start(struct counter_pass *pass, struct snapshot *fabric,
                        const struct counter_plan *plan);
struct counter_outcome counter_pass_finish(struct counter_pass *pass, struct mad_watcher watcher);

/* After a reboot, new firmware may offer other counters. `port` is any port of that agent. */
void counter_pass_forget_agent(struct counter_pass *pass, const struct snapshot *fabric,
                               uint32_t port);
