#include "report/findings_text.h"

char *findings_text(const GPtrArray *findings)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        g_string_append_printf(text, "%s %s: %s\n", severity_names[finding->severity],
                               finding->rule, finding->message);
    }
    return g_string_free(text, FALSE);
}
