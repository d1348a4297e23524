#include "config/fabrics.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) configs = fabrics_load(fuzz_file(data, size), NULL, &error);
    fuzz_check_outcome(configs, error);
    return 0;
}
