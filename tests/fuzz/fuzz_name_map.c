#include "formats/name_map.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(GHashTable) names = name_map_load(fuzz_file(data, size), &error);
    fuzz_check_outcome(names, error);
    return 0;
}
