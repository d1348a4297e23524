/* The roots of a fat tree, as a subnet manager's files give them. */
#pragma once

#include <glib.h>

/* Each returns an array of uint64_t GUIDs, not empty and with no repeats, or NULL. */

/* OpenSM's root_guid_file: one GUID a line. */
GArray *roots_load_list(const char *path, GError **error);

/* The switches of rank 0 in opensm-smdb.dump. Refuses a routing engine that has no roots. */
GArray *roots_load_smdb(const char *path, GError **error);
