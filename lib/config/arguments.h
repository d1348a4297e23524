/* Command lines, for both programs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Parses by these tables of entries, of which any may be NULL. A flag with a value is refused,
 * since GLib would take "--delete=no" for "--delete".
 */
bool arguments_parse(GOptionContext *context, const GOptionEntry *const *tables, size_t table_count,
                     int *argc, char ***argv, GError **error);
