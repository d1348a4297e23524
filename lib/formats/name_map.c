#include "formats/name_map.h"

#include "formats/scan.h"
#include "formats/text_file.h"
#include "model/text.h"

#include <string.h>

/* The name that ends a line, quoted or not; NULL if there is none. The caller frees it. */
static char *parse_name(const char *at)
{
    bool is_quoted = scan_text(&at, "\"");
    size_t length = strcspn(at, is_quoted ? "\"" : "#\"");
    if (is_quoted ? !at[length] || !scan_is_done(at + length + 1)
                  : !g_ascii_isspace(*at) || at[length] == '"')
        return NULL;
    g_autofree char *name = g_strstrip(text_clean(at, length));
    return *name || is_quoted ? g_steal_pointer(&name) : NULL;
}

GHashTable *name_map_load(const char *path, GError **error)
{
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, TEXT_FILE_SMALL_MIB, error))
        return NULL;
    g_autoptr(GHashTable) names = guid_table_new(g_free);
    for (const char *at; (at = text_file_next_line(&file));) {
        if (scan_is_done(at))
            continue;
        uint64_t guid;
        g_autofree char *name = scan_guid(&at, &guid) ? parse_name(at) : NULL;
        if (!name) {
            text_file_fail(&file, error,
                           "expected a GUID and a name, as in 0x0002c90300a00000 \"leaf1\", or a "
                           "comment that starts with #");
            return NULL;
        }
        /* The first entry wins, as it does in the other tools that read this file. */
        if (*name && !g_hash_table_contains(names, GUID_KEY(guid)))
            g_hash_table_insert(names, GUID_KEY(guid), g_steal_pointer(&name));
    }
    return g_steal_pointer(&names);
}

void name_map_apply(GHashTable *names, struct snapshot *snapshot)
{
    for (uint32_t index = 0; index < snapshot->known_node_count; index++) {
        struct node *node = &snapshot->nodes[index];
        const char *name = names ? g_hash_table_lookup(names, GUID_KEY(node->guid)) : NULL;
        if (!name)
            name = node->description;
        if (strcmp(node->name, name) != 0)
            node_set_name(node, name);
    }
}
