#include "checks/health/changes.h"

#include "model/text.h"

#include <string.h>

enum { MAX_EVENTS_OF_A_TYPE = 256, MAX_RESET_SUBJECTS = 64 };

enum change {
    LINK_DOWN,
    LINK_UP,
    LINK_RATE_CHANGED,
    LID_CHANGED,
    NODE_ADDED,
    NODE_MISSING,
    NODE_RENAMED,
    CHANGE_COUNT
};

static const struct {
    const char *type;
    enum severity severity;
} changes[CHANGE_COUNT] = {
    [LINK_DOWN] = {"link-down", SEVERITY_WARNING},
    [LINK_UP] = {"link-up"},
    [LINK_RATE_CHANGED] = {"link-rate-changed"},
    [LID_CHANGED] = {"lid-changed"},
    [NODE_ADDED] = {"node-added"},
    [NODE_MISSING] = {"node-missing", SEVERITY_WARNING},
    [NODE_RENAMED] = {"node-renamed"},
};

struct comparison {
    const struct snapshot *before, *now;
    GPtrArray *events;
    unsigned counts[CHANGE_COUNT];
};

/* Returns NULL once there have been too many of the type. */
G_GNUC_PRINTF(3, 4)
static struct finding *record(struct comparison *comparison, enum change change, const char *format,
                              ...)
{
    if (++comparison->counts[change] > MAX_EVENTS_OF_A_TYPE)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return findings_add(comparison->events, changes[change].type, changes[change].severity, "%s",
                        message);
}

static void record_link(struct comparison *comparison, enum change change,
                        const struct snapshot *snapshot, uint32_t port, const char *what)
{
    g_autofree char *link = finding_link_text(snapshot, port);
    struct finding *event = record(comparison, change, "%s %s", link, what);
    if (event)
        finding_add_link(event, snapshot, port);
}

/* The port's index in `other` if it has the same link there, and otherwise NO_INDEX. */
static uint32_t find_same_link(const struct snapshot *snapshot, uint32_t port,
                               const struct snapshot *other)
{
    uint32_t there = snapshot_find_port(other, snapshot_port_key(snapshot, port));
    if (there == NO_INDEX || other->ports[there].peer == NO_INDEX)
        return NO_INDEX;
    return port_key_compare(snapshot_port_key(other, other->ports[there].peer),
                            snapshot_port_key(snapshot, snapshot->ports[port].peer)) == 0
               ? there
               : NO_INDEX;
}

static void compare_links(struct comparison *comparison)
{
    const struct snapshot *before = comparison->before, *now = comparison->now;
    for (uint32_t port = 0; port < before->port_count; port++) {
        if (!snapshot_leads_link(before, port) || find_same_link(before, port, now) != NO_INDEX)
            continue;
        /* Between two nodes that have both gone, the link was not seen to go down. */
        if (snapshot_find_port(now, snapshot_port_key(before, port)) != NO_INDEX ||
            snapshot_find_port(now, snapshot_port_key(before, before->ports[port].peer)) !=
                NO_INDEX)
            record_link(comparison, LINK_DOWN, before, port, "went down");
    }
    for (uint32_t port = 0; port < now->port_count; port++) {
        if (!snapshot_leads_link(now, port))
            continue;
        uint32_t old = find_same_link(now, port, before);
        struct rate rate = snapshot_link_rate(now, port);
        struct rate old_rate = old == NO_INDEX ? (struct rate){0} : snapshot_link_rate(before, old);
        if (old != NO_INDEX && (rate_gbps(rate) <= 0 || rate_gbps(old_rate) <= 0 ||
                                memcmp(&rate, &old_rate, sizeof rate) == 0))
            continue;
        g_autofree char *text = rate_describe(rate), *old_text = rate_describe(old_rate);
        g_autofree char *what = old == NO_INDEX
                                    ? g_strconcat("came up at ", text, NULL)
                                    : g_strconcat("went from ", old_text, " to ", text, NULL);
        record_link(comparison, old == NO_INDEX ? LINK_UP : LINK_RATE_CHANGED, now, port, what);
    }
}

static void compare_lids(struct comparison *comparison, const struct node *old,
                         const struct node *node)
{
    for (uint32_t index = node->first_port; index < node_end_port(node); index++) {
        const struct port *port = &comparison->now->ports[index];
        uint32_t old_index = node_port(old, port->number);
        if (snapshot_addressed_port(comparison->now, index) != index || old_index == NO_INDEX)
            continue;
        const struct port *old_port = &comparison->before->ports[old_index];
        if (!port_has_lid(port) || !port_has_lid(old_port) || port->lid == old_port->lid)
            continue;
        struct finding *event = record(comparison, LID_CHANGED, "%s went from LID %u to %u",
                                       node->name, old_port->lid, port->lid);
        if (event)
            finding_add_port(event, comparison->now, index);
    }
}

static void compare_nodes(struct comparison *comparison)
{
    const struct snapshot *before = comparison->before, *now = comparison->now;
    for (uint32_t index = 0; index < before->node_count; index++) {
        const struct node *old = &before->nodes[index];
        struct finding *event = NULL;
        if (snapshot_find_node(now, old->guid) == NO_INDEX)
            event = record(comparison, NODE_MISSING, "%s %s left the fabric",
                           node_type_names[old->type], old->name);
        if (event)
            finding_add_node(event, before, index);
    }
    for (uint32_t index = 0; index < now->node_count; index++) {
        const struct node *node = &now->nodes[index];
        uint32_t old_index = snapshot_recall_node(before, node->guid);
        const struct node *old = old_index == NO_INDEX ? NULL : &before->nodes[old_index];
        struct finding *event = NULL;
        if (!old || old->absent_at_us)
            event =
                record(comparison, NODE_ADDED, "%s %s %s the fabric", node_type_names[node->type],
                       node->name, old ? "came back to" : "joined");
        else if (*old->description && strcmp(old->description, node->description) != 0)
            event = record(comparison, NODE_RENAMED, "\"%s\" now calls itself \"%s\"",
                           old->description, node->description);
        if (event)
            finding_add_node(event, now, index);
        if (old)
            compare_lids(comparison, old, node);
    }
}

/* One event a sweep: a tool that clears counters usually clears them all. */
static void list_resets(const struct snapshot *now, GPtrArray *events)
{
    g_autoptr(GArray) ports = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t port = 0; now->readings && port < now->port_count; port++)
        if (reading_has_any(&now->readings[port], COUNTER_RESET))
            g_array_append_val(ports, port);
    if (!ports->len)
        return;
    g_autofree char *first = finding_port_text(now, g_array_index(ports, uint32_t, 0));
    g_autofree char *others =
        ports->len == 1
            ? g_strdup("")
            : g_strdup_printf(" and %u other port%s", ports->len - 1, text_plural(ports->len - 1));
    struct finding *event =
        findings_add(events, "counters-reset", SEVERITY_INFO,
                     "counters were reset, by another tool or a reboot, at %s%s", first, others);
    for (unsigned i = 0; i < MIN(ports->len, MAX_RESET_SUBJECTS); i++)
        finding_add_port(event, now, g_array_index(ports, uint32_t, i));
}

void changes_list(const struct snapshot *before, const struct snapshot *now, GPtrArray *events)
{
    struct comparison comparison = {before, now, events};
    compare_links(&comparison);
    compare_nodes(&comparison);
    for (enum change change = 0; change < CHANGE_COUNT; change++)
        if (comparison.counts[change] > MAX_EVENTS_OF_A_TYPE)
            findings_add(events, changes[change].type, changes[change].severity,
                         "%u more events of this type in the same sweep",
                         comparison.counts[change] - MAX_EVENTS_OF_A_TYPE);
    list_resets(now, events);
}
