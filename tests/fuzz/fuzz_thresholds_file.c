#include "config/thresholds_file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    struct thresholds thresholds = thresholds_default();
    bool is_read = thresholds_file_read(&thresholds, fuzz_file(data, size), &error);
    fuzz_check_outcome(is_read ? &thresholds : NULL, error);
    return 0;
}
