/* Reads a snapshot from a file in any format that we know, which is recognised by its content. */
#pragma once

#include "model/snapshot.h"

/* Returns a sealed snapshot, or NULL with an error that names the file, the line and the cause. */
struct snapshot *load_snapshot(const char *path, GError **error);
