#include "analysis/port_spec.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(GArray) specs = g_array_new(FALSE, FALSE, sizeof(struct port_spec));
    bool is_read = port_specs_load(specs, fuzz_file(data, size), &error);
    fuzz_check_outcome(is_read ? specs : NULL, error);
    return 0;
}
