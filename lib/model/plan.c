#include "model/plan.h"

#include "model/text.h"

enum { TEXT_BLOCK_BYTES = 1 << 14 };

struct plan *plan_new(void)
{
    struct plan *plan = g_new(struct plan, 1);
    *plan = (struct plan){g_array_new(FALSE, FALSE, sizeof(struct plan_entry)),
                          g_string_chunk_new(TEXT_BLOCK_BYTES)};
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    g_array_unref(plan->entries);
    g_string_chunk_free(plan->texts);
    g_free(plan);
}

const char *plan_keep_text(struct plan *plan, const char *bytes)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(bytes ? bytes : ""));
    g_autofree char *clean = text_clean(trimmed, G_MAXSSIZE);
    /* A spreadsheet's no-break spaces become plain ones. */
    g_autofree char *plain = g_utf8_normalize(clean, -1, G_NORMALIZE_NFKC);
    return g_string_chunk_insert_const(plan->texts, g_strstrip(plain));
}
