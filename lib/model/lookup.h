/* Finds the node that a person means. */
#pragma once

#include "model/snapshot.h"

/*
 * By node or port GUID, name, description or LID; failing those, by a whole word of a name, and
 * then by any part of one. Case is ignored. Returns NO_INDEX if none fits, or several fit equally
 * well.
 */
uint32_t lookup_node(const struct snapshot *snapshot, const char *text, GError **error);
