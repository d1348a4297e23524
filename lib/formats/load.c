#include "formats/load.h"

#include "model/error.h"

struct snapshot *load_snapshot(const char *path, GError **error)
{
    error_set(error, "%s: not a format that fabwatch reads", path);
    return NULL;
}
