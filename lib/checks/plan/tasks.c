#include "checks/plan/review.h"

#include "model/chassis.h"

#include <string.h>

const char *const task_action_names[TASK_ACTION_COUNT] = {"connect", "move", "remove", "inspect"};

static const struct task_place NOWHERE = {"", ""};

static const char *keep(const struct review *review, const char *text)
{
    return g_string_chunk_insert_const(review->audit->texts, text);
}

static struct task_place found_place(const struct review *review, uint32_t port)
{
    if (port == NO_INDEX)
        return NOWHERE;
    g_autofree char *text = chassis_port_text(review->found->fabric, port);
    return (struct task_place){keep(review, snapshot_node_of(review->found->fabric, port)->name),
                               keep(review, text)};
}

/* The fabric's port for an end of a claim, or NO_INDEX. */
static uint32_t found_port(const struct review *review, const struct claim *claim, unsigned side)
{
    return side_twin_port(review->planned, claim_port(claim, side, review->planned->fabric));
}

/* As the fabric names it, or failing that, as the plan does. */
static struct task_place planned_place(const struct review *review, const struct claim *claim,
                                       unsigned side)
{
    const struct plan_end *end = &claim->entry->ends[side];
    if (found_port(review, claim, side) != NO_INDEX)
        return found_place(review, found_port(review, claim, side));
    if (claim->ends[side].node == NO_INDEX)
        return NOWHERE;
    g_autofree char *port = *end->label ? g_strconcat("port ", end->label, NULL)
                            : end->number == PLAN_ANY_PORT
                                ? g_strdup("")
                                : g_strdup_printf("port %d", end->number);
    return (struct task_place){
        keep(review, review->planned->fabric->nodes[claim->ends[side].node].name),
        keep(review, port)};
}

static void cite(GString *text, const struct plan_entry *entry)
{
    g_string_append_printf(text, "%s%s%s%s", text->len ? "; " : "", entry->source,
                           *entry->label ? ", cable " : "", entry->label);
}

static void append_citations(struct finding *finding, const GString *citations)
{
    g_autofree char *message = finding->message;
    finding->message = g_strdup_printf("%s [%s]", message, citations->str);
}

static void add_claim_task(struct review *review, enum task_action action, unsigned index,
                           unsigned side, const struct finding *finding)
{
    const struct claim *claim = review_claim(review, index);
    uint32_t port = found_port(review, claim, side);
    uint32_t far = port == NO_INDEX ? NO_INDEX : review->found->fabric->ports[port].peer;
    const struct task task = {action,
                              planned_place(review, claim, side),
                              planned_place(review, claim, !side),
                              found_place(review, far),
                              keep(review, claim->entry->label),
                              keep(review, claim->entry->source),
                              finding};
    g_array_append_val(review->audit->tasks, task);
    review->has_task[index] = true;
}

void review_add_task(struct review *review, enum task_action action, unsigned claim, unsigned side,
                     struct finding *finding)
{
    g_autoptr(GString) citation = g_string_new(NULL);
    cite(citation, review_claim(review, claim)->entry);
    append_citations(finding, citation);
    add_claim_task(review, action, claim, side, finding);
}

struct lister {
    struct review *review;
    uint32_t *claim_by_port; /* of the expected fabric: the claim's index plus one */
    bool *is_listed;         /* by the fabric's port */
    /* Of the present finding. */
    struct finding *finding;
    GString *citations;
    unsigned cables;
};

static void list_planned_cable(struct lister *lister, uint32_t port, enum task_action action)
{
    struct review *review = lister->review;
    uint32_t index = port == NO_INDEX ? NO_INDEX : lister->claim_by_port[port] - 1;
    if (index == NO_INDEX || review->has_task[index] || side_keeps_link(review->planned, port))
        return;
    const struct claim *claim = review_claim(review, index);
    unsigned side = claim_port(claim, 1, review->planned->fabric) == port;
    if (found_port(review, claim, side) == NO_INDEX)
        side = !side;
    add_claim_task(review, action, index, side, lister->finding);
    if (lister->cables++ < DRIFT_MAX_NAMED)
        cite(lister->citations, claim->entry);
}

static void list_missing(struct lister *lister, const struct subject *subject)
{
    const struct snapshot *planned = lister->review->planned->fabric;
    const struct node *node = &planned->nodes[snapshot_find_node(planned, subject->guid)];
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (subject->port == SUBJECT_WHOLE_NODE
                ? side_sight(lister->review->planned, port) == SIGHT_NONE
                : subject->port == planned->ports[port].number)
            list_planned_cable(lister, port, TASK_CONNECT);
}

static void list_unplanned(struct lister *lister, uint32_t port)
{
    struct review *review = lister->review;
    if (port == NO_INDEX || lister->is_listed[port])
        return;
    uint32_t far = review->found->fabric->ports[port].peer;
    lister->is_listed[port] = lister->is_listed[far] = true;
    const struct task task = {
        TASK_REMOVE,    found_place(review, port), NOWHERE, found_place(review, far), "", "",
        lister->finding};
    g_array_append_val(review->audit->tasks, task);
}

static bool is_either(const char *rule, const char *a, const char *b)
{
    return strcmp(rule, a) == 0 || strcmp(rule, b) == 0;
}

static void list_subject(struct lister *lister, unsigned position)
{
    const struct review *review = lister->review;
    const char *rule = lister->finding->rule;
    const struct subject *subject =
        &g_array_index(lister->finding->subjects, struct subject, position);
    uint32_t port = subject->port == SUBJECT_WHOLE_NODE
                        ? NO_INDEX
                        : snapshot_find_port(review->found->fabric,
                                             (struct port_key){subject->guid, subject->port});
    /* Of each cable that is in the wrong place, the end that stayed is named first. */
    bool has_stayed = strcmp(rule, RULE_CABLE_MOVED) == 0 ? position == 0 : position % 2 == 0;
    if (is_either(rule, RULE_NODE_MISSING, RULE_CABLE_MISSING))
        list_missing(lister, subject);
    else if (is_either(rule, RULE_NODE_ADDED, RULE_CABLE_ADDED))
        list_unplanned(lister, port);
    else if (has_stayed)
        list_planned_cable(lister, side_twin_port(review->found, port), TASK_MOVE);
}

void review_add_tasks(struct review *review, unsigned first_finding)
{
    const struct snapshot *planned = review->planned->fabric;
    g_autofree uint32_t *claim_by_port = g_new0(uint32_t, planned->port_count + 1);
    g_autofree bool *is_listed = g_new0(bool, review->found->fabric->port_count + 1);
    g_autoptr(GString) citations = g_string_new(NULL);
    for (unsigned i = 0; i < review->claims->len; i++)
        for (unsigned side = 0; side < 2 && review_claim(review, i)->state == CLAIM_PLACED; side++)
            claim_by_port[claim_port(review_claim(review, i), side, planned)] = i + 1;

    for (unsigned i = first_finding; i < review->audit->findings->len; i++) {
        struct lister lister = {review, claim_by_port, is_listed, review->audit->findings->pdata[i],
                                g_string_truncate(citations, 0)};
        for (unsigned position = 0; position < lister.finding->subjects->len; position++)
            list_subject(&lister, position);
        if (lister.cables > DRIFT_MAX_NAMED)
            g_string_append(citations, "; ...");
        if (lister.cables)
            append_citations(lister.finding, citations);
    }
}

static int compare_tasks(const void *left, const void *right)
{
    const struct task *a = left, *b = right;
    int order = strverscmp(a->at.device, b->at.device);
    return order ? order : strverscmp(a->at.port, b->at.port);
}

void review_sort_tasks(struct review *review)
{
    g_array_sort(review->audit->tasks, compare_tasks);
}
