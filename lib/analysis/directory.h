/*
 * One fabric's files in the analysis directory. Each is FOLDER/fabric.PORT.SUFFIX, where the folder
 * is latest, baseline, baseline.previous, marks, or a time for the history of failures.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DIRECTORY_SNAPSHOT "snapshot.json"

struct directory;

/* Creates it if need be, and waits until no other check of this fabric is using it. */
struct directory *directory_open(const char *path, const char *port, GError **error);
void directory_close(struct directory *directory);

typedef struct directory Directory;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Directory, directory_close)

/* The caller frees both. The second is our snapshot, else opafabricanalysis's, else NULL. */
char *directory_path(const struct directory *directory, const char *folder, const char *suffix);
char *directory_find_baseline(const struct directory *directory);

/* Removes the files in latest/ whose suffixes fit a glob. */
bool directory_clear_latest(const struct directory *directory, const char *glob, GError **error);

/* Writes a file in latest/. */
bool directory_write(const struct directory *directory, const char *suffix, const char *text,
                     GError **error);

/* Replaces a file in one step, which survives a crash. */
bool directory_replace(const struct directory *directory, const char *folder, const char *suffix,
                       const GString *text, GError **error);

/* Copies to another folder the files in latest/ that fit a glob. */
bool directory_save(const struct directory *directory, const char *glob, const char *folder,
                    GError **error);

/*
 * Makes the snapshot and listings in latest/ the baseline, and the baseline the previous one. After
 * a failure or a crash, the baseline is the old one or the new one, whole.
 */
bool directory_promote(const struct directory *directory, GError **error);
