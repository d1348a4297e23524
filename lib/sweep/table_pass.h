/* Reads the switches' unicast forwarding tables. A table is read whole, or not at all. */
#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"
#include "model/tables.h"

enum { TABLE_PASS_ALL_LIDS = 0 };

struct table_pass;

/*
 * For the switches that the snapshot has now. Given a LID, reads only the block that holds it.
 * Tables that have not changed since `earlier`, which may be NULL, take no more memory.
 */
struct table_pass *table_pass_new(const struct snapshot *fabric, unsigned lid,
                                  const struct tables *earlier);
void table_pass_free(struct table_pass *pass); /* accepts NULL */

/* Returns the tables, which the caller owns; or NULL if cut short, and then it can be run again. */
struct tables *table_pass_run(struct table_pass *pass, struct mad_engine *smp_engine,
                              const struct snapshot *fabric, struct mad_watcher watcher);
