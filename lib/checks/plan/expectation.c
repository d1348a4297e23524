#include "checks/plan/expectation.h"

#include "checks/plan/audit.h"
#include "model/chassis.h"

/* A plan that has no link of a sort says nothing about that sort. */
enum sort { SORT_HOST, SORT_SWITCH, SORT_INSIDE_CHASSIS, SORT_INSIDE_CHIP, SORT_COUNT };

/* Until the draft is sealed, it has the fabric's indexes. */
struct builder {
    const struct snapshot *fabric;
    struct snapshot *draft;
    GArray *claims;
    struct claim **owner; /* by port */
    bool *is_spine_chip;  /* by node */
    bool *is_wanted;      /* by node: the plan names it, or does not rule it out */
    bool covers[SORT_COUNT], lists[NODE_TYPE_COUNT];
    GPtrArray *findings;
};

static struct claim *claim_at(const struct builder *builder, unsigned index)
{
    return &g_array_index(builder->claims, struct claim, index);
}

static bool is_open_cable(const struct claim *claim)
{
    return claim->entry->subject == PLAN_CABLE && claim->state == CLAIM_OPEN;
}

static uint32_t real_peer(const struct builder *builder, uint32_t port)
{
    return port < builder->fabric->port_count ? builder->fabric->ports[port].peer : NO_INDEX;
}

static void report_conflict(struct builder *builder, uint32_t port, struct claim *claim)
{
    struct claim *earlier = builder->owner[port];
    g_autofree char *where = finding_port_text(builder->draft, port);
    struct finding *finding = findings_add(builder->findings, RULE_PLAN_INVALID, SEVERITY_WARNING,
                                           "%s: %s has another cable at %s, so neither is checked",
                                           claim->entry->source, where, earlier->entry->source);
    finding_add_port(finding, builder->draft, port);
    claim->state = earlier->state = CLAIM_UNCLEAR;
}

static bool says_more(const struct plan_entry *entry)
{
    return *entry->label || entry->gbps || entry->mtu_bytes;
}

static bool joins(const struct builder *builder, const struct claim *claim, uint32_t a, uint32_t b)
{
    uint32_t x = claim_port(claim, 0, builder->draft), y = claim_port(claim, 1, builder->draft);
    return (x == a && y == b) || (x == b && y == a);
}

static void place(struct builder *builder, struct claim *claim, uint32_t a, uint32_t b)
{
    uint32_t ports[] = {a, b};
    for (unsigned side = 0; side < 2; side++) {
        claim->ends[side].node = builder->draft->ports[ports[side]].node;
        claim->ends[side].number = builder->draft->ports[ports[side]].number;
    }
    struct claim *earlier = builder->owner[a];
    bool is_repeated = earlier && joins(builder, earlier, a, b);
    claim->state = is_repeated ? CLAIM_REPEATED : CLAIM_PLACED;
    if (is_repeated) {
        if (earlier->state != CLAIM_PLACED || says_more(earlier->entry) || !says_more(claim->entry))
            return;
        earlier->state = CLAIM_REPEATED;
        claim->state = CLAIM_PLACED;
        builder->owner[a] = builder->owner[b] = claim;
        return;
    }
    for (unsigned side = 0; side < 2; side++) {
        if (!builder->owner[ports[side]])
            builder->owner[ports[side]] = claim;
        else if (claim->state == CLAIM_PLACED || builder->owner[ports[side]]->state == CLAIM_PLACED)
            report_conflict(builder, ports[side], claim);
    }
}

static void place_exact(struct builder *builder, struct claim *claim)
{
    uint32_t a = claim_port(claim, 0, builder->draft), b = claim_port(claim, 1, builder->draft);
    if (a != NO_INDEX && b != NO_INDEX)
        place(builder, claim, a, b);
}

static bool fits(const struct builder *builder, const struct location *end, uint32_t index)
{
    const struct port *port = &builder->draft->ports[index];
    return (end->node == NO_INDEX || end->node == port->node) &&
           (end->number == PLAN_ANY_PORT || end->number == port->number);
}

/* For a cable that lacks a port at one end or both: a link of the fabric that fits what it says. */
static void place_as_found(struct builder *builder, struct claim *claim)
{
    const struct node *node = &builder->draft->nodes[claim->ends[0].node];
    bool has_a_port =
        claim->ends[0].number != PLAN_ANY_PORT || claim->ends[1].number != PLAN_ANY_PORT;
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint32_t far = real_peer(builder, port);
        if (far == NO_INDEX || !fits(builder, &claim->ends[0], port) ||
            !fits(builder, &claim->ends[1], far))
            continue;
        const struct claim *owner = builder->owner[port];
        if ((!owner && !builder->owner[far]) ||
            (has_a_port && owner && joins(builder, owner, port, far))) {
            place(builder, claim, port, far);
            return;
        }
    }
}

static void place_pinned_as_found(struct builder *builder, struct claim *claim)
{
    if (claim->ends[0].number != PLAN_ANY_PORT || claim->ends[1].number != PLAN_ANY_PORT)
        place_as_found(builder, claim);
}

/* Any free port of an adapter will do, and best one that has a cable; so will any of a stand-in. */
static uint32_t choose_port(const struct builder *builder, const struct claim *claim, unsigned side)
{
    uint32_t index = claim->ends[side].node, chosen = claim_port(claim, side, builder->draft);
    if (index == NO_INDEX || chosen != NO_INDEX)
        return chosen;
    const struct node *node = &builder->draft->nodes[index];
    if (node->type == NODE_SWITCH && index < builder->fabric->node_count)
        return NO_INDEX;
    for (uint32_t port = node_port(node, 1); port < node_end_port(node); port++)
        if (!builder->owner[port] &&
            (chosen == NO_INDEX ||
             (real_peer(builder, chosen) == NO_INDEX && real_peer(builder, port) != NO_INDEX)))
            chosen = port;
    return chosen;
}

static void place_anyhow(struct builder *builder, struct claim *claim)
{
    uint32_t a = choose_port(builder, claim, 0), b = choose_port(builder, claim, 1);
    if (a != NO_INDEX && b != NO_INDEX)
        place(builder, claim, a, b);
    else
        claim->state = CLAIM_UNPLACED;
}

/* The more a cable says, the sooner it has its pick. */
static void place_cables(struct builder *builder)
{
    static void (*const rounds[])(struct builder *, struct claim *) = {
        place_exact, place_pinned_as_found, place_as_found, place_anyhow};
    for (size_t round = 0; round < G_N_ELEMENTS(rounds); round++)
        for (unsigned i = 0; i < builder->claims->len; i++)
            if (is_open_cable(claim_at(builder, i)))
                rounds[round](builder, claim_at(builder, i));
}

static enum sort sort_of(const struct builder *builder, uint32_t a_index, uint32_t b_index)
{
    const struct node *a = &builder->draft->nodes[a_index], *b = &builder->draft->nodes[b_index];
    if (a->type == NODE_AGGREGATION || b->type == NODE_AGGREGATION)
        return SORT_INSIDE_CHIP;
    if (a->type != NODE_SWITCH || b->type != NODE_SWITCH)
        return SORT_HOST;
    /* On InfiniBand, separate switches can share a system GUID. */
    bool is_one_system = builder->fabric->kind == FABRIC_OMNI_PATH && a != b && a->system_guid &&
                         a->system_guid == b->system_guid;
    return is_one_system || builder->is_spine_chip[a_index] || builder->is_spine_chip[b_index]
               ? SORT_INSIDE_CHASSIS
               : SORT_SWITCH;
}

static void take_claim(struct builder *builder, const struct claim *claim)
{
    uint32_t a = claim->ends[0].node, b = claim->ends[1].node;
    for (unsigned side = 0; side < 2; side++)
        if (claim->ends[side].node != NO_INDEX)
            builder->is_wanted[claim->ends[side].node] = true;
    if (claim->entry->subject == PLAN_NODE)
        builder->lists[claim->entry->ends[0].type] = true;
    if (a != NO_INDEX && b != NO_INDEX)
        builder->covers[sort_of(builder, a, b)] = true;
    if (claim->state == CLAIM_PLACED)
        snapshot_connect(builder->draft, claim_port(claim, 0, builder->draft),
                         claim_port(claim, 1, builder->draft));
}

/* By port: an entry that was not placed names it. */
static bool *find_unsettled_ports(const struct builder *builder)
{
    bool *is_unsettled = g_new0(bool, builder->draft->port_count + 1);
    for (unsigned i = 0; i < builder->claims->len; i++) {
        const struct claim *claim = claim_at(builder, i);
        for (unsigned side = 0; side < 2; side++) {
            uint32_t port = claim_port(claim, side, builder->draft);
            if (port != NO_INDEX &&
                (claim->state == CLAIM_UNCLEAR || claim->state == CLAIM_UNPLACED))
                is_unsettled[port] = true;
        }
    }
    return is_unsettled;
}

static bool *find_exempt_links(struct builder *builder, const bool *is_doubtful)
{
    const struct snapshot *fabric = builder->fabric;
    bool *is_exempt = g_new0(bool, fabric->port_count + 1);
    g_autofree bool *is_unsettled = find_unsettled_ports(builder);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t far = fabric->ports[port].peer;
        if (far == NO_INDEX || builder->draft->ports[port].peer != NO_INDEX ||
            builder->draft->ports[far].peer != NO_INDEX)
            continue;
        uint32_t a = fabric->ports[port].node, b = fabric->ports[far].node;
        bool is_unclear =
            is_unsettled[port] || is_unsettled[far] || is_doubtful[a] || is_doubtful[b];
        is_exempt[port] = is_unclear || !builder->covers[sort_of(builder, a, b)];
        builder->is_wanted[a] |= is_unsettled[far] || is_doubtful[a];
    }
    return is_exempt;
}

static bool has_covered_link(const struct snapshot *fabric, const struct node *node,
                             const bool *is_exempt)
{
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (fabric->ports[port].peer != NO_INDEX && !is_exempt[port])
            return true;
    return false;
}

static void choose_nodes(struct builder *builder, const bool *is_exempt)
{
    for (uint32_t index = 0; index < builder->draft->node_count; index++) {
        struct node *node = &builder->draft->nodes[index];
        if (builder->is_wanted[index])
            node->absent_at_us = 0;
        else if (index >= builder->fabric->node_count || builder->lists[node->type] ||
                 has_covered_link(builder->fabric, node, is_exempt))
            snapshot_drop_node(builder->draft, index);
    }
}

/* Sealing moves the nodes, and the claims follow them. */
static void seal(struct builder *builder)
{
    struct snapshot *draft = builder->draft;
    g_autofree uint64_t *guids = g_new(uint64_t, draft->node_count + 1);
    for (uint32_t node = 0; node < draft->node_count; node++)
        guids[node] = draft->nodes[node].guid;
    snapshot_seal(draft, SNAPSHOT_LONG_AGO_US + 1);
    for (unsigned i = 0; i < builder->claims->len; i++)
        for (struct location *end = claim_at(builder, i)->ends;
             end < claim_at(builder, i)->ends + 2; end++)
            if (end->node != NO_INDEX)
                end->node = snapshot_find_node(draft, guids[end->node]);
}

static void unplug_everything(struct snapshot *draft)
{
    for (struct port *port = draft->ports; port < draft->ports + draft->port_count; port++) {
        port->peer = port->lost_peer = NO_INDEX;
        port->state = PORT_DOWN;
        port->physical_state = PHYSICAL_UNKNOWN;
    }
}

static bool *find_spine_chips(const struct snapshot *draft)
{
    bool *is_spine_chip = g_new(bool, draft->node_count + 1);
    for (uint32_t node = 0; node < draft->node_count; node++) {
        g_autoptr(ChassisSlot) slot = chassis_slot_of(&draft->nodes[node]);
        is_spine_chip[node] = slot && slot->is_spine;
    }
    return is_spine_chip;
}

struct expectation expectation_make(const struct plan *plan, const struct snapshot *fabric,
                                    GPtrArray *findings)
{
    struct snapshot *draft = snapshot_copy_topology(fabric);
    g_autofree bool *is_doubtful = g_new0(bool, fabric->known_node_count + 1);
    GArray *claims = claims_make(plan, fabric, draft, is_doubtful, findings);
    unplug_everything(draft);

    g_autofree struct claim **owner = g_new0(struct claim *, draft->port_count + 1);
    g_autofree bool *is_spine_chip = find_spine_chips(draft);
    g_autofree bool *is_wanted = g_new0(bool, draft->node_count + 1);
    struct builder builder = {
        fabric, draft, claims, owner, is_spine_chip, is_wanted, .findings = findings};
    place_cables(&builder);
    for (unsigned i = 0; i < claims->len; i++)
        take_claim(&builder, claim_at(&builder, i));
    bool *is_exempt = find_exempt_links(&builder, is_doubtful);
    choose_nodes(&builder, is_exempt);
    seal(&builder);
    return (struct expectation){draft, claims, is_exempt};
}

void expectation_clear(struct expectation *expectation)
{
    snapshot_unref(expectation->snapshot);
    g_array_unref(expectation->claims);
    g_free(expectation->is_exempt);
}
