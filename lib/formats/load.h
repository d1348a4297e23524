/* Reads a snapshot from a file in any format that we know, which is recognised by its content. */
#pragma once

#include "formats/text_file.h"
#include "model/snapshot.h"

/* Returns a sealed snapshot, or NULL with an error that names the file, the line and the cause. */
struct snapshot *load_snapshot(const char *path, GError **error);

/* The same for a file that has been read already, and whether its format is one of ours. */
struct snapshot *load_text(struct text_file *file, GError **error);
bool load_recognises(const struct text_file *file);
