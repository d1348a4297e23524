/* The fat-tree settings, as the command line and the daemon's configuration give them. */
#pragma once

#include "checks/fattree/fattree.h"

/*
 * Each string may be NULL; at most one of the first three may be given. Reads the files at once.
 * Leaves `optional` as it is, and on failure leaves nothing to clear.
 */
bool fattree_options_load(struct fattree_options *options, const char *roots_regex,
                          const char *roots_file, const char *smdb, const char *rail_pattern,
                          GError **error);
void fattree_options_clear(struct fattree_options *options);

typedef struct fattree_options FattreeOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FattreeOptions, fattree_options_clear)
