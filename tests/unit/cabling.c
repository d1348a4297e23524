#include "cabling.h"

#include <string.h>

enum { LOST_AT_US = 1000 };

uint32_t cabling_add_node(struct snapshot *fabric, enum node_type type, const char *name,
                          unsigned ports)
{
    uint32_t index = snapshot_add_node(fabric, fabric->node_count + 1, type, ports);
    node_set_description(&fabric->nodes[index], name, strlen(name));
    return index;
}

void cabling_set_up(struct port *port, bool is_up)
{
    port->state = is_up ? PORT_ACTIVE : PORT_DOWN;
    port->physical_state = is_up ? PHYSICAL_LINK_UP : PHYSICAL_POLLING;
}

void cabling_plug(struct snapshot *fabric, uint32_t a, uint32_t b)
{
    snapshot_connect(fabric, a, b);
    cabling_set_up(&fabric->ports[a], true);
    cabling_set_up(&fabric->ports[b], true);
}

uint32_t cabling_lose(struct snapshot *fabric, uint32_t port)
{
    uint32_t far = fabric->ports[port].peer;
    snapshot_lose_link(fabric, port, LOST_AT_US);
    cabling_set_up(&fabric->ports[port], false);
    cabling_set_up(&fabric->ports[far], false);
    return far;
}

uint32_t cabling_pull(struct snapshot *fabric, uint32_t port)
{
    uint32_t far = cabling_lose(fabric, port);
    fabric->ports[port].lost_peer = fabric->ports[far].lost_peer = NO_INDEX;
    return far;
}

bool cabling_is_subject(const struct snapshot *fabric, const struct finding *finding, uint32_t port,
                        bool exactly)
{
    struct port_key key = snapshot_port_key(fabric, port);
    for (unsigned i = 0; i < finding->subjects->len; i++) {
        const struct subject *subject = &g_array_index(finding->subjects, struct subject, i);
        if (subject->guid == key.guid &&
            (subject->port == key.number || (!exactly && subject->port == SUBJECT_WHOLE_NODE)))
            return true;
    }
    return false;
}
