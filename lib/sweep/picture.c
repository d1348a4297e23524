#include "sweep/picture.h"

static void remember_node(struct snapshot *fabric, const struct snapshot *last,
                          const struct node *old, int64_t wall_us)
{
    uint32_t index = snapshot_add_node(fabric, old->guid, old->type, old->port_count);
    if (index == NO_INDEX)
        return;
    struct node *node = &fabric->nodes[index];
    uint32_t first_port = node->first_port;
    node_release(node);
    *node = *old;
    node_acquire(node);
    node->first_port = first_port;
    node->absent_at_us = old->absent_at_us ? old->absent_at_us : wall_us;
    for (uint32_t port = first_port; port < node_end_port(node); port++) {
        struct port *copy = &fabric->ports[port];
        *copy = last->ports[old->first_port + port - first_port];
        copy->node = index;
        copy->peer = copy->lost_peer = NO_INDEX;
    }
}

/* Unless either of its ports has found another use. */
static void remember_link(struct snapshot *fabric, const struct snapshot *last, uint32_t old,
                          int64_t wall_us)
{
    const struct port *was = &last->ports[old];
    uint32_t near = snapshot_recall_port(fabric, snapshot_port_key(last, old));
    uint32_t far = snapshot_recall_port(fabric, snapshot_port_key(last, port_far_end(was)));
    if (near == NO_INDEX || far == NO_INDEX || fabric->ports[near].peer != NO_INDEX ||
        fabric->ports[far].peer != NO_INDEX)
        return;
    snapshot_connect(fabric, near, far);
    snapshot_lose_link(fabric, near, was->peer == NO_INDEX ? was->lost_at_us : wall_us);
}

struct snapshot *picture_topology(const struct snapshot *picture, const struct snapshot *last,
                                  int64_t wall_us)
{
    struct snapshot *fabric = snapshot_copy_topology(picture);
    for (uint32_t node = 0; node < last->known_node_count; node++)
        if (snapshot_recall_node(fabric, last->nodes[node].guid) == NO_INDEX)
            remember_node(fabric, last, &last->nodes[node], wall_us);
    for (uint32_t port = 0; port < last->known_port_count; port++)
        if (port_far_end(&last->ports[port]) < port)
            remember_link(fabric, last, port, wall_us);
    return fabric;
}

static void advance(struct reading *reading, const struct reading *seen, enum fabric_kind kind)
{
    struct sample sample = {seen->has_total, seen->wide, .kind = kind};
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        sample.value[counter] = reading_raw(seen, counter);
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        reading_advance(reading, group, &sample, seen->read_at_us[group]);
}

void picture_advance_readings(struct snapshot *fabric, const struct snapshot *picture,
                              const struct snapshot *last)
{
    snapshot_carry_readings(fabric, last);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        struct reading *reading = &fabric->readings[port];
        const struct reading *seen =
            &picture->readings[snapshot_find_port(picture, snapshot_port_key(fabric, port))];
        reading->wanted = seen->wanted && !snapshot_node_of(fabric, port)->excluded;
        if (reading->wanted && reading_is_fresh(seen))
            advance(reading, seen, fabric->kind);
    }
}
