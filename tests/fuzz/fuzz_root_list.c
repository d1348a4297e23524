#include "formats/roots.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(GArray) roots = roots_load_list(fuzz_file(data, size), &error);
    fuzz_check_outcome(roots, error);
    return 0;
}
