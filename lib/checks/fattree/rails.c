#include "checks/fattree/rails.h"

#include "checks/fattree/wording.h"

struct adapter {
    uint32_t leaf, port; /* the leaf's end of its link */
    const char *rail;    /* interned, so that pointers compare */
    const char *host;    /* its name without the rail; likewise */
    bool reported;
};

struct rails {
    const struct layout *layout;
    const GRegex *pattern;
    GPtrArray *findings;
    GStringChunk *strings;
    const char **rail_of; /* by vertex: that of most of its adapters, or NULL */
    GArray *strays;       /* of struct adapter: those on a leaf of another rail */
    GHashTable *filed;    /* GQueues, of strays and of leaves, by the keys below */
    unsigned matched;
};

/* Of one host's adapters of a rail that are on a leaf of another. */
static char *host_key(const struct adapter *adapter, const char *rail, const char *leaf_rail)
{
    return g_strdup_printf("host %p %p %p", adapter->host, rail, leaf_rail);
}

/* The same for a leaf's neighborhood; or, with no `rail`, of its leaves of `leaf_rail`. */
static char *place_key(const struct rails *rails, uint32_t leaf, const char *rail,
                       const char *leaf_rail)
{
    return g_strdup_printf("place %d %p %p", layout_neighborhood(rails->layout, leaf), rail,
                           leaf_rail);
}

/* Takes over the key. */
static void file_under(struct rails *rails, char *key, void *item)
{
    GQueue *items = g_hash_table_lookup(rails->filed, key);
    if (items)
        g_free(key);
    else
        g_hash_table_insert(rails->filed, key, items = g_queue_new());
    g_queue_push_tail(items, item);
}

static bool read_adapter(struct rails *rails, struct adapter *adapter)
{
    const struct snapshot *snapshot = rails->layout->graph->snapshot;
    uint32_t peer = snapshot->ports[adapter->port].peer;
    if (peer == NO_INDEX || snapshot_node_of(snapshot, peer)->type != NODE_ADAPTER)
        return false;
    const char *name = snapshot_node_of(snapshot, peer)->name;
    g_autoptr(GMatchInfo) match = NULL;
    int start = -1, end = -1;
    if (!g_regex_match(rails->pattern, name, 0, &match) ||
        !g_match_info_fetch_pos(match, 1, &start, &end) || start == end)
        return false;
    g_autofree char *rail = g_strndup(name + start, end - start);
    g_autofree char *host = g_strdup_printf("%.*s%s", start, name, name + end);
    adapter->rail = g_string_chunk_insert_const(rails->strings, rail);
    adapter->host = g_string_chunk_insert_const(rails->strings, host);
    return true;
}

/* The rail of more than half of them, or NULL. */
static const char *majority_rail(const struct adapter *adapters, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        unsigned same = 0;
        for (unsigned j = i; j < count; j++)
            same += adapters[j].rail == adapters[i].rail;
        if (2 * same > count)
            return adapters[i].rail;
    }
    return NULL;
}

static void read_leaf(struct rails *rails, uint32_t leaf)
{
    const struct graph *graph = rails->layout->graph;
    struct adapter adapters[NODE_MAX_PORTS];
    unsigned count = 0;
    FOR_PORTS (port, graph, leaf) {
        adapters[count] = (struct adapter){leaf, port};
        count += read_adapter(rails, &adapters[count]);
    }
    rails->matched += count;
    const char *rail = rails->rail_of[leaf] = majority_rail(adapters, count);
    if (rail)
        file_under(rails, place_key(rails, leaf, NULL, rail), GUINT_TO_POINTER(leaf));
    if (count && !rail) {
        struct finding *finding =
            findings_add(rails->findings, FATTREE_RAIL, SEVERITY_WARNING,
                         "%s mixes rails: none has most of its %u compute adapters",
                         graph_name(graph, leaf), count);
        wording_add_switch(finding, graph, leaf);
    }
    for (unsigned i = 0; rail && i < count; i++)
        if (adapters[i].rail != rail)
            g_array_append_val(rails->strays, adapters[i]);
}

/* The first of those filed under the key that is not yet reported. Frees the key. */
static struct adapter *first_unreported(const struct rails *rails, char *key)
{
    GQueue *strays = g_hash_table_lookup(rails->filed, key);
    g_free(key);
    while (strays && strays->length && ((struct adapter *)strays->head->data)->reported)
        g_queue_pop_head(strays);
    return strays ? g_queue_peek_head(strays) : NULL;
}

/* Another stray that this one has changed places with, of the same host if there is one. */
static struct adapter *find_swapped(const struct rails *rails, const struct adapter *stray)
{
    const char *leaf_rail = rails->rail_of[stray->leaf];
    struct adapter *found = first_unreported(rails, host_key(stray, leaf_rail, stray->rail));
    return found ? found
                 : first_unreported(rails, place_key(rails, stray->leaf, leaf_rail, stray->rail));
}

static const char *adapter_name(const struct rails *rails, const struct adapter *adapter)
{
    const struct snapshot *snapshot = rails->layout->graph->snapshot;
    return snapshot_node_of(snapshot, snapshot->ports[adapter->port].peer)->name;
}

static char *describe_fix(const struct rails *rails, const struct adapter *stray,
                          const struct adapter *swapped)
{
    const struct graph *graph = rails->layout->graph;
    if (swapped) {
        g_autofree char *port = finding_port_text(graph->snapshot, swapped->port);
        return g_strdup_printf("swap its cable with that of %s, on %s",
                               adapter_name(rails, swapped), port);
    }
    g_autofree char *key = place_key(rails, stray->leaf, NULL, stray->rail);
    const GQueue *leaves = g_hash_table_lookup(rails->filed, key);
    if (leaves && leaves->length == 1)
        return g_strdup_printf("move it to %s",
                               graph_name(graph, GPOINTER_TO_UINT(leaves->head->data)));
    return g_strdup_printf("move it to a leaf of rail %s", stray->rail);
}

static void report_stray(struct rails *rails, struct adapter *stray)
{
    const struct snapshot *snapshot = rails->layout->graph->snapshot;
    stray->reported = true;
    struct adapter *swapped = find_swapped(rails, stray);
    g_autofree char *port = finding_port_text(snapshot, stray->port);
    g_autofree char *fix = describe_fix(rails, stray, swapped);
    struct finding *finding =
        findings_add(rails->findings, FATTREE_RAIL, SEVERITY_WARNING,
                     "%s, of rail %s, is on %s, a leaf of rail %s: %s", adapter_name(rails, stray),
                     stray->rail, port, rails->rail_of[stray->leaf], fix);
    finding_add_link(finding, snapshot, snapshot->ports[stray->port].peer);
    if (swapped) {
        swapped->reported = true;
        finding_add_link(finding, snapshot, snapshot->ports[swapped->port].peer);
    }
}

void rails_check(const struct layout *layout, const GRegex *pattern, GPtrArray *findings)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autofree const char **rail_of = g_new0(const char *, layout->graph->count);
    g_autoptr(GArray) strays = g_array_new(FALSE, FALSE, sizeof(struct adapter));
    g_autoptr(GHashTable) filed =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    struct rails rails = {layout, pattern, findings, strings, rail_of, strays, filed};
    for (uint32_t vertex = 0; vertex < layout->graph->count; vertex++)
        if (layout_is_leaf(layout, vertex))
            read_leaf(&rails, vertex);
    for (unsigned i = 0; i < strays->len; i++) {
        struct adapter *stray = &g_array_index(strays, struct adapter, i);
        const char *leaf_rail = rail_of[stray->leaf];
        file_under(&rails, host_key(stray, stray->rail, leaf_rail), stray);
        file_under(&rails, place_key(&rails, stray->leaf, stray->rail, leaf_rail), stray);
    }
    for (unsigned i = 0; i < strays->len; i++)
        if (!g_array_index(strays, struct adapter, i).reported)
            report_stray(&rails, &g_array_index(strays, struct adapter, i));
    if (!rails.matched)
        findings_add(findings, FATTREE_RAIL, SEVERITY_WARNING,
                     "rails were not checked: the pattern '%s' matches no adapter on a leaf",
                     g_regex_get_pattern(pattern));
}
