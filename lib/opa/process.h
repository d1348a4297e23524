/* Runs a reader, and collects what it writes. */
#pragma once

#include "mad/transport.h"
#include "opa/protocol.h"

/*
 * `arguments` is by enum opa_argument, and ends in NULL. Fills in `tables`, which point into the
 * result; or returns NULL. The watcher may end it at any time.
 */
GByteArray *opa_process_run(const char *const *arguments, struct mad_watcher watcher,
                            struct opa_records tables[OPA_TABLE_COUNT], GError **error);
