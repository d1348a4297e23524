#include "daemon/state_path.h"

#include "config/config.h"
#include "model/error.h"

#include <errno.h>
#include <glib/gstdio.h>

static bool place_database(struct state_path *path, const char *configured, bool demo,
                           GError **error)
{
    if (demo && !configured) {
        path->temporary_folder = g_dir_make_tmp("fabwatch-demo-XXXXXX", error);
        if (path->temporary_folder)
            path->database = g_build_filename(path->temporary_folder, CONFIG_DATABASE_NAME, NULL);
        return path->database;
    }
    path->database = configured ? g_strdup(configured) : config_default_database();
    g_autofree char *folder = g_path_get_dirname(path->database);
    return g_mkdir_with_parents(folder, 0750) == 0 ||
           error_set(error, "cannot create %s: %s. Choose another database with --db", folder,
                     g_strerror(errno));
}

bool state_path_prepare(struct state_path *path, const char *configured, bool demo, GError **error)
{
    if (!place_database(path, configured, demo, error))
        return false;
    g_autofree char *absolute = g_canonicalize_filename(path->database, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    path->token = g_build_filename(folder, "token", NULL);
    return true;
}

void state_path_clear(struct state_path *path)
{
    g_autoptr(GDir) folder =
        path->temporary_folder ? g_dir_open(path->temporary_folder, 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path->temporary_folder, name, NULL);
        g_unlink(file);
    }
    if (folder)
        g_rmdir(path->temporary_folder);
    g_free(path->temporary_folder);
    g_free(path->database);
    g_free(path->token);
}

char *state_path_beside(const struct state_path *path, const char *fabric)
{
    g_autofree char *folder = g_path_get_dirname(path->database);
    return g_strdup_printf("%s/fabwatch-%s.db", folder, fabric);
}
