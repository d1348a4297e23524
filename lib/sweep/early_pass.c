#include "sweep/early_pass.h"

struct snapshot *early_pass_start(struct counter_pass *pass, const struct snapshot *last,
                                  int64_t steady_us, const struct counter_plan *plan)
{
    struct snapshot *early = snapshot_copy_topology(last);
    early->steady_us = steady_us;
    snapshot_seal(early, 0);
    snapshot_carry_readings(early, last);
    counter_pass_start(pass, early, plan);
    return early;
}

static bool reached_the_right_ports(const struct snapshot *early, const struct snapshot *walked)
{
    for (uint32_t node = 0; node < early->known_node_count; node++)
        if (snapshot_recall_node(walked, early->nodes[node].guid) != node)
            return false;
    for (uint32_t port = 0; port < early->port_count; port++)
        if (snapshot_addressed_port(early, port) == port && port_has_lid(&early->ports[port]) &&
            early->ports[port].lid != walked->ports[port].lid)
            return false;
    return true;
}

void early_pass_hand_over(struct snapshot *early, struct snapshot *walked)
{
    if (reached_the_right_ports(early, walked))
        snapshot_take_readings(walked, early);
}
