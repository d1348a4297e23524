#include "analysis/directory.h"

#include "model/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>

#define FOREIGN_SNAPSHOT "snapshot.xml"
#define PREVIOUS "baseline.previous"
#define STAGING "baseline.new"

struct directory {
    char *path;
    char *prefix; /* of this fabric's file names */
    int lock;
};

static bool fail(GError **error, const char *verb, const char *path)
{
    return error_set(error, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

static bool make_folder(const struct directory *directory, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(directory->path, name, NULL);
    return g_mkdir_with_parents(path, 0777) == 0 || fail(error, "create", path);
}

char *directory_path(const struct directory *directory, const char *folder, const char *suffix)
{
    g_autofree char *name = g_strconcat(directory->prefix, suffix, NULL);
    return g_build_filename(directory->path, folder, name, NULL);
}

struct directory *directory_open(const char *path, const char *port, GError **error)
{
    g_autoptr(Directory) directory = g_new(struct directory, 1);
    *directory = (struct directory){g_strdup(path), g_strconcat("fabric.", port, ".", NULL), -1};
    g_autofree char *lock = g_strconcat(path, "/.", directory->prefix, "lock", NULL);
    if (!make_folder(directory, "latest", error))
        return NULL;
    directory->lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    /* Some cluster file systems are mounted without locks, and a check must still run there. */
    if (directory->lock < 0 || (flock(directory->lock, LOCK_EX) != 0 && errno != ENOSYS)) {
        fail(error, "lock", lock);
        return NULL;
    }
    return g_steal_pointer(&directory);
}

void directory_close(struct directory *directory)
{
    if (directory->lock >= 0)
        close(directory->lock);
    g_free(directory->path);
    g_free(directory->prefix);
    g_free(directory);
}

char *directory_find_baseline(const struct directory *directory)
{
    static const char *const suffixes[] = {DIRECTORY_SNAPSHOT, FOREIGN_SNAPSHOT};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = directory_path(directory, "baseline", suffixes[i]);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* The suffixes of this fabric's files in a folder, which need not exist. */
static GPtrArray *list(const struct directory *directory, const char *folder, const char *glob)
{
    GPtrArray *suffixes = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(directory->path, folder, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_prefix(name, directory->prefix) &&
            g_pattern_match_simple(glob, name + strlen(directory->prefix)))
            g_ptr_array_add(suffixes, g_strdup(name + strlen(directory->prefix)));
    return suffixes;
}

static bool clear(const struct directory *directory, const char *folder, const char *glob,
                  GError **error)
{
    g_autoptr(GPtrArray) suffixes = list(directory, folder, glob);
    for (unsigned i = 0; i < suffixes->len; i++) {
        g_autofree char *path = directory_path(directory, folder, suffixes->pdata[i]);
        if (g_unlink(path) != 0)
            return fail(error, "remove", path);
    }
    return true;
}

bool directory_clear_latest(const struct directory *directory, const char *glob, GError **error)
{
    return clear(directory, "latest", glob, error);
}

bool directory_write(const struct directory *directory, const char *suffix, const char *text,
                     GError **error)
{
    g_autofree char *path = directory_path(directory, "latest", suffix);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

bool directory_replace(const struct directory *directory, const char *folder, const char *suffix,
                       const GString *text, GError **error)
{
    g_autofree char *path = directory_path(directory, folder, suffix);
    return make_folder(directory, folder, error) &&
           g_file_set_contents_full(path, text->str, text->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, error);
}

static bool copy(const struct directory *directory, const char *from, const char *glob,
                 const char *to, GError **error)
{
    g_autoptr(GPtrArray) suffixes = list(directory, from, glob);
    for (unsigned i = 0; i < suffixes->len; i++) {
        g_autofree char *path = directory_path(directory, from, suffixes->pdata[i]);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
        if (!file || !directory_replace(directory, to, suffixes->pdata[i],
                                        &(GString){g_mapped_file_get_contents(file),
                                                   g_mapped_file_get_length(file)},
                                        error))
            return false;
    }
    return true;
}

bool directory_save(const struct directory *directory, const char *glob, const char *folder,
                    GError **error)
{
    return copy(directory, "latest", glob, folder, error);
}

static bool move(const struct directory *directory, const char *suffix, GError **error)
{
    g_autofree char *from = directory_path(directory, STAGING, suffix);
    g_autofree char *to = directory_path(directory, "baseline", suffix);
    return g_rename(from, to) == 0 || fail(error, "replace", to);
}

bool directory_promote(const struct directory *directory, GError **error)
{
    /* Only the snapshot is ever read back, so its rename is the one step that counts. */
    static const char *const parts[] = {DIRECTORY_SNAPSHOT, "links", "comps"};
    bool is_done = make_folder(directory, "baseline", error);
    for (size_t i = 0; is_done && i < G_N_ELEMENTS(parts); i++)
        is_done = copy(directory, "latest", parts[i], STAGING, error);
    g_autofree char *old = directory_find_baseline(directory);
    if (is_done && old)
        is_done = clear(directory, PREVIOUS, "*", error) &&
                  copy(directory, "baseline", "*", PREVIOUS, error);
    for (size_t i = 0; is_done && i < G_N_ELEMENTS(parts); i++)
        is_done = move(directory, parts[i], error);

    g_autofree char *staging = g_build_filename(directory->path, STAGING, NULL);
    clear(directory, STAGING, "*", NULL);
    g_rmdir(staging);
    return is_done && clear(directory, "baseline", FOREIGN_SNAPSHOT, error);
}
