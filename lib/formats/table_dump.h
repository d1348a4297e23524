/* Forwarding tables as ibroute and dump_fts print them, and as OpenSM's opensm-lfts.dump has them.
 */
#pragma once

#include "model/snapshot.h"
#include "model/tables.h"

/*
 * Reads a file, or every file in a directory, and keeps the tables of the fabric's switches. A
 * table that breaks off is known as far as it goes. Fails if none is kept, or if the dump shows
 * that LIDs have moved since the topology was taken.
 */
struct tables *table_dump_load(const char *path, const struct snapshot *fabric, GError **error);
