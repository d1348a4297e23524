#include "analysis/dossier.h"

#include "model/error.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>

#define FOREIGN_SNAPSHOT "snapshot.xml"
#define PREVIOUS "baseline.previous"
#define STAGING "baseline.new"

struct dossier {
    char *path;
    char *prefix; /* of this fabric's file names */
    int lock;
};

static bool fail(GError **error, const char *verb, const char *path)
{
    return error_set(error, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

static bool make_folder(const struct dossier *dossier, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(dossier->path, name, NULL);
    return g_mkdir_with_parents(path, 0777) == 0 || fail(error, "create", path);
}

char *dossier_path(const struct dossier *dossier, const char *folder, const char *suffix)
{
    g_autofree char *name = g_strconcat(dossier->prefix, suffix, NULL);
    return g_build_filename(dossier->path, folder, name, NULL);
}

struct dossier *dossier_new(const char *path, const char *port)
{
    struct dossier *dossier = g_new(struct dossier, 1);
    *dossier = (struct dossier){g_strdup(path), g_strconcat("fabric.", port, ".", NULL), -1};
    return dossier;
}

bool dossier_claim(struct dossier *dossier, GError **error)
{
    g_autofree char *lock = g_strconcat(dossier->path, "/.", dossier->prefix, "lock", NULL);
    if (!make_folder(dossier, "latest", error))
        return false;
    dossier->lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    /* Some cluster file systems are mounted without locks, and a check must still run there. */
    return (dossier->lock >= 0 && (flock(dossier->lock, LOCK_EX) == 0 || errno == ENOSYS)) ||
           fail(error, "lock", lock);
}

void dossier_free(struct dossier *dossier)
{
    if (dossier->lock >= 0)
        close(dossier->lock);
    g_free(dossier->path);
    g_free(dossier->prefix);
    g_free(dossier);
}

char *dossier_find_baseline(const struct dossier *dossier)
{
    static const char *const suffixes[] = {DOSSIER_SNAPSHOT, FOREIGN_SNAPSHOT};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = dossier_path(dossier, "baseline", suffixes[i]);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* The suffixes of this fabric's files in a folder, which need not exist. */
static GPtrArray *list(const struct dossier *dossier, const char *folder, const char *glob)
{
    GPtrArray *suffixes = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(dossier->path, folder, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_prefix(name, dossier->prefix) &&
            fnmatch(glob, name + strlen(dossier->prefix), 0) == 0)
            g_ptr_array_add(suffixes, g_strdup(name + strlen(dossier->prefix)));
    return suffixes;
}

static bool clear(const struct dossier *dossier, const char *folder, const char *glob,
                  GError **error)
{
    g_autoptr(GPtrArray) suffixes = list(dossier, folder, glob);
    for (unsigned i = 0; i < suffixes->len; i++) {
        g_autofree char *path = dossier_path(dossier, folder, suffixes->pdata[i]);
        if (g_unlink(path) != 0)
            return fail(error, "remove", path);
    }
    return true;
}

bool dossier_clear_latest(const struct dossier *dossier, const char *glob, GError **error)
{
    return clear(dossier, "latest", glob, error);
}

bool dossier_write(const struct dossier *dossier, const char *suffix, const char *text,
                   GError **error)
{
    g_autofree char *path = dossier_path(dossier, "latest", suffix);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

bool dossier_replace(const struct dossier *dossier, const char *folder, const char *suffix,
                     const GString *text, GError **error)
{
    g_autofree char *path = dossier_path(dossier, folder, suffix);
    return make_folder(dossier, folder, error) &&
           g_file_set_contents_full(path, text->str, text->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, error);
}

static bool copy(const struct dossier *dossier, const char *from, const char *glob, const char *to,
                 GError **error)
{
    g_autoptr(GPtrArray) suffixes = list(dossier, from, glob);
    for (unsigned i = 0; i < suffixes->len; i++) {
        g_autofree char *path = dossier_path(dossier, from, suffixes->pdata[i]);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
        if (!file || !dossier_replace(dossier, to, suffixes->pdata[i],
                                      &(GString){g_mapped_file_get_contents(file),
                                                 g_mapped_file_get_length(file)},
                                      error))
            return false;
    }
    return true;
}

bool dossier_save(const struct dossier *dossier, const char *glob, const char *folder,
                  GError **error)
{
    return copy(dossier, "latest", glob, folder, error);
}

static bool move(const struct dossier *dossier, const char *suffix, GError **error)
{
    g_autofree char *from = dossier_path(dossier, STAGING, suffix);
    g_autofree char *to = dossier_path(dossier, "baseline", suffix);
    return g_rename(from, to) == 0 || fail(error, "replace", to);
}

bool dossier_promote(const struct dossier *dossier, GError **error)
{
    /* Only the snapshot is ever read back, so its rename is the one step that counts. */
    static const char *const parts[] = {DOSSIER_SNAPSHOT, "links", "comps"};
    bool is_done = make_folder(dossier, "baseline", error);
    for (size_t i = 0; is_done && i < G_N_ELEMENTS(parts); i++)
        is_done = copy(dossier, "latest", parts[i], STAGING, error);
    g_autofree char *old = dossier_find_baseline(dossier);
    if (is_done && old)
        is_done =
            clear(dossier, PREVIOUS, "*", error) && copy(dossier, "baseline", "*", PREVIOUS, error);
    for (size_t i = 0; is_done && i < G_N_ELEMENTS(parts); i++)
        is_done = move(dossier, parts[i], error);

    g_autofree char *staging = g_build_filename(dossier->path, STAGING, NULL);
    clear(dossier, STAGING, "*", NULL);
    g_rmdir(staging);
    return is_done && clear(dossier, "baseline", FOREIGN_SNAPSHOT, error);
}
