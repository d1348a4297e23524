/* The error counters of a port and its peer, as one cell of a table. */
#pragma once

#include "model/snapshot.h"

/* "none" if all are zero, and empty if none was read. The caller frees it. */
char *link_errors_describe(const struct snapshot *fabric, uint32_t port);
