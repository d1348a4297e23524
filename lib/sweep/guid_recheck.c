#include "sweep/guid_recheck.h"

#include "sweep/errands.h"

/* Each round asks the claimant, and then looks at the node that it claims to be. */
enum { ROUNDS = 3, STEPS = 2 * ROUNDS };

/* How the node that we know can be shown to be another device. */
enum proof {
    PROOF_NONE,
    PROOF_OTHER_SHAPE,     /* it is still there, with another type or number of ports */
    PROOF_OTHER_CABLE,     /* the claimed port still answers at the end of another cable */
    PROOF_OTHER_NEIGHBOUR, /* the claimed switch port leads elsewhere */
    PROOF_PORT_DOWN,
};

struct errand {
    uint32_t facing; /* the port that leads to the claimant */
    struct port_key claimed;
    enum proof proof;
    struct errand_step look;
    unsigned steps;
    bool refuted;
};

static struct errand_step through(const struct snapshot *fabric, uint32_t port)
{
    return (struct errand_step){port, WIRE_NODE_INFO, .exit_port = fabric->ports[port].number};
}

static bool can_send_through(const struct snapshot *fabric, uint32_t port)
{
    return port != NO_INDEX && (snapshot_node_of(fabric, port)->type == NODE_SWITCH ||
                                port == snapshot_find_port(fabric, fabric->local));
}

static void plan_proof(struct errand *errand, const struct snapshot *fabric,
                       const struct node_info *claim)
{
    uint32_t index = snapshot_find_node(fabric, claim->guid);
    errand->claimed = (struct port_key){claim->guid, claim->arrival_port};
    if (index == NO_INDEX)
        return;
    const struct node *node = &fabric->nodes[index];
    uint32_t port = node_port(node, claim->arrival_port);
    if (node->type != claim->type || node->port_count != claim->port_count) {
        port = node->first_port;
        while (port + 1 < node_end_port(node) && fabric->ports[port].peer == NO_INDEX)
            port++;
        errand->proof = PROOF_OTHER_SHAPE;
        errand->look = (struct errand_step){port, WIRE_NODE_INFO};
    } else if (can_send_through(fabric, fabric->ports[port].peer)) {
        errand->proof = PROOF_OTHER_CABLE;
        errand->look = through(fabric, fabric->ports[port].peer);
    } else if (node->type == NODE_SWITCH && fabric->ports[port].peer != NO_INDEX) {
        errand->proof = PROOF_OTHER_NEIGHBOUR;
        errand->look = through(fabric, port);
    } else if (node->type == NODE_SWITCH && fabric->ports[port].state == PORT_DOWN) {
        errand->proof = PROOF_PORT_DOWN;
        errand->look = (struct errand_step){port, WIRE_PORT_INFO, claim->arrival_port};
    }
}

static bool is_from(const struct node_info *info, struct port_key port)
{
    return info->guid == port.guid && info->arrival_port == port.number;
}

static bool proves(const struct errand *errand, const struct snapshot *fabric,
                   const uint8_t *payload)
{
    struct port port = {.number = errand->claimed.number};
    struct node_info info;
    if (errand->proof == PROOF_PORT_DOWN)
        return wire_decode_port_info(payload, NULL, &port) && !port_is_up(&port);
    if (!wire_decode_node_info(payload, &info))
        return false;
    if (errand->proof == PROOF_OTHER_SHAPE)
        return info.guid == errand->claimed.guid;
    if (errand->proof == PROOF_OTHER_CABLE)
        return is_from(&info, errand->claimed);
    return !is_from(&info, snapshot_port_key(fabric, errand->facing));
}

static bool next(void *pointer, const struct snapshot *fabric, struct errand_step *step)
{
    const struct errand *errand = pointer;
    *step = errand->steps % 2 ? errand->look : through(fabric, errand->facing);
    return !errand->refuted && errand->steps < STEPS;
}

static void take(void *pointer, const struct snapshot *fabric, const uint8_t *payload)
{
    struct errand *errand = pointer;
    struct node_info claim;
    if (errand->steps % 2) {
        errand->refuted = !proves(errand, fabric, payload);
    } else if (wire_decode_node_info(payload, &claim) && claim.arrival_port) {
        if (!errand->steps)
            plan_proof(errand, fabric, &claim);
        errand->refuted = !errand->proof || !is_from(&claim, errand->claimed);
    } else {
        errand->refuted = true;
    }
    errand->steps += !errand->refuted;
}

void guid_recheck(struct mad_engine *smp_engine, struct silences *silences, struct snapshot *fabric,
                  struct mad_watcher watcher)
{
    static const struct errand_ops ops = {next, take};
    g_autoptr(GArray) errands = g_array_new(FALSE, FALSE, sizeof(struct errand));
    for (uint32_t index = 0; index < fabric->known_port_count; index++) {
        struct port *port = &fabric->ports[index];
        port->duplicate_guid = 0;
        if (index < fabric->port_count && port->number && port->peer == NO_INDEX &&
            port_is_up(port) && can_send_through(fabric, index) &&
            !silences_hold(silences, snapshot_port_key(fabric, index), 0))
            g_array_append_val(errands, ((struct errand){index}));
    }
    GQueue waiting = G_QUEUE_INIT;
    for (unsigned i = 0; i < errands->len; i++)
        g_queue_push_tail(&waiting, &g_array_index(errands, struct errand, i));
    errands_run(smp_engine, fabric, &ops, &waiting, watcher);
    g_queue_clear(&waiting);

    for (unsigned i = 0; i < errands->len; i++) {
        const struct errand *errand = &g_array_index(errands, struct errand, i);
        if (errand->steps == STEPS)
            fabric->ports[errand->facing].duplicate_guid = errand->claimed.guid;
    }
}
