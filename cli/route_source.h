/* The forwarding tables that a command works on: from the fabric, or from --tables. */
#pragma once

#include "model/tables.h"
#include "source.h"

#define TABLES_OPTION(path)                                                                        \
    {                                                                                              \
        "tables", 0, 0, G_OPTION_ARG_FILENAME, path,                                               \
            "Read the output of ibroute or dump_fts: a file, or a directory of them", "PATH"       \
    }

/* `path` may be NULL. `lid` is as for table_pass_new(); a file gives all that it has. */
struct tables *route_source_read(struct source *source, const struct snapshot *fabric,
                                 const char *path, unsigned lid, GError **error);
