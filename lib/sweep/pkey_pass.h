/* Reads the P_Key tables at both ends of each active host link whose switch port enforces them. */
#pragma once

#include "mad/engine.h"
#include "model/pkeys.h"
#include "model/snapshot.h"

struct pkey_pass;

/* For the hosts that the snapshot has now. */
struct pkey_pass *pkey_pass_new(const struct snapshot *fabric);
void pkey_pass_free(struct pkey_pass *pass); /* accepts NULL */

/*
 * Returns a list of struct link_pkeys, which the caller owns; or NULL if cut short, and then it can
 * be run again.
 */
GArray *pkey_pass_run(struct pkey_pass *pass, struct mad_engine *smp_engine,
                      const struct snapshot *fabric, struct mad_watcher watcher);
