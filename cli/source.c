#include "source.h"

#include "formats/load.h"
#include "model/error.h"

struct snapshot *source_read(const struct options *options, enum source_depth depth, GError **error)
{
    if (!options->from) {
        error_set(error, "name a file with --from");
        return NULL;
    }
    return load_snapshot(options->from, error);
}
