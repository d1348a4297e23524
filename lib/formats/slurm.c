/*
 * Slurm wants each host under one switch, and a switch over either hosts or switches. So a host
 * goes where its first adapter is, a spine's own hosts get a leaf that is made up, and switches
 * that span the same things are written once. A host's name is the first word of its adapters'
 * names.
 */
#include "formats/writers.h"

#include "model/error.h"
#include "model/host.h"
#include "model/text.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-"

static const char REMEDY[] = "name each adapter as \"HOST DEVICE\", on its host or with "
                             "--node-name-map";

struct adapter {
    const struct node *node;
    uint32_t leaf;
};

struct topology {
    const struct snapshot *snapshot;
    const int *ranks;
    GPtrArray **hosts;       /* by switch: the names of its hosts, or NULL */
    const char **written_as; /* by switch: the name of the line that stands for it, or NULL */
    GHashTable *lines;       /* from a line's list, as "Nodes=a,b", to its name */
    GHashTable *name_counts; /* how many switches would take each name */
    FILE *out;
};

static uint32_t ranked_peer(const struct topology *topology, uint32_t port)
{
    const struct snapshot *snapshot = topology->snapshot;
    uint32_t peer = snapshot->ports[port].peer;
    if (peer == NO_INDEX || snapshot_node_of(snapshot, peer)->type != NODE_SWITCH)
        return NO_INDEX;
    return topology->ranks[snapshot->ports[peer].node] < 0 ? NO_INDEX : snapshot->ports[peer].node;
}

static int compare_adapters(const void *left, const void *right)
{
    const struct adapter *a = left, *b = right;
    return strverscmp(a->node->name, b->node->name);
}

/* Those that are linked to the tree, in order of name. */
static GArray *list_adapters(const struct topology *topology)
{
    const struct snapshot *snapshot = topology->snapshot;
    GArray *adapters = g_array_new(FALSE, FALSE, sizeof(struct adapter));
    for (uint32_t index = 0; index < snapshot->node_count; index++) {
        struct adapter adapter = {&snapshot->nodes[index], NO_INDEX};
        if (adapter.node->type != NODE_ADAPTER)
            continue;
        for (uint32_t port = adapter.node->first_port;
             adapter.leaf == NO_INDEX && port < node_end_port(adapter.node); port++)
            adapter.leaf = ranked_peer(topology, port);
        if (adapter.leaf != NO_INDEX)
            g_array_append_val(adapters, adapter);
    }
    g_array_sort(adapters, compare_adapters);
    return adapters;
}

/* Adapters with one name are of one host only if they are one card. */
static bool check_distinct(const GArray *adapters, GError **error)
{
    const struct adapter *all = (const struct adapter *)adapters->data;
    for (unsigned first = 0, end; first < adapters->len; first = end) {
        const struct node *node = all[first].node;
        bool is_one_card = true;
        for (end = first + 1; end < adapters->len && !compare_adapters(all + first, all + end);
             end++)
            is_one_card &= node->system_guid && node->system_guid == all[end].node->system_guid;
        if (!is_one_card)
            return error_set(error,
                             "%u adapters, among them " GUID_FORMAT ", share the name \"%s\", so "
                             "their hosts cannot be told apart; %s",
                             end - first, node->guid, node->name, REMEDY);
    }
    return true;
}

static bool place_hosts(struct topology *topology, const GArray *adapters, GError **error)
{
    g_autoptr(GHashTable) placed = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < adapters->len; i++) {
        struct adapter adapter = g_array_index(adapters, struct adapter, i);
        const char *name = adapter.node->name;
        g_autofree char *host = host_name(adapter.node);
        if (!host)
            return error_set(error,
                             "adapter " GUID_FORMAT " is called \"%s\", which names no host; %s",
                             adapter.node->guid, name, REMEDY);
        if (g_hash_table_contains(placed, host))
            continue;
        g_hash_table_add(placed, host);
        if (!topology->hosts[adapter.leaf])
            topology->hosts[adapter.leaf] = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(topology->hosts[adapter.leaf], g_steal_pointer(&host));
    }
    return adapters->len || error_set(error, "no host is linked to a switch of the tree");
}

/* Its name in characters that Slurm takes; "leaf1" for "MF0;leaf1:MQM8700/U1". The caller frees. */
static char *plain_name(const struct node *node)
{
    bool is_managed = g_str_has_prefix(node->name, "MF0;");
    const char *name = node->name + (is_managed ? strlen("MF0;") : 0);
    return g_strcanon(g_strndup(name, strcspn(name, is_managed ? ":" : "")), NAME_CHARACTERS, '_');
}

static void count_switch_names(struct topology *topology)
{
    for (uint32_t node = 0; node < topology->snapshot->node_count; node++) {
        if (topology->snapshot->nodes[node].type != NODE_SWITCH)
            continue;
        char *name = plain_name(&topology->snapshot->nodes[node]);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(topology->name_counts, name));
        g_hash_table_insert(topology->name_counts, name, GUINT_TO_POINTER(count + 1));
    }
}

/* A name that is shared gives way to the GUID. The caller frees it. */
static char *line_name(const struct topology *topology, const struct node *node, const char *suffix)
{
    g_autofree char *name = plain_name(node);
    bool is_own = GPOINTER_TO_UINT(g_hash_table_lookup(topology->name_counts, name)) == 1;
    if (is_own && *name && !*suffix)
        return g_steal_pointer(&name);
    return g_strdup_printf("S-%016" PRIx64 "%s", node->guid, suffix);
}

/* Writes a line unless an earlier one has the same list, and returns the name of either. */
static const char *write_line(struct topology *topology, uint32_t node, const char *suffix,
                              const char *key, GPtrArray *names)
{
    g_ptr_array_sort(names, text_compare_names);
    g_autoptr(GString) list = g_string_new(key);
    for (unsigned i = 0; i < names->len; i++)
        if (!i || names->pdata[i] != names->pdata[i - 1])
            g_string_append_printf(list, "%c%s", i ? ',' : '=', (const char *)names->pdata[i]);
    char *name = g_hash_table_lookup(topology->lines, list->str);
    if (!name) {
        name = line_name(topology, &topology->snapshot->nodes[node], suffix);
        fprintf(topology->out, "SwitchName=%s %s\n", name, list->str);
        g_hash_table_insert(topology->lines, g_strdup(list->str), name);
    }
    return name;
}

static void write_switch(struct topology *topology, uint32_t index)
{
    const struct node *node = &topology->snapshot->nodes[index];
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint32_t peer = ranked_peer(topology, port);
        if (peer != NO_INDEX && topology->ranks[peer] > topology->ranks[index] &&
            topology->written_as[peer])
            g_ptr_array_add(children, (void *)topology->written_as[peer]);
    }
    const char *name = NULL;
    if (topology->hosts[index])
        name = write_line(topology, index, children->len ? "-hosts" : "", "Nodes",
                          topology->hosts[index]);
    if (children->len) {
        if (name)
            g_ptr_array_add(children, (void *)name);
        name = write_line(topology, index, "", "Switches", children);
    }
    topology->written_as[index] = name;
}

static int compare_depths(const void *a, const void *b, void *ranks)
{
    return ((const int *)ranks)[*(const uint32_t *)b] - ((const int *)ranks)[*(const uint32_t *)a];
}

static void note_switches_left_out(const struct topology *topology)
{
    for (uint32_t index = 0; index < topology->snapshot->node_count; index++) {
        const struct node *node = &topology->snapshot->nodes[index];
        if (node->type == NODE_SWITCH && topology->ranks[index] < 0)
            fprintf(topology->out,
                    "# Switch " GUID_FORMAT " is outside the tree: its hosts are left out\n",
                    node->guid);
    }
}

static void write_tree(struct topology *topology)
{
    const struct snapshot *snapshot = topology->snapshot;
    fputs("# topology.conf for Slurm's topology/tree, written by fabwatch\n", topology->out);
    if (snapshot->simulated)
        fputs(SIMULATED_COMMENT "\n", topology->out);
    note_switches_left_out(topology);
    count_switch_names(topology);
    g_autoptr(GArray) switches = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t node = 0; node < snapshot->node_count; node++)
        if (snapshot->nodes[node].type == NODE_SWITCH && topology->ranks[node] >= 0)
            g_array_append_val(switches, node);
    g_array_sort_with_data(switches, compare_depths, (void *)topology->ranks);
    for (unsigned i = 0; i < switches->len; i++)
        write_switch(topology, g_array_index(switches, uint32_t, i));
}

bool slurm_write(const struct snapshot *snapshot, const int *ranks, FILE *out, GError **error)
{
    g_autofree GPtrArray **hosts = g_new0(GPtrArray *, snapshot->node_count);
    g_autofree const char **written_as = g_new0(const char *, snapshot->node_count);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) name_counts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct topology topology = {snapshot, ranks, hosts, written_as, lines, name_counts, out};
    g_autoptr(GArray) adapters = list_adapters(&topology);
    bool is_clear = check_distinct(adapters, error) && place_hosts(&topology, adapters, error);
    if (is_clear)
        write_tree(&topology);
    for (uint32_t node = 0; node < snapshot->node_count; node++)
        g_clear_pointer(&hosts[node], g_ptr_array_unref);
    return is_clear;
}
