#include "checks/routes/hop.h"

const char *const fate_names[FATE_COUNT] = {"forwarded", "delivered",    "unknown", "no-entry",
                                            "dead-port", "misdelivered", "loop"};

static enum fate fate_beyond(const struct snapshot *fabric, uint32_t index, uint32_t destination)
{
    const struct port *port = &fabric->ports[index];
    if (!port->number)
        return index == destination ? FATE_DELIVERED : FATE_MISDELIVERED;
    if (port->peer == NO_INDEX)
        return port->state == PORT_UNKNOWN || port->state == PORT_ACTIVE ? FATE_UNKNOWN
                                                                         : FATE_DEAD_PORT;
    if (!snapshot_link_forwards(fabric, index))
        return FATE_DEAD_PORT;
    if (snapshot_node_of(fabric, port->peer)->type == NODE_SWITCH)
        return FATE_FORWARDED;
    return port->peer == destination ? FATE_DELIVERED : FATE_MISDELIVERED;
}

struct hop hop_take(const struct snapshot *fabric, uint32_t node, unsigned exit,
                    uint32_t destination)
{
    uint32_t port = node_port(&fabric->nodes[node], exit);
    if (port == NO_INDEX)
        return (struct hop){exit == TABLE_UNKNOWN ? FATE_UNKNOWN : FATE_NO_ENTRY,
                            fabric->nodes[node].first_port};
    return (struct hop){fate_beyond(fabric, port, destination), port};
}

bool hop_is_destination(const struct snapshot *fabric, uint32_t port)
{
    return snapshot_addressed_port(fabric, port) == port && port_has_lid(&fabric->ports[port]) &&
           (!fabric->ports[port].number || snapshot_link_forwards(fabric, port));
}

bool *hop_lids_in_use(const struct snapshot *fabric)
{
    bool *in_use = g_new0(bool, TABLE_LID_COUNT);
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        const struct port *port = &fabric->ports[index];
        if (hop_is_destination(fabric, index))
            for (unsigned lid = port->lid; port_owns_lid(port, lid); lid++)
                in_use[lid] = true;
    }
    return in_use;
}
