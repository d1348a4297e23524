#include "checks/plan/claims.h"

#include "checks/drift/side.h"
#include "checks/plan/audit.h"

#include <string.h>

/* An adapter with more would be taken for a switch. */
enum { MOST_ADAPTER_PORTS = 2 };

/* A node that only the plan has. */
struct stand_in {
    const struct plan_end *end; /* its first mention */
    unsigned port_count;
    bool leads_to_host;
    uint32_t node;
};

struct maker {
    const struct snapshot *fabric;
    struct snapshot *draft;
    struct directory *directory;
    GHashTable *stand_ins; /* by GUID or folded name */
    GHashTable *seen;      /* the texts of cables, and of what has been reported */
    bool *is_doubtful;
    GPtrArray *findings;
};

static char *key_of(const struct plan_end *end)
{
    uint64_t guid = end->node_guid ? end->node_guid : *end->name ? 0 : end->port_guid;
    g_autofree char *text = guid ? g_strdup_printf(GUID_FORMAT, guid) : directory_node_text(end);
    return directory_fold(text);
}

/* An NDT lists each cable between switches from both ends. */
static bool is_repeated(struct maker *maker, const struct plan_entry *entry)
{
    const struct plan_end *a = &entry->ends[0], *b = &entry->ends[1];
    if (entry->subject != PLAN_CABLE || !*a->port || !*b->port || *entry->label || entry->gbps ||
        entry->mtu_bytes)
        return false;
    g_autofree char *a_node = key_of(a), *b_node = key_of(b);
    g_autofree char *x = g_strconcat(a_node, "\n", a->port, NULL);
    g_autofree char *y = g_strconcat(b_node, "\n", b->port, NULL);
    bool in_order = strcmp(x, y) < 0;
    return !g_hash_table_add(maker->seen,
                             g_strjoin("\n", in_order ? x : y, in_order ? y : x, NULL));
}

static void report_ambiguous(struct maker *maker, const struct plan_entry *entry,
                             const struct plan_end *end)
{
    if (!g_hash_table_add(maker->seen, key_of(end)))
        return;
    const GArray *nodes = directory_candidates(maker->directory, end);
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(nodes->len, DRIFT_MAX_NAMED + 1); i++) {
        const struct node *node = &maker->fabric->nodes[g_array_index(nodes, uint32_t, i)];
        g_autofree char *text = g_strdup_printf("%s (" GUID_FORMAT ")", node->name, node->guid);
        side_list_name(list, text, i, nodes->len);
    }
    g_autofree char *name = directory_node_text(end);
    struct finding *finding =
        findings_add(maker->findings, RULE_PLAN_AMBIGUOUS, SEVERITY_WARNING,
                     "%s: '%s' fits %u nodes, so it is not checked: %s. Give the whole name or the "
                     "GUID, or tell them apart in a node name map",
                     entry->source, name, nodes->len, list->str);
    for (unsigned i = 0; i < nodes->len; i++) {
        maker->is_doubtful[g_array_index(nodes, uint32_t, i)] = true;
        finding_add_node(finding, maker->fabric, g_array_index(nodes, uint32_t, i));
    }
}

static void report_no_port(struct maker *maker, const struct plan_entry *entry,
                           const struct plan_end *end, uint32_t node)
{
    g_autofree char *name = directory_node_text(end);
    struct finding *finding = findings_add(
        maker->findings, RULE_PLAN_INVALID, SEVERITY_WARNING, "%s: %s has no port '%s' for a cable",
        entry->source, node == NO_INDEX ? name : maker->fabric->nodes[node].name, end->port);
    if (node != NO_INDEX)
        finding_add_node(finding, maker->fabric, node);
    finding_add_subject(finding, 0, SUBJECT_WHOLE_NODE, entry->source);
}

static struct stand_in *stand_in_for(struct maker *maker, const struct plan_end *end)
{
    g_autofree char *key = key_of(end);
    struct stand_in *stand_in = g_hash_table_lookup(maker->stand_ins, key);
    if (!stand_in) {
        stand_in = g_new(struct stand_in, 1);
        *stand_in = (struct stand_in){end, .node = NO_INDEX};
        g_hash_table_insert(maker->stand_ins, g_steal_pointer(&key), stand_in);
    }
    return stand_in;
}

static void note_stand_in(struct maker *maker, const struct claim *claim, unsigned side)
{
    struct stand_in *stand_in = stand_in_for(maker, &claim->entry->ends[side]);
    uint32_t far = claim->ends[!side].node;
    int number = claim->ends[side].number;
    if (number != PLAN_ANY_PORT)
        stand_in->port_count = MAX(stand_in->port_count, (unsigned)number);
    else if (claim->entry->subject == PLAN_CABLE)
        stand_in->port_count = MIN(stand_in->port_count + 1, NODE_MAX_PORTS);
    stand_in->leads_to_host |= far != NO_INDEX && maker->fabric->nodes[far].type != NODE_SWITCH;
}

static struct claim locate(struct maker *maker, const struct plan_entry *entry)
{
    struct claim claim = {entry};
    for (unsigned side = 0; side < 2; side++) {
        const struct plan_end *end = &entry->ends[side];
        struct location *location = &claim.ends[side];
        *location = plan_end_is_blank(end)
                        ? (struct location){LOCATION_FOUND, NO_INDEX, PLAN_ANY_PORT}
                        : directory_locate(maker->directory, end);
        if (entry->subject == PLAN_CABLE && location->number == 0)
            location->outcome = LOCATION_NO_PORT;
        if (location->outcome == LOCATION_AMBIGUOUS)
            report_ambiguous(maker, entry, end);
        else if (location->outcome == LOCATION_NO_PORT)
            report_no_port(maker, entry, end, location->node);
        if (location->outcome >= LOCATION_NO_PORT)
            claim.state = CLAIM_UNCLEAR;
    }
    for (unsigned side = 0; side < 2; side++)
        if (claim.ends[side].outcome == LOCATION_NO_NODE)
            note_stand_in(maker, &claim, side);
    return claim;
}

static enum node_type likely_type(const struct stand_in *stand_in)
{
    const struct plan_end *end = stand_in->end;
    if (end->type)
        return end->type;
    bool is_switch = stand_in->leads_to_host || end->chip || *end->label ||
                     stand_in->port_count > MOST_ADAPTER_PORTS;
    return is_switch && !*end->device ? NODE_SWITCH : NODE_ADAPTER;
}

/* Returns NO_INDEX past the limits of a snapshot. */
static uint32_t add_stand_in(struct maker *maker, struct stand_in *stand_in)
{
    if (stand_in->node != NO_INDEX)
        return stand_in->node;
    const struct plan_end *end = stand_in->end;
    uint64_t guid = end->node_guid ? end->node_guid : guid_placeholder(maker->draft->node_count);
    stand_in->node =
        snapshot_add_node(maker->draft, guid, likely_type(stand_in), MAX(stand_in->port_count, 1));
    g_autofree char *name = directory_node_text(end);
    if (stand_in->node != NO_INDEX)
        node_set_description(&maker->draft->nodes[stand_in->node], name, strlen(name));
    return stand_in->node;
}

static void add_stand_ins(struct maker *maker, struct claim *claim)
{
    for (unsigned side = 0; side < 2 && claim->state == CLAIM_OPEN; side++) {
        struct location *location = &claim->ends[side];
        if (location->outcome != LOCATION_NO_NODE)
            continue;
        location->node = add_stand_in(maker, stand_in_for(maker, &claim->entry->ends[side]));
        if (location->node != NO_INDEX)
            continue;
        claim->state = CLAIM_UNCLEAR;
        if (g_hash_table_add(maker->seen, g_strdup("")))
            findings_add(maker->findings, RULE_PLAN_INVALID, SEVERITY_WARNING,
                         "%s: the plan is past the limit of %d nodes or %d ports",
                         claim->entry->source, SNAPSHOT_MAX_NODES, SNAPSHOT_MAX_PORTS);
    }
}

GArray *claims_make(const struct plan *plan, const struct snapshot *fabric, struct snapshot *draft,
                    bool *is_doubtful, GPtrArray *findings)
{
    g_autoptr(Directory) directory = directory_new(fabric, plan);
    g_autoptr(GHashTable) stand_ins =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct maker maker = {fabric, draft, directory, stand_ins, seen, is_doubtful, findings};
    GArray *claims = g_array_new(FALSE, FALSE, sizeof(struct claim));
    for (unsigned i = 0; i < plan->entries->len; i++) {
        const struct plan_entry *entry = &g_array_index(plan->entries, struct plan_entry, i);
        if (is_repeated(&maker, entry))
            continue;
        struct claim claim = locate(&maker, entry);
        g_array_append_val(claims, claim);
    }
    for (unsigned i = 0; i < claims->len; i++)
        add_stand_ins(&maker, &g_array_index(claims, struct claim, i));
    return claims;
}
