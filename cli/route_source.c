#include "route_source.h"

#include "formats/table_dump.h"
#include "model/error.h"
#include "progress.h"
#include "sweep/table_pass.h"

struct tables *route_source_read(struct source *source, const struct snapshot *fabric,
                                 const char *path, unsigned lid, GError **error)
{
    if (fabric->kind != FABRIC_INFINIBAND) {
        error_set(
            error,
            "routes can only be followed on InfiniBand; for Omni-Path, use opareport -o route");
        return NULL;
    }
    if (path)
        return table_dump_load(path, fabric, error);
    if (!source->sweeper) {
        error_set(error, "a topology file holds no routes: add --tables, with the output of "
                         "dump_fts or ibroute");
        return NULL;
    }
    struct progress progress;
    struct mad_watcher watcher = progress_start(&progress, source->sweeper);
    struct table_pass *pass = table_pass_new(fabric, lid, NULL);
    struct tables *tables = NULL;
    while (!tables)
        tables = table_pass_run(pass, sweeper_smp_engine(source->sweeper), fabric, watcher);
    table_pass_free(pass);
    progress_end(&progress);
    return tables;
}
