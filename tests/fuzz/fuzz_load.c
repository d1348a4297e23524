#include "formats/load.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(Snapshot) snapshot = load_snapshot(fuzz_file(data, size), &error);
    fuzz_check_outcome(snapshot, error);
    return 0;
}
