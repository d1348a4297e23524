#include "fuzz.h"
#include "model/hostlist.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *list = g_strndup((const char *)data, size);
    GError *error = NULL;
    g_autoptr(GPtrArray) names = hostlist_expand(list, &error);
    fuzz_check_outcome(names, error);
    for (unsigned i = 0; names && i < names->len; i++) {
        g_assert_cmpuint(i, <, HOSTLIST_MAX_HOSTS);
        g_assert_cmpuint(strlen(names->pdata[i]), <=, HOSTLIST_MAX_NAME_BYTES);
        g_assert_null(strpbrk(names->pdata[i], "[],"));
    }
    return 0;
}
