/*
 * FastFabric's settings, from the environment or else opafastfabric.conf. That file is a shell
 * script, and is never run: its plain assignments are read, and a setting that it computes in any
 * other way is an error for whoever asks for it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct fastfabric;

/* A file in FastFabric's folder, which is /etc/opa or $CONFIG_DIR/opa. The caller frees it. */
char *fastfabric_path(const char *name);

/* `name` if there is such a file, else the one of that name in the folder if there is that. */
char *fastfabric_find(const char *name);

/* An absent file sets nothing. */
struct fastfabric *fastfabric_load(const char *path, GError **error);
void fastfabric_free(struct fastfabric *settings);

typedef struct fastfabric Fastfabric;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fastfabric, fastfabric_free)

/*
 * Gives a borrowed value, or NULL if the setting is empty or unset. The file as shipped spells out
 * every default, so a value there that equals `shipped` counts as unset. `shipped` may be NULL.
 */
bool fastfabric_get(const struct fastfabric *settings, const char *name, const char *shipped,
                    const char **value, GError **error);
