#include "model/host.h"

#include "model/text.h"

#include <string.h>

/* What an adapter is called before its host has named it; any GUID given for want of a name too. */
static const char UNNAMED_PATTERN[] = "^(localhost\\b|0x[0-9a-f]{16}$|MT\\d{4,5} |QLogic |Intel |"
                                      "Mellanox |NVIDIA |(mlx\\d|hfi1|mthca|qib)_?\\d+$|HCA-\\d+$)"
                                      "|Mellanox Technologies";

struct hosts {
    GHashTable *by_key;
    GArray **by_node;
};

char *host_name(const struct node *node)
{
    static GRegex *unnamed;
    if (g_once_init_enter(&unnamed))
        g_once_init_leave(&unnamed, g_regex_new(UNNAMED_PATTERN, G_REGEX_CASELESS, 0, NULL));
    size_t length = strspn(node->name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-");
    if (node->type != NODE_ADAPTER || length != strcspn(node->name, " ") ||
        g_regex_match(unnamed, node->name, 0, NULL))
        return NULL;
    return g_strndup(node->name, length);
}

GPtrArray *host_names_in(const struct snapshot *snapshot, const struct finding *finding)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < finding->subjects->len; i++) {
        uint64_t guid = g_array_index(finding->subjects, struct subject, i).guid;
        uint32_t node = snapshot_recall_node(snapshot, guid);
        if (node == NO_INDEX || snapshot->nodes[node].type != NODE_ADAPTER)
            continue;
        g_autofree char *name = host_name(&snapshot->nodes[node]);
        if (!name)
            name = g_strdup_printf(GUID_FORMAT, guid);
        if (!g_hash_table_contains(listed, name)) {
            g_hash_table_add(listed, name);
            g_ptr_array_add(names, g_steal_pointer(&name));
        }
    }
    g_ptr_array_sort(names, text_compare_names);
    return names;
}

static char *key_of_name(const char *name)
{
    return g_ascii_strdown(name,
                           g_hostname_is_ip_address(name) ? strlen(name) : strcspn(name, "."));
}

static char *key_of_adapter(const struct node *node)
{
    g_autofree char *name = host_name(node);
    return name ? key_of_name(name)
                : g_strdup_printf(GUID_FORMAT, node->system_guid ? node->system_guid : node->guid);
}

struct hosts *hosts_new(const struct snapshot *snapshot)
{
    struct hosts *hosts = g_new(struct hosts, 1);
    hosts->by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    hosts->by_node = g_new0(GArray *, snapshot->known_node_count + 1);
    for (uint32_t node = 0; node < snapshot->known_node_count; node++) {
        if (snapshot->nodes[node].type != NODE_ADAPTER)
            continue;
        g_autofree char *key = key_of_adapter(&snapshot->nodes[node]);
        GArray *adapters = g_hash_table_lookup(hosts->by_key, key);
        if (!adapters) {
            adapters = g_array_new(FALSE, FALSE, sizeof node);
            g_hash_table_insert(hosts->by_key, g_steal_pointer(&key), adapters);
        }
        hosts->by_node[node] = g_array_append_val(adapters, node);
    }
    return hosts;
}

void hosts_free(struct hosts *hosts)
{
    if (!hosts)
        return;
    g_hash_table_unref(hosts->by_key);
    g_free(hosts->by_node);
    g_free(hosts);
}

const GArray *hosts_find(const struct hosts *hosts, const char *name)
{
    g_autofree char *key = key_of_name(name);
    return g_hash_table_lookup(hosts->by_key, key);
}

const GArray *hosts_of_adapter(const struct hosts *hosts, uint32_t node)
{
    return hosts->by_node[node];
}
