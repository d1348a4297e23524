#include "analysis/marks.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(Marks) marks = marks_load(fuzz_file(data, size), &error);
    fuzz_check_outcome(marks, error);
    if (marks)
        g_string_free(marks_text(marks), TRUE);
    return 0;
}
