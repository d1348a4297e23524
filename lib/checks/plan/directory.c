#include "checks/plan/directory.h"

#include "model/chassis.h"
#include "model/host.h"

#include <stdlib.h>
#include <string.h>

static const char SWITCH_PREFIX[] = "MF0;";

struct directory {
    const struct snapshot *fabric;
    struct hosts *hosts;
    GHashTable *by_name;       /* folded name or description: array of nodes */
    GHashTable *by_short_name; /* the same for NAME in "MF0;NAME:MODEL/U1", and for directors */
    GHashTable *by_port_guid;  /* port index plus one */
    GHashTable *planned_guids; /* a set */
    GHashTable *guid_by_name;  /* as the plan pairs them; 0 for a name that it gives to several */
    GHashTable *candidates;    /* by directory_node_text(), as they are asked for */
};

char *directory_fold(const char *name)
{
    char *folded = g_strstrip(g_utf8_casefold(name, -1)), *out = folded;
    for (const char *in = folded; *in; in++)
        if (*in != ' ' || in[1] != ' ')
            *out++ = *in;
    *out = '\0';
    return folded;
}

static uint64_t guid_of(const struct plan_end *end)
{
    return end->node_guid ? end->node_guid : end->port_guid;
}

char *directory_node_text(const struct plan_end *end)
{
    if (!*end->name)
        return g_strdup_printf(GUID_FORMAT, guid_of(end));
    if (end->chip)
        return g_strdup_printf("%s blade %u chip %u", end->name, end->blade, end->chip);
    return g_strconcat(end->name, *end->device ? " " : "", end->device, NULL);
}

static GHashTable *node_lists_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

static void index_name(GHashTable *index, const char *name, uint32_t node)
{
    g_autofree char *key = directory_fold(name);
    GArray *nodes = g_hash_table_lookup(index, key);
    if (!nodes) {
        nodes = g_array_new(FALSE, FALSE, sizeof node);
        g_hash_table_insert(index, g_steal_pointer(&key), nodes);
    }
    if (!nodes->len || g_array_index(nodes, uint32_t, nodes->len - 1) != node)
        g_array_append_val(nodes, node);
}

static void index_node(struct directory *directory, uint32_t index)
{
    const struct node *node = &directory->fabric->nodes[index];
    index_name(directory->by_name, node->name, index);
    index_name(directory->by_name, node->description, index);
    const char *colon = strrchr(node->description, ':');
    if (colon && strncmp(node->description, SWITCH_PREFIX, strlen(SWITCH_PREFIX)) == 0) {
        const char *start = node->description + strlen(SWITCH_PREFIX);
        g_autofree char *name = g_strndup(start, colon - start);
        index_name(directory->by_short_name, name, index);
    }
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (index < directory->fabric->node_count &&
            snapshot_addressed_port(directory->fabric, port) == port)
            g_hash_table_insert(directory->by_port_guid,
                                GUID_KEY(directory->fabric->ports[port].guid),
                                GUINT_TO_POINTER(port + 1));
}

static void note_planned_guid(struct directory *directory, const struct plan_end *end)
{
    void *earlier;
    if (!end->node_guid)
        return;
    g_hash_table_add(directory->planned_guids, GUID_KEY(end->node_guid));
    bool is_shared =
        g_hash_table_lookup_extended(directory->guid_by_name, end->name, NULL, &earlier) &&
        earlier != GUID_KEY(end->node_guid);
    g_hash_table_insert(directory->guid_by_name, (char *)end->name,
                        GUID_KEY(is_shared ? 0 : end->node_guid));
}

struct directory *directory_new(const struct snapshot *fabric, const struct plan *plan)
{
    struct directory *directory = g_new(struct directory, 1);
    *directory = (struct directory){
        .fabric = fabric,
        .hosts = hosts_new(fabric),
        .by_name = node_lists_new(),
        .by_short_name = node_lists_new(),
        .by_port_guid = guid_table_new(NULL),
        .planned_guids = guid_table_new(NULL),
        .guid_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .candidates = node_lists_new(),
    };
    for (uint32_t node = 0; node < fabric->known_node_count; node++)
        index_node(directory, node);
    for (unsigned i = 0; i < plan->entries->len; i++)
        for (unsigned end = 0; end < 2; end++)
            note_planned_guid(directory,
                              &g_array_index(plan->entries, struct plan_entry, i).ends[end]);
    return directory;
}

void directory_free(struct directory *directory)
{
    hosts_free(directory->hosts);
    g_hash_table_unref(directory->by_name);
    g_hash_table_unref(directory->by_short_name);
    g_hash_table_unref(directory->by_port_guid);
    g_hash_table_unref(directory->planned_guids);
    g_hash_table_unref(directory->guid_by_name);
    g_hash_table_unref(directory->candidates);
    g_free(directory);
}

static bool is_in_slot(const struct node *node, const struct plan_end *end)
{
    g_autoptr(ChassisSlot) slot = chassis_slot_of(node);
    return slot && !slot->is_spine && slot->blade == end->blade && slot->chip == end->chip;
}

/* A name that ends with no device may be any of them. */
static bool is_device(const struct node *node, const char *device)
{
    const char *space = strchr(node->name, ' ');
    if (!*device || !space || node->type == NODE_SWITCH)
        return true;
    g_autofree char *own = directory_fold(space), *wanted = directory_fold(device);
    return strcmp(own, wanted) == 0;
}

/* The nodes of the closest kind of match, before blade and device narrow them. */
static const GArray *nodes_named(const struct directory *directory, const struct plan_end *end,
                                 bool *is_whole_name)
{
    g_autofree char *text = directory_node_text(end), *whole = directory_fold(text);
    g_autofree char *name = directory_fold(end->name);
    const GArray *nodes = g_hash_table_lookup(directory->by_name, whole);
    if ((*is_whole_name = nodes) || (nodes = g_hash_table_lookup(directory->by_name, name)) ||
        (nodes = g_hash_table_lookup(directory->by_short_name, name)))
        return nodes;
    return strchr(end->name, ' ') ? NULL : hosts_find(directory->hosts, end->name);
}

const GArray *directory_candidates(struct directory *directory, const struct plan_end *end)
{
    g_autofree char *key = directory_node_text(end);
    GArray *fitting = g_hash_table_lookup(directory->candidates, key);
    if (fitting)
        return fitting;
    fitting = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_hash_table_insert(directory->candidates, g_steal_pointer(&key), fitting);

    const struct snapshot *fabric = directory->fabric;
    bool is_whole_name = false;
    const GArray *named = *end->name ? nodes_named(directory, end, &is_whole_name) : NULL;
    for (unsigned i = 0; named && i < named->len; i++) {
        uint32_t node = g_array_index(named, uint32_t, i);
        /* Absent nodes come last, and count only where no present one fits. */
        if (node >= fabric->node_count && fitting->len)
            break;
        if (is_whole_name || (end->chip ? is_in_slot(&fabric->nodes[node], end)
                                        : is_device(&fabric->nodes[node], end->device)))
            g_array_append_val(fitting, node);
    }
    return fitting;
}

/* "1/5" is port 5. On a switch with two ports in each cage, "6/1" and "1/6/1" are port 11. */
static int number_of_label(const char *label, bool has_twin_cages)
{
    g_auto(GStrv) parts = g_strsplit(label, "/", 0);
    unsigned count = g_strv_length(parts);
    long outer = strtol(parts[count - 2], NULL, 10), inner = strtol(parts[count - 1], NULL, 10);
    long number = 0;
    if (has_twin_cages && inner >= 1 && inner <= 2 &&
        (count == 2 || (count == 3 && strcmp(parts[0], "1") == 0)))
        number = 2 * (outer - 1) + inner;
    else if (count == 2 && outer == 1)
        number = inner;
    return number >= 1 && number <= NODE_MAX_PORTS ? (int)number : PLAN_ANY_PORT;
}

static int find_label(const struct snapshot *fabric, const struct node *node, const char *label)
{
    g_autofree char *with_chip = g_strconcat("1/", label, NULL);
    bool has_labels = false;
    for (const struct port *port = &fabric->ports[node->first_port];
         port < &fabric->ports[node_end_port(node)]; port++) {
        if (strcmp(port->label, label) == 0 || strcmp(port->label, with_chip) == 0)
            return port->number;
        has_labels |= strchr(port->label, '/') != NULL;
    }
    return has_labels ? PLAN_ANY_PORT : number_of_label(label, chassis_has_twin_cages(node));
}

static void locate_port(const struct snapshot *fabric, const struct plan_end *end,
                        struct location *location)
{
    const struct node *node = &fabric->nodes[location->node];
    if (*end->label)
        location->number = find_label(fabric, node, end->label);
    bool is_unreadable = location->number == PLAN_ANY_PORT &&
                         (*end->label || (*end->device && node->type == NODE_SWITCH));
    if (is_unreadable ||
        (location->number != PLAN_ANY_PORT && node_port(node, location->number) == NO_INDEX))
        location->outcome = LOCATION_NO_PORT;
    else if (location->number == PLAN_ANY_PORT && node->port_count == 1)
        location->number = 1;
}

static uint32_t port_with_guid(const struct directory *directory, uint64_t guid)
{
    return guid ? GPOINTER_TO_UINT(g_hash_table_lookup(directory->by_port_guid, GUID_KEY(guid))) - 1
                : NO_INDEX;
}

static int compare_indexes(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool locate_by_guid(struct directory *directory, const struct plan_end *end,
                           struct location *location)
{
    const struct snapshot *fabric = directory->fabric;
    /* People, and `ibnetdiscover -p`, give a port's GUID for its node's. */
    uint32_t port = port_with_guid(directory, end->port_guid ? end->port_guid : end->node_guid);
    location->node = end->node_guid ? snapshot_find_node(fabric, end->node_guid) : NO_INDEX;
    bool is_by_port = location->node == NO_INDEX && port != NO_INDEX;
    if (is_by_port)
        location->node = fabric->ports[port].node;
    if (location->node == NO_INDEX)
        return false;
    if (location->number == PLAN_ANY_PORT && (is_by_port || end->port_guid) && port != NO_INDEX &&
        fabric->ports[port].node == location->node && fabric->ports[port].number)
        location->number = fabric->ports[port].number;
    const GArray *named = directory_candidates(directory, end);
    location->name_differs =
        *end->name && !(named->len && bsearch(&location->node, named->data, named->len,
                                              sizeof(uint32_t), compare_indexes));
    return true;
}

static void locate_by_name(struct directory *directory, const struct plan_end *end,
                           struct location *location)
{
    const GArray *named = directory_candidates(directory, end);
    uint32_t only = named->len == 1 ? g_array_index(named, uint32_t, 0) : NO_INDEX;
    if (!guid_of(end)) {
        location->node = only;
        location->outcome = named->len > 1 ? LOCATION_AMBIGUOUS : LOCATION_FOUND;
        return;
    }
    /* Its GUID has gone. The name leads to its successor only if nothing else could be meant. */
    bool is_successor =
        only < directory->fabric->node_count &&
        (!end->node_guid || g_hash_table_lookup(directory->guid_by_name, end->name)) &&
        !g_hash_table_contains(directory->planned_guids,
                               GUID_KEY(directory->fabric->nodes[only].guid));
    location->node = is_successor ? only : snapshot_recall_node(directory->fabric, guid_of(end));
    location->guid_differs = is_successor;
}

struct location directory_locate(struct directory *directory, const struct plan_end *end)
{
    struct location location = {LOCATION_FOUND, NO_INDEX, end->number};
    if (!locate_by_guid(directory, end, &location))
        locate_by_name(directory, end, &location);
    if (location.node != NO_INDEX) {
        locate_port(directory->fabric, end, &location);
    } else if (location.outcome != LOCATION_AMBIGUOUS) {
        location.outcome = LOCATION_NO_NODE;
        if (*end->label)
            location.number = number_of_label(end->label, true);
    }
    return location;
}
