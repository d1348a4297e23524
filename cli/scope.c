#include "scope.h"

#include "model/hostlist.h"
#include "model/text.h"

enum { MAX_HOSTS_NAMED = 10 };

void scope_clear(struct scope *scope)
{
    g_free(scope->hosts);
    g_free(scope->switch_name);
    g_free(scope->cable);
}

bool scope_is_given(const struct scope *scope)
{
    return scope->hosts || scope->switch_name || scope->cable;
}

json_t *scope_body(const struct scope *scope)
{
    return json_pack("{s:s*, s:s*, s:s*}", "hosts", scope->hosts, "switch", scope->switch_name,
                     "cable", scope->cable);
}

const char *scope_owner(void)
{
    return g_getenv("SUDO_USER") ? g_getenv("SUDO_USER") : g_get_user_name();
}

void scope_warn_of_unknown_hosts(const json_t *answer)
{
    const json_t *unknown = json_object_get(answer, "unknown_hosts");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(unknown); i++)
        if (json_is_string(json_array_get(unknown, i)))
            g_ptr_array_add(names,
                            text_clean(json_string_value(json_array_get(unknown, i)), G_MAXSSIZE));
    g_autofree char *list = hostlist_abridge(names, MAX_HOSTS_NAMED);
    if (names->len)
        fprintf(stderr, "fabwatch: left out, since no adapter is named for them: %s\n", list);
}
