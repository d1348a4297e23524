#include "checks/drift/cabling.h"

/* The twin of a port whose link is unexplained on both sides, or NO_INDEX. */
static uint32_t replugged_twin(const struct side *side, uint32_t port)
{
    uint32_t twin = side_twin_port(side, port);
    return side_is_unexplained(side, port) && side_is_unexplained(side->other, twin) ? twin
                                                                                     : NO_INDEX;
}

/* As "host7 port 1 leads to leaf2 port 4, not leaf1 port 3". */
static char *describe_move(const struct side *before, uint32_t anchor)
{
    const struct snapshot *now = before->other->fabric;
    uint32_t twin = side_twin_port(before, anchor);
    g_autofree char *near = finding_port_text(now, twin);
    g_autofree char *far = finding_port_text(now, now->ports[twin].peer);
    g_autofree char *was = finding_port_text(before->fabric, before->fabric->ports[anchor].peer);
    return g_strdup_printf("%s leads to %s, not %s", near, far, was);
}

/*
 * Cables that have changed places form a ring: from an end that stayed, along its cable, to the
 * port whose former cable's other end stayed too. Collects those ends, and returns whether the ring
 * closes.
 */
static bool follow_ring(const struct side *before, uint32_t first, bool *visited, GArray *anchors)
{
    const struct side *now = before->other;
    uint32_t anchor = first;
    do {
        uint32_t twin = replugged_twin(before, anchor);
        if (twin == NO_INDEX || visited[anchor])
            return false;
        visited[anchor] = true;
        g_array_append_val(anchors, anchor);
        uint32_t taken = replugged_twin(now, now->fabric->ports[twin].peer);
        if (taken == NO_INDEX)
            return false;
        anchor = before->fabric->ports[taken].peer;
    } while (anchor != first);
    return true;
}

static void report_ring(struct side *before, const GArray *anchors, GPtrArray *findings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(anchors->len, DRIFT_MAX_NAMED); i++) {
        g_autofree char *move = describe_move(before, g_array_index(anchors, uint32_t, i));
        g_string_append_printf(text, "%s%s", i ? "; " : "", move);
    }
    struct finding *finding = findings_add(
        findings, RULE_CABLES_SWAPPED, SEVERITY_WARNING, "%u cables have changed places: %s%s",
        anchors->len, text->str, anchors->len > DRIFT_MAX_NAMED ? "; ..." : "");
    for (unsigned i = 0; i < anchors->len; i++) {
        uint32_t anchor = g_array_index(anchors, uint32_t, i);
        uint32_t twin = side_twin_port(before, anchor);
        finding_add_link(finding, before->other->fabric, twin);
        side_explain(before, anchor);
        side_explain(before->other, twin);
    }
}

/* Which end of a cable stayed is a guess. These are the guesses, the likeliest first. */
enum anchoring { ANCHOR_AT_HOST, ANCHOR_SAME_NEIGHBOUR, ANCHOR_ANYWHERE, ANCHORING_COUNT };

static bool is_anchor(const struct side *before, uint32_t port, enum anchoring anchoring)
{
    uint32_t twin = replugged_twin(before, port);
    if (twin == NO_INDEX)
        return false;
    if (anchoring == ANCHOR_AT_HOST)
        return snapshot_node_of(before->fabric, port)->type != NODE_SWITCH;
    const struct port *old_ports = before->fabric->ports, *ports = before->other->fabric->ports;
    uint32_t old_neighbour = before->twin[old_ports[old_ports[port].peer].node];
    uint32_t neighbour = ports[ports[twin].peer].node;
    if (anchoring == ANCHOR_SAME_NEIGHBOUR)
        return old_neighbour == neighbour;
    return old_neighbour != NO_INDEX && before->other->twin[neighbour] != NO_INDEX;
}

static void report_rings(struct side *before, enum anchoring anchoring, GPtrArray *findings)
{
    g_autofree bool *visited = g_new0(bool, before->fabric->port_count);
    g_autoptr(GArray) anchors = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t port = 0; port < before->fabric->port_count; port++)
        if (is_anchor(before, port, anchoring) &&
            follow_ring(before, port, visited, g_array_set_size(anchors, 0)))
            report_ring(before, anchors, findings);
}

static void report_moves(struct side *before, enum anchoring anchoring, GPtrArray *findings)
{
    for (uint32_t port = 0; port < before->fabric->port_count; port++) {
        if (!is_anchor(before, port, anchoring))
            continue;
        uint32_t twin = side_twin_port(before, port);
        g_autofree char *move = describe_move(before, port);
        struct finding *finding = findings_add(findings, RULE_CABLE_MOVED, SEVERITY_WARNING,
                                               "a cable has moved: %s", move);
        finding_add_link(finding, before->other->fabric, twin);
        finding_add_port(finding, before->fabric, before->fabric->ports[port].peer);
        side_explain(before, port);
        side_explain(before->other, twin);
    }
}

void cabling_report_replugged(struct side *before, GPtrArray *findings)
{
    for (enum anchoring anchoring = 0; anchoring < ANCHORING_COUNT; anchoring++)
        report_rings(before, anchoring, findings);
    for (enum anchoring anchoring = 0; anchoring < ANCHORING_COUNT; anchoring++)
        report_moves(before, anchoring, findings);
}

void cabling_report_unmatched(struct side *side, const char *rule, const char *wording,
                              GPtrArray *findings)
{
    const struct snapshot *fabric = side->fabric;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (!side_is_unexplained(side, port) || !snapshot_leads_link(fabric, port))
            continue;
        if (side_sight(side, port) != SIGHT_CLEAR &&
            side_sight(side, fabric->ports[port].peer) != SIGHT_CLEAR) {
            side->unseen_links++;
            continue;
        }
        g_autofree char *link = finding_link_text(fabric, port);
        finding_add_link(
            findings_add(findings, rule, SEVERITY_WARNING, "the cable %s %s", link, wording),
            fabric, port);
    }
}

static bool differs(unsigned before, unsigned now)
{
    return before && now && before != now;
}

void cabling_report_rates(const struct side *before, GPtrArray *findings)
{
    const struct snapshot *now = before->other->fabric;
    for (uint32_t port = 0; port < before->fabric->port_count; port++) {
        if (!snapshot_leads_link(before->fabric, port) || !side_keeps_link(before, port))
            continue;
        uint32_t twin = side_twin_port(before, port);
        struct rate was = snapshot_link_rate(before->fabric, port);
        struct rate is = snapshot_link_rate(now, twin);
        if (!differs(was.lanes, is.lanes) && !differs(was.speed, is.speed))
            continue;
        g_autofree char *link = finding_link_text(now, twin);
        g_autofree char *was_text = rate_describe(was), *is_text = rate_describe(is);
        finding_add_link(findings_add(findings, RULE_LINK_RATE_CHANGED, SEVERITY_WARNING,
                                      "%s runs at %s, and ran at %s", link, is_text, was_text),
                         now, twin);
    }
}
