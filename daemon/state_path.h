/* The state directory, which holds the database and the token. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct state_path {
    char *database, *token;
    char *temporary_folder; /* NULL unless it is to be removed at the end */
};

/* `configured` may be NULL: the demo then gets a temporary folder, and others the default. */
bool state_path_prepare(struct state_path *path, const char *configured, bool demo, GError **error);
void state_path_clear(struct state_path *path);

/* The default database of a further fabric. The caller frees it. */
char *state_path_beside(const struct state_path *path, const char *fabric);
