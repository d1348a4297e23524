#include "scope.h"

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
    g_autofree char *list = client_unknown_hosts(answer);
    if (list)
        fprintf(stderr, "fabwatch: left out, since no adapter is named for them: %s\n", list);
}
