#include "model/hostlist.h"

#include "model/error.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_DIGITS = 9 };

static bool expand(GPtrArray *names, const char *prefix, const char *rest, GError **error);

static bool expand_range(GPtrArray *names, const char *prefix, const char *range, const char *rest,
                         GError **error)
{
    g_auto(GStrv) ends = g_strsplit(range, "-", 2);
    uint64_t first, last;
    if (!ends[0] || strlen(ends[0]) > MAX_DIGITS ||
        !g_ascii_string_to_unsigned(ends[0], 10, 0, UINT32_MAX, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, first, UINT32_MAX, &last,
                                    NULL))
        return error_set(error, "'%s' in the host list is not a number or a rising range", range);
    for (uint64_t number = first; number <= last; number++) {
        g_autofree char *longer =
            g_strdup_printf("%s%0*" PRIu64, prefix, (int)strlen(ends[0]), number);
        if (!expand(names, longer, rest, error))
            return false;
    }
    return true;
}

static bool expand(GPtrArray *names, const char *prefix, const char *rest, GError **error)
{
    const char *open = rest + strcspn(rest, "[]");
    g_autofree char *head = g_strdup_printf("%s%.*s", prefix, (int)(open - rest), rest);
    if (strlen(head) > HOSTLIST_MAX_NAME_BYTES || names->len == HOSTLIST_MAX_HOSTS)
        return error_set(error, "a host list may have at most %d names, of at most %d bytes",
                         HOSTLIST_MAX_HOSTS, HOSTLIST_MAX_NAME_BYTES);
    if (!*open) {
        g_ptr_array_add(names, g_steal_pointer(&head));
        return true;
    }
    const char *close = open + 1 + strcspn(open + 1, "[]");
    if (*open != '[' || *close != ']' || close == open + 1)
        return error_set(error, "the host list has a bracket that is unmatched or empty");
    g_autofree char *inside = g_strndup(open + 1, close - open - 1);
    g_auto(GStrv) ranges = g_strsplit(inside, ",", 0);
    for (char **range = ranges; *range; range++)
        if (!expand_range(names, head, g_strstrip(*range), close + 1, error))
            return false;
    return true;
}

GPtrArray *hostlist_expand(const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    bool in_brackets = false;
    for (const char *start = list, *at = list; at == list || at[-1]; at++) {
        in_brackets = *at == '[' || (in_brackets && *at != ']');
        if (*at && (in_brackets || (*at != ',' && !g_ascii_isspace(*at))))
            continue;
        g_autofree char *term = g_strndup(start, at - start);
        if (*term && !expand(names, "", term, error))
            return NULL;
        start = at + 1;
    }
    if (names->len)
        return g_steal_pointer(&names);
    error_set(error, "the host list is empty");
    return NULL;
}

char *hostlist_abridge(const GPtrArray *names, unsigned most)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(names->len, most); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > most)
        g_string_append_printf(text, " and %u more", names->len - most);
    return g_string_free(text, FALSE);
}
