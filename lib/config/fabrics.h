/* The daemon's whole configuration: one for each fabric, with the receivers' secrets read. */
#pragma once

#include "config/config.h"

/*
 * Returns a list of struct config. The first is the main file's, and the rest are those that its
 * `fabrics` names. Each of those stands alone, but takes the first's receivers and external URL if
 * it has none, and the overrides for intervals. Only the first's settings for the server count.
 */
GPtrArray *fabrics_load(const char *path, const struct config_override *overrides, GError **error);
