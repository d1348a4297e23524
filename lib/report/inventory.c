#include "report/inventory.h"

#include "checks/drift/attributes.h"

static void append_port(GString *text, const struct snapshot *fabric, uint32_t port)
{
    const struct node *node = snapshot_node_of(fabric, port);
    g_string_append_printf(text, GUID_FORMAT " \"%s\" port %u", node->guid, node->description,
                           fabric->ports[port].number);
}

char *inventory_links(const struct snapshot *fabric)
{
    GString *text = g_string_new(NULL);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (!snapshot_starts_link(fabric, port))
            continue;
        g_autofree char *rate = rate_describe(snapshot_link_rate(fabric, port));
        append_port(text, fabric, port);
        g_string_append(text, " <-> ");
        append_port(text, fabric, fabric->ports[port].peer);
        g_string_append_printf(text, ", %s\n", rate);
    }
    return g_string_free(text, FALSE);
}

static void append_node(GString *text, const struct snapshot *fabric, const struct node *node)
{
    g_string_append_printf(text, GUID_FORMAT " \"%s\" %s", node->guid, node->description,
                           node_type_names[node->type]);
    attributes_list_node(text, node);
    g_string_append_c(text, '\n');
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        if (fabric->ports[port].number && fabric->ports[port].peer == NO_INDEX)
            continue;
        g_string_append_printf(text, GUID_FORMAT " port %u", node->guid,
                               fabric->ports[port].number);
        attributes_list_port(text, fabric, port);
        g_string_append_c(text, '\n');
    }
}

char *inventory_components(const struct snapshot *fabric)
{
    GString *text = g_string_new(NULL);
    for (uint32_t node = 0; node < fabric->node_count; node++)
        append_node(text, fabric, &fabric->nodes[node]);
    for (uint32_t i = 0; i < fabric->manager_count; i++) {
        const struct manager *manager = &fabric->managers[i];
        g_string_append_printf(text, GUID_FORMAT " port %u subnet manager, %s, priority %u\n",
                               manager->port.guid, manager->port.number,
                               manager_state_names[manager->state], manager->priority);
    }
    return g_string_free(text, FALSE);
}

static GHashTable *set_of(char **lines)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *lines; lines++)
        g_hash_table_add(set, *lines);
    return set;
}

/* Appends the lines up to the next one that the other text has too, and moves past that one. */
static char **append_unshared(GString *diff, char sign, char **lines, GHashTable *other)
{
    for (; *lines && !g_hash_table_contains(other, *lines); lines++)
        g_string_append_printf(diff, "%c%s\n", sign, *lines);
    return *lines ? lines + 1 : lines;
}

char *inventory_diff(const char *before, const char *now)
{
    g_auto(GStrv) old_lines = g_strsplit_set(before, "\n", 0), lines = g_strsplit_set(now, "\n", 0);
    g_autoptr(GHashTable) old_set = set_of(old_lines), set = set_of(lines);
    GString *diff = g_string_new(NULL);
    for (char **old = old_lines, **line = lines; *old || *line;) {
        old = append_unshared(diff, '-', old, set);
        line = append_unshared(diff, '+', line, old_set);
    }
    return g_string_free(diff, FALSE);
}
