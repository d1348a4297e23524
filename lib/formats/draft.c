#include "formats/draft.h"

#include <string.h>

#define PORT_FORMAT GUID_FORMAT " port %u"

/* What a SHARP node calls itself, for formats that give no device ID. */
static const char AGGREGATION_DESCRIPTION[] = "Mellanox Technologies Aggregation Node";

/* Indexed by port. */
struct claim {
    struct port_key far;
    unsigned line;
    bool is_made;
};

struct draft draft_begin(struct text_file *file)
{
    return (struct draft){file, snapshot_new(), g_array_new(FALSE, TRUE, sizeof(struct claim))};
}

void draft_clear(struct draft *draft)
{
    snapshot_unref(draft->snapshot);
    g_array_unref(draft->claims);
}

static void explain_refused_node(const struct draft *draft, const struct node *node, GError **error)
{
    if (snapshot_recall_node(draft->snapshot, node->guid) != NO_INDEX)
        text_file_fail(draft->file, error,
                       "node " GUID_FORMAT " is listed twice; does the file hold two dumps?",
                       node->guid);
    else
        text_file_fail(draft->file, error,
                       "past the limit of %d ports on a node, %d nodes or %d ports in all",
                       NODE_MAX_PORTS, SNAPSHOT_MAX_NODES, SNAPSHOT_MAX_PORTS);
}

uint32_t draft_add_node(struct draft *draft, const struct node *identity, const char *description,
                        size_t description_length, GError **error)
{
    struct snapshot *snapshot = draft->snapshot;
    uint32_t index =
        snapshot_add_node(snapshot, identity->guid,
                          node_type_of(identity->type, identity->device_id), identity->port_count);
    if (index == NO_INDEX) {
        explain_refused_node(draft, identity, error);
        return NO_INDEX;
    }
    struct node *node = &snapshot->nodes[index];
    node->system_guid = identity->system_guid;
    node->vendor_id = identity->vendor_id;
    node->device_id = identity->device_id;
    node->revision = identity->revision;
    node->enhanced_port0 = identity->enhanced_port0;
    node_set_description(node, description, description_length);
    if (node->type == NODE_ADAPTER && !node->device_id &&
        strcmp(node->name, AGGREGATION_DESCRIPTION) == 0)
        node->type = NODE_AGGREGATION;
    if (node->type == NODE_SWITCH)
        for (unsigned number = 1; number <= node->port_count; number++)
            snapshot->ports[node_port(node, number)].state = PORT_DOWN;
    return index;
}

static uint32_t find_port(const struct draft *draft, struct port_key key, unsigned line,
                          GError **error)
{
    uint32_t node = snapshot_recall_node(draft->snapshot, key.guid);
    if (node == NO_INDEX) {
        text_file_fail_at(draft->file, line, error,
                          "node " GUID_FORMAT " is named here but never described; the file is "
                          "truncated or incomplete",
                          key.guid);
        return NO_INDEX;
    }
    uint32_t port = node_port(&draft->snapshot->nodes[node], key.number);
    if (port == NO_INDEX)
        text_file_fail_at(draft->file, line, error,
                          "node " GUID_FORMAT " has no port %u; its port count is %u", key.guid,
                          key.number, draft->snapshot->nodes[node].port_count);
    return port;
}

uint32_t draft_find_port(const struct draft *draft, struct port_key key, GError **error)
{
    return find_port(draft, key, draft->file->line, error);
}

static const struct claim *claim_of(const struct draft *draft, uint32_t port)
{
    if (port >= draft->claims->len || !g_array_index(draft->claims, struct claim, port).is_made)
        return NULL;
    return &g_array_index(draft->claims, struct claim, port);
}

bool draft_claim_link(struct draft *draft, uint32_t port, struct port_key far, GError **error)
{
    struct port_key near = snapshot_port_key(draft->snapshot, port);
    if (!near.number || !far.number)
        return text_file_fail(draft->file, error, "port 0 cannot have a link");
    if (port_key_compare(near, far) == 0)
        return text_file_fail(draft->file, error, PORT_FORMAT " is linked to itself", near.guid,
                              near.number);
    const struct claim *earlier = claim_of(draft, port);
    if (earlier && port_key_compare(earlier->far, far) != 0)
        return text_file_fail(draft->file, error, PORT_FORMAT " has another link on line %u",
                              near.guid, near.number, earlier->line);

    if (port >= draft->claims->len)
        g_array_set_size(draft->claims, draft->snapshot->port_count);
    g_array_index(draft->claims, struct claim, port) = (struct claim){far, draft->file->line, true};
    struct port *end = &draft->snapshot->ports[port];
    if (!port_is_up(end)) {
        end->physical_state = PHYSICAL_LINK_UP;
        end->state = PORT_UNKNOWN;
    }
    return true;
}

static bool claim_from(struct draft *draft, struct port_key near, struct port_key far,
                       GError **error)
{
    uint32_t port = draft_find_port(draft, near, error);
    return port != NO_INDEX && draft_claim_link(draft, port, far, error);
}

bool draft_add_link(struct draft *draft, struct port_key a, struct port_key b, GError **error)
{
    return claim_from(draft, a, b, error) && claim_from(draft, b, a, error);
}

void draft_expect_readings(struct draft *draft)
{
    struct snapshot *snapshot = draft->snapshot;
    for (uint32_t port = 0; snapshot->readings && port < snapshot->port_count; port++)
        if (claim_of(draft, port))
            snapshot->readings[port].wanted = true;
}

const struct port_key *draft_claimed_end(const struct draft *draft, uint32_t port)
{
    const struct claim *claim = claim_of(draft, port);
    return claim ? &claim->far : NULL;
}

bool draft_add_manager(struct draft *draft, struct manager manager, GError **error)
{
    return snapshot_add_manager(draft->snapshot, manager) ||
           text_file_fail(draft->file, error, "past the limit of %d subnet managers",
                          SNAPSHOT_MAX_MANAGERS);
}

bool draft_require_links(const struct draft *draft, GError **error)
{
    return draft->claims->len ||
           text_file_fail(draft->file, error, "the file ends before any link; it is truncated");
}

static bool check_answer(const struct draft *draft, uint32_t port, uint32_t peer, GError **error)
{
    const struct claim *claim = claim_of(draft, port), *answer = claim_of(draft, peer);
    struct port_key near = snapshot_port_key(draft->snapshot, port), far = claim->far;
    if (!answer)
        return text_file_fail_at(draft->file, claim->line, error,
                                 PORT_FORMAT " leads to " PORT_FORMAT ", which lists no link; the "
                                             "file is truncated, or the two ends disagree",
                                 near.guid, near.number, far.guid, far.number);
    if (port_key_compare(answer->far, near) != 0)
        return text_file_fail_at(draft->file, claim->line, error,
                                 "the two ends of a link disagree: " PORT_FORMAT
                                 " leads to " PORT_FORMAT
                                 ", which on line %u leads to " PORT_FORMAT,
                                 near.guid, near.number, far.guid, far.number, answer->line,
                                 answer->far.guid, answer->far.number);
    return true;
}

static uint8_t lower_known(uint8_t a, uint8_t b)
{
    return a && b ? MIN(a, b) : MAX(a, b);
}

/* The ends are read at different moments, and one may not know a code. Believe the worse. */
static void agree_on_rate(struct rate *a, struct rate *b)
{
    /* An end that cannot tell FDR10 from QDR says QDR. */
    bool is_fdr10 = MIN(a->speed, b->speed) == SPEED_QDR && MAX(a->speed, b->speed) == SPEED_FDR10;
    a->lanes = b->lanes = lower_known(a->lanes, b->lanes);
    a->speed = b->speed = is_fdr10 ? SPEED_FDR10 : lower_known(a->speed, b->speed);
}

struct snapshot *draft_finish(struct draft *draft, GError **error)
{
    struct snapshot *snapshot = draft->snapshot;
    for (uint32_t port = 0; port < draft->claims->len; port++) {
        const struct claim *claim = claim_of(draft, port);
        if (!claim || snapshot->ports[port].peer != NO_INDEX)
            continue;
        uint32_t peer = find_port(draft, claim->far, claim->line, error);
        if (peer == NO_INDEX || !check_answer(draft, port, peer, error))
            return NULL;
        snapshot_connect(snapshot, port, peer);
        agree_on_rate(&snapshot->ports[port].rate, &snapshot->ports[peer].rate);
    }
    snapshot_seal(snapshot, 0);
    return g_steal_pointer(&draft->snapshot);
}
