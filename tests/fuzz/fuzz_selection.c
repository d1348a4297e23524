#include "analysis/selection.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autofree char *options = g_strndup((const char *)data, size);
    struct report_selection selection;
    if (selection_parse(&selection, options ? options : "", &error))
        g_assert(selection.reports && selection.interval_us >= 0);
    g_clear_error(&error);
    return 0;
}
