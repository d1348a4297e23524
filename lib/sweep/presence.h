/* Which of the nodes that we know are still part of the fabric. */
#pragma once

#include "model/snapshot.h"

/*
 * A node is present if links not seen down lead to it from our own node. The
 * rest become absent as of `wall_us`, unless they were already.
 */
void presence_settle(struct snapshot *fabric, uint32_t own_node, int64_t wall_us);
