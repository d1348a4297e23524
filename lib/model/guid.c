#include "model/guid.h"

bool guid_parse(const char *text, uint64_t *guid)
{
    if (g_ascii_strncasecmp(text, "0x", 2) == 0)
        text += 2;
    return g_ascii_string_to_unsigned(text, 16, 0, UINT64_MAX, guid, NULL);
}

/* GLib's own 64-bit hash drops the upper half, where GUIDs of different vendors differ. */
static guint hash_guid(const void *key)
{
    return (uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

GHashTable *guid_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_guid, NULL, NULL, free_value);
}

static guint hash_port_key(const void *pointer)
{
    const struct port_key *key = pointer;
    return hash_guid(GUID_KEY(key->guid)) + key->number;
}

static gboolean port_keys_equal(const void *a, const void *b)
{
    return port_key_compare(*(const struct port_key *)a, *(const struct port_key *)b) == 0;
}

GHashTable *port_key_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_port_key, port_keys_equal, NULL, free_value);
}

int port_key_compare(struct port_key a, struct port_key b)
{
    if (a.guid != b.guid)
        return a.guid < b.guid ? -1 : 1;
    return a.number - b.number;
}
