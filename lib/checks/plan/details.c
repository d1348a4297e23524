#include "checks/plan/review.h"

#include <string.h>

bool review_is_misnamed(const struct review *review, uint32_t planned_node)
{
    uint32_t twin = review->planned->twin[planned_node];
    const struct node *planned = &review->planned->fabric->nodes[planned_node];
    const struct node *found = twin == NO_INDEX ? NULL : &review->found->fabric->nodes[twin];
    return found && found->guid != planned->guid && strcmp(found->name, planned->name) != 0;
}

/* A host is told by where it is plugged in. */
static char *describe_node(const struct snapshot *fabric, const struct node *node, uint32_t port)
{
    uint32_t far =
        port == NO_INDEX || node->type == NODE_SWITCH ? NO_INDEX : fabric->ports[port].peer;
    g_autofree char *where = far == NO_INDEX ? NULL : finding_port_text(fabric, far);
    return g_strdup_printf("%s %s (" GUID_FORMAT ")%s%s", node_type_names[node->type], node->name,
                           node->guid, where ? " on " : "", where ? where : "");
}

static bool check_identity(struct review *review, unsigned index, unsigned side)
{
    const struct claim *claim = review_claim(review, index);
    const struct plan_end *end = &claim->entry->ends[side];
    const struct location *location = &claim->ends[side];
    const struct snapshot *fabric = review->found->fabric;
    uint32_t twin = review->planned->twin[location->node];
    uint64_t guid = end->node_guid ? end->node_guid : end->port_guid;
    bool is_another =
        location->guid_differs ||
        fabric->nodes[twin].guid != review->planned->fabric->nodes[location->node].guid;
    bool is_replaced = claim->entry->pins_guids && guid && is_another;
    if (!is_replaced && !location->name_differs && !review_is_misnamed(review, location->node))
        return false;

    uint32_t port =
        side_twin_port(review->planned, claim_port(claim, side, review->planned->fabric));
    g_autofree char *found = describe_node(fabric, &fabric->nodes[twin], port);
    g_autofree char *name = directory_node_text(end);
    struct finding *finding =
        is_replaced ? findings_add(review->audit->findings, RULE_NODE_REPLACED, SEVERITY_WARNING,
                                   "%s stands where the plan has GUID " GUID_FORMAT, found, guid)
                    : findings_add(review->audit->findings, RULE_NODE_RENAMED, SEVERITY_WARNING,
                                   "%s is called %s in the plan", found, name);
    finding_add_node(finding, fabric, twin);
    finding->identifying_subjects = 1;
    if (port != NO_INDEX && fabric->nodes[twin].type != NODE_SWITCH)
        finding_add_link(finding, fabric, port);
    review_add_task(review, TASK_INSPECT, index, side, finding);
    return true;
}

static void report_link(struct review *review, unsigned index, uint32_t port, const char *rule,
                        const char *difference)
{
    const struct snapshot *fabric = review->found->fabric;
    g_autofree char *link = finding_link_text(fabric, port);
    struct finding *finding =
        findings_add(review->audit->findings, rule, SEVERITY_WARNING, "%s %s", link, difference);
    finding_add_link(finding, fabric, port);
    review_add_task(review, TASK_INSPECT, index, 0, finding);
}

static void check_link(struct review *review, unsigned index)
{
    const struct claim *claim = review_claim(review, index);
    const struct plan_entry *entry = claim->entry;
    const struct snapshot *fabric = review->found->fabric;
    uint32_t planned = claim_port(claim, 0, review->planned->fabric);
    if (!side_keeps_link(review->planned, planned))
        return;
    uint32_t port = side_twin_port(review->planned, planned);
    double gbps = rate_gbps(snapshot_link_rate(fabric, port));
    if (entry->gbps && gbps && gbps != entry->gbps) {
        g_autofree char *text =
            g_strdup_printf("runs at %g Gb/s, and the plan has %g", gbps, entry->gbps);
        report_link(review, index, port, RULE_LINK_RATE_CHANGED, text);
    }
    unsigned mtu = MIN(fabric->ports[port].mtu_supported_bytes,
                       fabric->ports[fabric->ports[port].peer].mtu_supported_bytes);
    if (entry->mtu_bytes && mtu && mtu != entry->mtu_bytes) {
        g_autofree char *text =
            g_strdup_printf("supports an MTU of %u, and the plan has %u", mtu, entry->mtu_bytes);
        report_link(review, index, port, RULE_SETTING_CHANGED, text);
    }
}

/* Marks the manager that the claim means, or reports that there is none. */
static void check_manager(struct review *review, unsigned index, bool *is_planned)
{
    const struct snapshot *fabric = review->found->fabric;
    const struct location *end = &review_claim(review, index)->ends[0];
    uint32_t node = end->node == NO_INDEX ? NO_INDEX : review->planned->twin[end->node];
    bool is_found = false;
    if (node == NO_INDEX)
        return;
    for (uint32_t i = 0; i < fabric->manager_count; i++) {
        struct port_key port = fabric->managers[i].port;
        if (port.guid == fabric->nodes[node].guid &&
            (end->number == PLAN_ANY_PORT || end->number == port.number))
            is_found = is_planned[i] = true;
    }
    if (is_found || fabric->nodes[node].silent)
        return;
    struct finding *finding =
        findings_add(review->audit->findings, RULE_SM_CHANGED, SEVERITY_WARNING,
                     "%s runs no subnet manager, and the plan has one", fabric->nodes[node].name);
    finding_add_node(finding, fabric, node);
    review_add_task(review, TASK_INSPECT, index, 0, finding);
}

static void check_managers(struct review *review)
{
    const struct snapshot *fabric = review->found->fabric;
    g_autofree bool *is_planned = g_new0(bool, fabric->manager_count + 1);
    bool lists_managers = false;
    for (unsigned i = 0; fabric->managers_read && i < review->claims->len; i++) {
        if (review_claim(review, i)->entry->subject == PLAN_MANAGER) {
            lists_managers = true;
            check_manager(review, i, is_planned);
        }
    }
    for (uint32_t i = 0; lists_managers && i < fabric->manager_count; i++) {
        uint32_t port = snapshot_find_port(fabric, fabric->managers[i].port);
        if (is_planned[i] || port == NO_INDEX)
            continue;
        g_autofree char *where = finding_port_text(fabric, port);
        finding_add_port(findings_add(review->audit->findings, RULE_SM_CHANGED, SEVERITY_WARNING,
                                      "the subnet manager on %s is not in the plan", where),
                         fabric, port);
    }
}

void review_details(struct review *review)
{
    g_autofree bool *is_reported = g_new0(bool, review->planned->fabric->node_count + 1);
    for (unsigned i = 0; i < review->claims->len; i++) {
        const struct claim *claim = review_claim(review, i);
        for (unsigned side = 0; side < 2; side++) {
            uint32_t node = claim->ends[side].node;
            if (node != NO_INDEX && review->planned->twin[node] != NO_INDEX && !is_reported[node] &&
                !plan_end_is_blank(&claim->entry->ends[side]))
                is_reported[node] = check_identity(review, i, side);
        }
        if (claim->state == CLAIM_PLACED)
            check_link(review, i);
    }
    check_managers(review);
}
