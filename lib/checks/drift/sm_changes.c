#include "checks/drift/sm_changes.h"

static bool lists_managers(const struct snapshot *fabric)
{
    return fabric->managers_read || fabric->manager_count;
}

bool sm_changes_are_known(const struct side *side)
{
    return lists_managers(side->fabric) && lists_managers(side->other->fabric);
}

struct comparison {
    GString *text;
    GPtrArray *findings;
    struct finding *finding; /* made at the first difference */
};

G_GNUC_PRINTF(4, 5)
static void note(struct comparison *comparison, const struct snapshot *fabric, uint32_t port,
                 const char *format, ...)
{
    if (!comparison->finding)
        comparison->finding =
            findings_add(comparison->findings, RULE_SM_CHANGED, SEVERITY_WARNING, "%s", "");
    finding_add_port(comparison->finding, fabric, port);
    g_autofree char *where = finding_port_text(fabric, port);
    g_string_append_printf(comparison->text, "%sthe subnet manager on %s ",
                           comparison->text->len ? "; " : "", where);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(comparison->text, format, arguments);
    va_end(arguments);
}

static const struct manager *find_twin(const struct side *side, uint32_t port)
{
    const struct snapshot *other = side->other->fabric;
    uint32_t twin = side_twin_port(side, port);
    for (uint32_t i = 0; twin != NO_INDEX && i < other->manager_count; i++)
        if (port_key_compare(other->managers[i].port, snapshot_port_key(other, twin)) == 0)
            return &other->managers[i];
    return NULL;
}

static bool was_out_of_sight(const struct side *side, uint32_t node)
{
    uint32_t twin = side->twin[node];
    return twin == NO_INDEX ? side->hidden[node] : side->other->fabric->nodes[twin].silent;
}

static void note_unmatched(struct comparison *comparison, const struct side *side,
                           const char *wording)
{
    const struct snapshot *fabric = side->fabric;
    for (uint32_t i = 0; i < fabric->manager_count; i++) {
        const struct manager *manager = &fabric->managers[i];
        uint32_t port = snapshot_find_port(fabric, manager->port);
        if (port != NO_INDEX && !find_twin(side, port) &&
            !was_out_of_sight(side, fabric->ports[port].node))
            note(comparison, fabric, port, "(%s) %s", manager_state_names[manager->state], wording);
    }
}

static void note_changed(struct comparison *comparison, const struct side *now)
{
    for (uint32_t i = 0; i < now->fabric->manager_count; i++) {
        const struct manager *is = &now->fabric->managers[i];
        uint32_t port = snapshot_find_port(now->fabric, is->port);
        const struct manager *was = find_twin(now, port);
        if (!was || was->state == MANAGER_UNKNOWN || is->state == MANAGER_UNKNOWN)
            continue;
        /* Discovering is a moment's state, on the way to either role. */
        if (was->state != is->state && was->state != MANAGER_DISCOVERING &&
            is->state != MANAGER_DISCOVERING)
            note(comparison, now->fabric, port, "went from %s to %s",
                 manager_state_names[was->state], manager_state_names[is->state]);
        if (was->priority != is->priority)
            note(comparison, now->fabric, port, "went from priority %u to %u", was->priority,
                 is->priority);
    }
}

void sm_changes_report(const struct side *before, GPtrArray *findings)
{
    if (!sm_changes_are_known(before))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    struct comparison comparison = {text, findings};
    note_unmatched(&comparison, before, "is gone");
    note_unmatched(&comparison, before->other, "is new");
    note_changed(&comparison, before->other);
    if (!comparison.finding)
        return;
    g_free(comparison.finding->message);
    comparison.finding->message = g_strdup(text->str);
    comparison.finding->identifying_subjects = 0;
}
