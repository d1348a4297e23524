/* The snapshot that a command works on: from the live fabric, a file or the simulator. */
#pragma once

#include "config/config.h"
#include "options.h"

enum source_depth { SOURCE_TOPOLOGY, SOURCE_WITH_COUNTERS };

/* Opens, reads once and closes. Shows progress if standard error is a terminal. */
struct snapshot *source_read(const struct options *options, enum source_depth depth,
                             GError **error);

/* For a command that has more to ask of the fabric than one sweep. */
struct source {
    struct config *config;
    struct snapshot *file;           /* NULL unless --from is given without --demo */
    struct mad_transport *transport; /* otherwise these two are set */
    struct sweeper *sweeper;
};

/* Reads the configuration and any file, but sends nothing. */
bool source_open(struct source *source, const struct options *options, GError **error);
void source_clear(struct source *source);

typedef struct source Source;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, source_clear)

/* `parts` is a mask of enum sweep_part. A file gives all that it has. */
struct snapshot *source_sweep(struct source *source, unsigned parts, GError **error);
