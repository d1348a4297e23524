#include "model/pkeys.h"

static void clear_link(void *link)
{
    for (enum pkey_end end = 0; end < PKEY_END_COUNT; end++)
        g_array_unref(((struct link_pkeys *)link)->keys[end]);
}

GArray *link_pkeys_list_new(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct link_pkeys));
    g_array_set_clear_func(list, clear_link);
    return list;
}

void link_pkeys_list_add(GArray *list, struct port_key host)
{
    struct link_pkeys link = {host};
    for (enum pkey_end end = 0; end < PKEY_END_COUNT; end++)
        link.keys[end] = g_array_new(FALSE, FALSE, sizeof(uint16_t));
    g_array_append_val(list, link);
}
