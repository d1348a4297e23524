/*
 * Reads the I/O unit of each node that advertises device management. A host's kernel answers these
 * queries, and units seldom change, so a node is asked once an hour. A unit that is not given in
 * full stays as it was last known.
 */
#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"

struct io_pass;

/* Borrows the general services engine. */
struct io_pass *io_pass_new(struct mad_engine *engine);
void io_pass_free(struct io_pass *pass);

/* Updates the nodes of a sealed snapshot that is not yet shared. */
void io_pass_run(struct io_pass *pass, struct snapshot *fabric, uint8_t service_level,
                 struct mad_watcher watcher);
