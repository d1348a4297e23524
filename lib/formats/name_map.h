/* The node name map of infiniband-diags and OpenSM: one `0xGUID "name"` a line. */
#pragma once

#include "model/snapshot.h"

/* Returns a table from GUID_KEY(guid) to name, or NULL. The caller unrefs it. */
GHashTable *name_map_load(const char *path, GError **error);

/*
 * Names every node from the map, which may be NULL, or else from its description. The snapshot must
 * not be shared yet.
 */
void name_map_apply(GHashTable *names, struct snapshot *snapshot);
