/* A fat tree as JSON: the same from `fabwatch fattree --json` and from /api/v1/fattree. */
#pragma once

#include "checks/fattree/fattree.h"
#include "formats/json_writer.h"

/* Members of an object that the caller has opened. */
void fattree_json_members(struct writer *writer, const struct fattree *tree);
