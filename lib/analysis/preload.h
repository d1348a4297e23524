/* Reads a snapshot file on another thread, since parsing two files is most of an offline check. */
#pragma once

#include "model/snapshot.h"

struct preload;

struct preload *preload_start(const char *path);

/* Waits for the thread. Accepts NULL. */
void preload_free(struct preload *preload);

/* As load_snapshot(), but with what is already read if it is that file. `preload` may be NULL. */
struct snapshot *preload_snapshot(struct preload *preload, const char *path, GError **error);
