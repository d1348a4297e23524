#include "checks/drift/nodes.h"

#include "checks/drift/attributes.h"
#include "model/text.h"

#include <string.h>

/* Nodes that one side lacks for one cause. */
struct group {
    struct side *side;
    bool *claimed;  /* by node: it is in this group or an earlier one */
    GArray *nodes;  /* the cause comes first */
    GArray *cables; /* the ports, of nodes that both sides have, that lead into the group */
};

/* What lies between a node and those that both sides have. In the order of taking. */
enum border { BORDER_UNSEEN, BORDER_CLEAR, BORDER_NONE, BORDER_COUNT };

static bool is_unmatched(const struct side *side, uint32_t port)
{
    return side->twin[side->fabric->ports[port].node] == NO_INDEX;
}

static enum border border_of(const struct side *side, const struct node *node)
{
    enum border border = BORDER_NONE;
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint32_t far = side->fabric->ports[port].peer;
        if (far == NO_INDEX || is_unmatched(side, far))
            continue;
        enum sight sight = side_sight(side, far);
        if (sight == SIGHT_UNIDENTIFIED)
            return BORDER_UNSEEN;
        border = sight == SIGHT_CLEAR || border == BORDER_CLEAR ? BORDER_CLEAR : BORDER_UNSEEN;
    }
    return border;
}

static bool share_a_chassis(const struct node *a, const struct node *b)
{
    return a->type == NODE_SWITCH && b->type == NODE_SWITCH && a->system_guid &&
           a->system_guid == b->system_guid;
}

static void claim(struct group *group, uint32_t node)
{
    group->claimed[node] = true;
    g_array_append_val(group->nodes, node);
}

static void gather(struct group *group, uint32_t cause, const uint8_t *borders)
{
    const struct snapshot *fabric = group->side->fabric;
    g_array_set_size(group->nodes, 0);
    g_array_set_size(group->cables, 0);
    claim(group, cause);
    for (unsigned i = 0; i < group->nodes->len; i++) {
        const struct node *node = &fabric->nodes[g_array_index(group->nodes, uint32_t, i)];
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            uint32_t far = fabric->ports[port].peer;
            if (far == NO_INDEX)
                continue;
            uint32_t next = fabric->ports[far].node;
            if (!is_unmatched(group->side, far)) {
                if (side_is_unexplained(group->side, far))
                    g_array_append_val(group->cables, far);
            } else if (!group->claimed[next] && node->type == NODE_SWITCH &&
                       (borders[next] == BORDER_NONE ||
                        share_a_chassis(node, &fabric->nodes[next]))) {
                claim(group, next);
            }
        }
    }
}

static void describe_extent(GString *text, const struct group *group)
{
    const struct snapshot *fabric = group->side->fabric;
    unsigned cables = group->cables->len, others = group->nodes->len - 1;
    if (cables)
        g_string_append_printf(text, ", with its cable%s to ", text_plural(cables));
    for (unsigned i = 0; i < MIN(cables, DRIFT_MAX_NAMED + 1); i++) {
        g_autofree char *port =
            finding_port_text(fabric, g_array_index(group->cables, uint32_t, i));
        side_list_name(text, port, i, cables);
    }
    if (others)
        g_string_append_printf(text, "; so %s the %u node%s behind it: ", others > 1 ? "are" : "is",
                               others, text_plural(others));
    for (unsigned i = 0; i < others; i++)
        side_list_name(text, fabric->nodes[g_array_index(group->nodes, uint32_t, i + 1)].name, i,
                       others);
}

static void report(const struct group *group, const char *rule, const char *wording,
                   enum severity switch_severity, GPtrArray *findings)
{
    const struct snapshot *fabric = group->side->fabric;
    const struct node *cause = &fabric->nodes[g_array_index(group->nodes, uint32_t, 0)];
    g_autoptr(GString) extent = g_string_new(NULL);
    describe_extent(extent, group);
    g_autofree char *guid = g_strdup_printf(" (" GUID_FORMAT ")", cause->guid);
    struct finding *finding = findings_add(
        findings, rule, cause->type == NODE_SWITCH ? switch_severity : SEVERITY_WARNING,
        "%s %s%s %s%s", node_type_names[cause->type], cause->name,
        guid_is_placeholder(cause->guid) ? "" : guid, wording, extent->str);
    finding->identifying_subjects = 1;
    for (unsigned i = 0; i < group->nodes->len; i++) {
        uint32_t index = g_array_index(group->nodes, uint32_t, i);
        const struct node *node = &fabric->nodes[index];
        finding_add_node(finding, fabric, index);
        for (uint32_t port = node->first_port; port < node_end_port(node); port++)
            if (side_is_unexplained(group->side, port) &&
                is_unmatched(group->side, fabric->ports[port].peer))
                side_explain(group->side, port);
    }
    for (unsigned i = 0; i < group->cables->len; i++) {
        uint32_t port = g_array_index(group->cables, uint32_t, i);
        finding_add_port(finding, fabric, port);
        finding_add_port(finding, fabric, fabric->ports[port].peer);
        side_explain(group->side, port);
    }
}

void nodes_report_unmatched(struct side *side, const char *rule, const char *wording,
                            enum severity switch_severity, GPtrArray *findings)
{
    const struct snapshot *fabric = side->fabric;
    g_autofree bool *claimed = g_new(bool, fabric->node_count);
    g_autofree uint8_t *borders = g_new0(uint8_t, fabric->node_count);
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct group group = {side, claimed, nodes, cables};
    for (uint32_t node = 0; node < fabric->node_count; node++)
        if (!(claimed[node] = side->twin[node] != NO_INDEX))
            borders[node] = border_of(side, &fabric->nodes[node]);

    /* Two turns for each kind of border: switches first, since only they have nodes behind them. */
    for (unsigned turn = 0; turn < 2 * BORDER_COUNT; turn++) {
        for (uint32_t node = 0; node < fabric->node_count; node++) {
            if (claimed[node] || borders[node] != turn / 2 ||
                (turn % 2 == 0 && fabric->nodes[node].type != NODE_SWITCH))
                continue;
            gather(&group, node, borders);
            if (borders[node] != BORDER_UNSEEN)
                report(&group, rule, wording, switch_severity, findings);
            for (unsigned i = 0; i < nodes->len; i++)
                side->hidden[g_array_index(nodes, uint32_t, i)] = borders[node] == BORDER_UNSEEN;
        }
    }
}

static bool is_renamed(const struct node *was, const struct node *is)
{
    return *was->description && *is->description && strcmp(was->description, is->description) != 0;
}

/* The one cable by which a node is found, or NO_INDEX if it has several, or none. */
static uint32_t only_cable(const struct snapshot *fabric, const struct node *node)
{
    uint32_t found = NO_INDEX;
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        if (fabric->ports[port].peer == NO_INDEX)
            continue;
        if (found != NO_INDEX)
            return NO_INDEX;
        found = fabric->ports[port].peer;
    }
    return found;
}

static void report_replaced(const struct side *before, uint32_t node, GPtrArray *findings)
{
    const struct snapshot *now = before->other->fabric;
    const struct node *was = &before->fabric->nodes[node], *is = &now->nodes[before->twin[node]];
    uint32_t place = only_cable(now, is);
    g_autofree char *where = place == NO_INDEX ? NULL : finding_port_text(now, place);
    g_autoptr(GString) more = g_string_new(NULL);
    if (is_renamed(was, is))
        g_string_append_printf(more, "; the new one calls itself \"%s\"", is->description);
    attributes_compare_replacement(more, before, node);
    struct finding *finding = findings_add(
        findings, RULE_NODE_REPLACED, SEVERITY_WARNING,
        "%s %s%s%s was replaced: its GUID was " GUID_FORMAT " and is " GUID_FORMAT "%s",
        node_type_names[was->type], was->name, where ? " on " : "", where ? where : "", was->guid,
        is->guid, more->str);
    finding_add_node(finding, now, before->twin[node]);
    finding_add_node(finding, before->fabric, node);
}

void nodes_report_identities(const struct side *before, GPtrArray *findings)
{
    const struct snapshot *now = before->other->fabric;
    for (uint32_t node = 0; node < before->fabric->node_count; node++) {
        uint32_t twin = before->twin[node];
        if (twin == NO_INDEX)
            continue;
        const struct node *was = &before->fabric->nodes[node], *is = &now->nodes[twin];
        if (was->guid != is->guid)
            report_replaced(before, node, findings);
        else if (is_renamed(was, is))
            finding_add_node(findings_add(findings, RULE_NODE_RENAMED, SEVERITY_WARNING,
                                          "%s " GUID_FORMAT " was renamed from \"%s\" to \"%s\"",
                                          node_type_names[is->type], is->guid, was->description,
                                          is->description),
                             now, twin);
    }
}
