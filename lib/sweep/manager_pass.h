/*
 * Asks each port that advertises a subnet manager for its SMInfo, and the master's subnet
 * administrator for a sign of life. What falls silent costs one sweep its timeouts; later sweeps
 * leave it alone until it has answered a probe.
 */
#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"

struct manager_pass;

/* Borrows the engines. */
struct manager_pass *manager_pass_new(struct mad_engine *smp_engine, struct mad_engine *gsi_engine);
void manager_pass_free(struct manager_pass *pass);

/* Replaces the managers and the SA's state in a sealed snapshot that is not yet shared. */
void manager_pass_run(struct manager_pass *pass, struct snapshot *fabric, uint8_t service_level,
                      struct mad_watcher watcher);

/* For the time between sweeps: tries again what was silent in the last one. */
void manager_pass_probe(struct manager_pass *pass, const struct snapshot *fabric,
                        uint8_t service_level, struct mad_watcher watcher);

/* Gives all that was silent a new chance in the next sweep. */
void manager_pass_forget(struct manager_pass *pass);
