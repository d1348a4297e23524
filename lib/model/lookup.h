/* Finds the node that a person means. */
#pragma once

#include "model/snapshot.h"

/*
 * By node or port GUID, name, description or LID; failing those, by a whole word of a name, and
 * then by any part of one. Case is ignored. Returns NO_INDEX if none fits, or several fit equally
 * well.
 */
uint32_t lookup_node(const struct snapshot *snapshot, const char *text, GError **error);

/*
 * How well the node fits by those tests, or last by a part of its GUID; 0 for not at all. The text
 * must not be empty.
 */
unsigned lookup_closeness(const struct snapshot *snapshot, uint32_t node, const char *text);

/* As lookup_node(), but absent nodes are tried too. Of two that fit equally, a present one is
 * taken. */
uint32_t lookup_known_node(const struct snapshot *snapshot, const char *text, GError **error);
