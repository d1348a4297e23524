#include "sweep/presence.h"

void presence_settle(struct snapshot *fabric, uint32_t own_node, int64_t wall_us)
{
    g_autofree bool *present = g_new0(bool, fabric->node_count);
    g_autofree uint32_t *queue = g_new(uint32_t, fabric->node_count);
    uint32_t queued = 0;
    present[own_node] = true;
    queue[queued++] = own_node;
    for (uint32_t next = 0; next < queued; next++) {
        const struct node *node = &fabric->nodes[queue[next]];
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            uint32_t far = fabric->ports[port].peer;
            /* An adapter forwards nothing, so its other ports are no way in. */
            bool forwards =
                node->type == NODE_SWITCH ||
                (queue[next] == own_node && fabric->ports[port].number == fabric->local.number);
            if (forwards && far != NO_INDEX && !present[fabric->ports[far].node]) {
                present[fabric->ports[far].node] = true;
                queue[queued++] = fabric->ports[far].node;
            }
        }
    }
    for (uint32_t index = 0; index < fabric->node_count; index++) {
        struct node *node = &fabric->nodes[index];
        if (present[index])
            node->absent_at_us = 0;
        else if (!node->absent_at_us)
            node->absent_at_us = wall_us;
        node->silent &= present[index];
    }
}
