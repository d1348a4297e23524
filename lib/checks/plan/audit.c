#include "checks/plan/audit.h"

#include "checks/drift/cabling.h"
#include "checks/drift/nodes.h"
#include "checks/plan/review.h"
#include "model/text.h"

#include <string.h>

enum { TEXT_BLOCK_BYTES = 1 << 12 };

static void exempt_links(struct review *review, const bool *is_exempt)
{
    for (uint32_t port = 0; port < review->found->fabric->port_count; port++) {
        if (is_exempt[port] && side_is_unexplained(review->found, port)) {
            side_explain(review->found, port);
            review->audit->uncovered++;
        }
    }
}

static void compare_cables(struct review *review)
{
    GPtrArray *findings = review->audit->findings;
    unsigned first = findings->len;
    cabling_report_replugged(review->planned, findings);
    nodes_report_unmatched(review->planned, RULE_NODE_MISSING, "is missing", SEVERITY_CRITICAL,
                           findings);
    nodes_report_unmatched(review->found, RULE_NODE_ADDED, "is not in the plan", SEVERITY_WARNING,
                           findings);
    cabling_report_unmatched(review->planned, RULE_CABLE_MISSING, "is missing or down", findings);
    cabling_report_unmatched(review->found, RULE_CABLE_ADDED, "is not in the plan", findings);
    review_add_tasks(review, first);
}

static bool lacks_a_node(const struct review *review, const struct claim *claim)
{
    for (unsigned side = 0; side < 2; side++)
        if (claim->ends[side].node != NO_INDEX &&
            review->planned->twin[claim->ends[side].node] == NO_INDEX)
            return true;
    return false;
}

static bool is_in_sight(const struct review *review, const struct claim *claim, unsigned side)
{
    const struct side *planned = review->planned;
    const struct location *end = &claim->ends[side];
    const struct node *node = &planned->fabric->nodes[end->node];
    for (uint32_t port = node_port(node, 1); port < node_end_port(node); port++)
        if ((end->number == PLAN_ANY_PORT || end->number == planned->fabric->ports[port].number) &&
            side_sight(planned, port) == SIGHT_UNIDENTIFIED)
            return false;
    return !review->found->fabric->nodes[planned->twin[end->node]].silent;
}

/* A cable that leaves a port open has no place in the expected fabric, and so no other cause. */
static void report_unplaced(struct review *review, unsigned index)
{
    const struct claim *claim = review_claim(review, index);
    const struct snapshot *planned = review->planned->fabric, *fabric = review->found->fabric;
    unsigned side =
        claim_port(claim, 0, planned) == NO_INDEX && claim_port(claim, 1, planned) != NO_INDEX;
    /* node-missing has said it. */
    if ((review->has_task[index] = lacks_a_node(review, claim)) ||
        !is_in_sight(review, claim, side))
        return;
    uint32_t node = review->planned->twin[claim->ends[side].node], other = claim->ends[!side].node;
    uint32_t port = side_twin_port(review->planned, claim_port(claim, side, planned));
    uint32_t far = port == NO_INDEX ? NO_INDEX : fabric->ports[port].peer;
    g_autofree char *near =
        port == NO_INDEX ? g_strdup(fabric->nodes[node].name) : finding_port_text(fabric, port);
    g_autofree char *found = far == NO_INDEX ? NULL : finding_port_text(fabric, far);
    const char *wanted = other == NO_INDEX ? "anything" : planned->nodes[other].name;
    struct finding *finding =
        found ? findings_add(review->audit->findings, RULE_CABLE_MOVED, SEVERITY_WARNING,
                             "%s leads to %s, not to a free port of %s", near, found, wanted)
              : findings_add(review->audit->findings, RULE_CABLE_MISSING, SEVERITY_WARNING,
                             "%s lacks a cable to %s", near, wanted);
    if (port == NO_INDEX)
        finding_add_node(finding, fabric, node);
    else
        finding_add_link(finding, fabric, port);
    if (other != NO_INDEX)
        finding_add_node(finding, planned, other);
    review_add_task(review, found ? TASK_MOVE : TASK_CONNECT, index, side, finding);
}

static void count(struct review *review)
{
    struct audit *audit = review->audit;
    unsigned unseen = 0;
    for (unsigned i = 0; i < review->claims->len; i++) {
        const struct claim *claim = review_claim(review, i);
        if (claim->entry->subject != PLAN_CABLE || claim->state == CLAIM_REPEATED)
            continue;
        audit->planned++;
        bool is_there =
            claim->state == CLAIM_PLACED &&
            side_keeps_link(review->planned, claim_port(claim, 0, review->planned->fabric));
        if (is_there && !review_is_misnamed(review, claim->ends[0].node) &&
            !review_is_misnamed(review, claim->ends[1].node))
            audit->matched++;
        else if (claim->state != CLAIM_UNCLEAR && (is_there || review->has_task[i]))
            audit->mismatched++;
        else
            unseen += claim->state != CLAIM_UNCLEAR;
    }
    audit->unknown = audit->planned - audit->matched - audit->mismatched;
    audit->unplanned =
        snapshot_census(review->found->fabric).links - audit->matched - audit->uncovered;
    if (unseen)
        findings_add(audit->findings, RULE_COMPARISON_INCOMPLETE, SEVERITY_WARNING,
                     "%u cable%s of the plan could not be checked: that part of the fabric did not "
                     "answer",
                     unseen, text_plural(unseen));
}

static void hide_placeholders(GPtrArray *findings)
{
    for (unsigned i = 0; i < findings->len; i++) {
        GArray *subjects = ((struct finding *)findings->pdata[i])->subjects;
        for (unsigned j = 0; j < subjects->len; j++)
            if (guid_is_placeholder(g_array_index(subjects, struct subject, j).guid))
                g_array_index(subjects, struct subject, j).guid = 0;
    }
}

struct audit *audit_run(const struct plan *plan, const struct snapshot *fabric)
{
    struct audit *audit = g_atomic_rc_box_new(struct audit);
    *audit = (struct audit){.findings = findings_new(),
                            .tasks = g_array_new(FALSE, FALSE, sizeof(struct task)),
                            .texts = g_string_chunk_new(TEXT_BLOCK_BYTES)};
    g_auto(Expectation) expectation = expectation_make(plan, fabric, audit->findings);
    g_auto(Side) planned = {expectation.snapshot}, found = {fabric};
    g_autofree bool *has_task = g_new0(bool, expectation.claims->len + 1);
    struct review review = {audit, expectation.claims, &planned, &found, has_task};
    sides_pair(&planned, &found);
    exempt_links(&review, expectation.is_exempt);
    compare_cables(&review);
    for (unsigned i = 0; i < review.claims->len; i++)
        if (review_claim(&review, i)->state == CLAIM_UNPLACED)
            report_unplaced(&review, i);
    count(&review);
    review_details(&review);
    review_sort_tasks(&review);
    hide_placeholders(audit->findings);
    return audit;
}

static bool same_managers(const struct snapshot *a, const struct snapshot *b)
{
    bool is_same = a->managers_read == b->managers_read && a->manager_count == b->manager_count;
    for (uint32_t i = 0; is_same && i < a->manager_count; i++)
        is_same = port_key_compare(a->managers[i].port, b->managers[i].port) == 0;
    return is_same;
}

bool audit_still_holds(const struct snapshot *audited, const struct snapshot *now)
{
    bool holds = audited->known_node_count == now->known_node_count &&
                 snapshot_same_topology(audited, now) && same_managers(audited, now);
    for (uint32_t node = 0; holds && node < now->node_count; node++)
        holds = audited->nodes[node].silent == now->nodes[node].silent &&
                strcmp(audited->nodes[node].description, now->nodes[node].description) == 0;
    for (uint32_t port = 0; holds && port < now->port_count; port++)
        holds = (audited->ports[port].state == PORT_UNKNOWN) ==
                    (now->ports[port].state == PORT_UNKNOWN) &&
                audited->ports[port].mtu_supported_bytes == now->ports[port].mtu_supported_bytes;
    return holds;
}

struct audit *audit_ref(const struct audit *audit)
{
    return audit ? g_atomic_rc_box_acquire((struct audit *)audit) : NULL;
}

static void clear(void *pointer)
{
    struct audit *audit = pointer;
    g_ptr_array_unref(audit->findings);
    g_array_unref(audit->tasks);
    g_string_chunk_free(audit->texts);
}

void audit_unref(struct audit *audit)
{
    if (audit)
        g_atomic_rc_box_release_full(audit, clear);
}
