#include "analysis/preload.h"

#include "formats/load.h"

#include <string.h>

struct preload {
    char *path;
    GThread *thread; /* NULL once its snapshot is taken */
};

static void *load(void *path)
{
    return load_snapshot(path, NULL);
}

struct preload *preload_start(const char *path)
{
    struct preload *preload = g_new(struct preload, 1);
    preload->path = g_strdup(path);
    preload->thread = g_thread_try_new("preload", load, preload->path, NULL);
    return preload;
}

static struct snapshot *take(struct preload *preload)
{
    return preload->thread ? g_thread_join(g_steal_pointer(&preload->thread)) : NULL;
}

void preload_free(struct preload *preload)
{
    if (!preload)
        return;
    snapshot_unref(take(preload));
    g_free(preload->path);
    g_free(preload);
}

struct snapshot *preload_snapshot(struct preload *preload, const char *path, GError **error)
{
    struct snapshot *snapshot = preload && strcmp(preload->path, path) == 0 ? take(preload) : NULL;
    return snapshot ? snapshot : load_snapshot(path, error);
}
