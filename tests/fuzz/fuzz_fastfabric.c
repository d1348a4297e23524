#include "analysis/fastfabric.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(Fastfabric) settings = fastfabric_load(fuzz_file(data, size), &error);
    const char *value;
    bool is_known = settings && fastfabric_get(settings, "PORTS", NULL, &value, &error);
    fuzz_check_outcome(is_known ? settings : NULL, error);
    return 0;
}
