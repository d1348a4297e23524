/*
 * One fabric's files in the analysis directory. Each is FOLDER/fabric.PORT.SUFFIX, where the folder
 * is latest, baseline, baseline.previous, marks, or a time for the history of failures.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DOSSIER_SNAPSHOT "snapshot.json"

struct dossier;

struct dossier *dossier_new(const char *path, const char *port);
void dossier_free(struct dossier *dossier);

typedef struct dossier Dossier;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dossier, dossier_free)

/* Before any write: creates it if need be, and waits until no other check of this fabric has it. */
bool dossier_claim(struct dossier *dossier, GError **error);

/* The caller frees both. The second is our snapshot, else opafabricanalysis's, else NULL. */
char *dossier_path(const struct dossier *dossier, const char *folder, const char *suffix);
char *dossier_find_baseline(const struct dossier *dossier);

/* Removes the files in latest/ whose suffixes fit a glob. */
bool dossier_clear_latest(const struct dossier *dossier, const char *glob, GError **error);

/* Writes a file in latest/. */
bool dossier_write(const struct dossier *dossier, const char *suffix, const char *text,
                   GError **error);

/* Replaces a file in one step, which survives a crash. */
bool dossier_replace(const struct dossier *dossier, const char *folder, const char *suffix,
                     const GString *text, GError **error);

/* Copies to another folder the files in latest/ that fit a glob. */
bool dossier_save(const struct dossier *dossier, const char *glob, const char *folder,
                  GError **error);

/*
 * Makes the snapshot and listings in latest/ the baseline, and the baseline the previous one. After
 * a failure or a crash, the baseline is the old one or the new one, whole.
 */
bool dossier_promote(const struct dossier *dossier, GError **error);
