#include "sim/picture.h"

static bool is_reached(struct sim *sim, uint32_t port)
{
    const struct port *addressed = &sim->fabric->ports[snapshot_addressed_port(sim->fabric, port)];
    return port_has_lid(addressed) && sim_find_lid(sim, addressed->lid) != NO_INDEX;
}

static void read_port(struct sim *sim, uint32_t port, struct reading *reading)
{
    const struct sim_node *traits = &sim->nodes[sim->fabric->ports[port].node];
    reading->wanted = port_is_up(&sim->fabric->ports[port]);
    if (!reading->wanted || traits->silent || traits->counters_silent)
        return;
    const uint64_t *counts = sim_counts(sim, port);
    struct sample sample = {.kind = FABRIC_OMNI_PATH};
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        sample.present |= counter_exists(counter, FABRIC_OMNI_PATH) ? COUNTER_BIT(counter) : 0;
        sample.value[counter] = counts[counter];
    }
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        reading_advance(reading, group, &sample, sim_now_us(sim));
}

struct snapshot *sim_picture(struct sim *sim, bool with_counters)
{
    struct snapshot *picture = snapshot_copy_topology(sim->fabric);
    if (with_counters)
        snapshot_add_readings(picture);
    for (uint32_t index = 0; index < picture->node_count; index++) {
        const struct node *node = &picture->nodes[index];
        bool any_reached = false;
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            any_reached |= is_reached(sim, port);
            if (picture->ports[port].state == PORT_DOWN)
                picture->ports[port].rate = (struct rate){0};
            if (with_counters)
                read_port(sim, port, &picture->readings[port]);
        }
        if (!any_reached)
            snapshot_drop_node(picture, index);
    }
    for (uint32_t i = 0; i < picture->manager_count; i++)
        picture->managers[i].activity_count += (sim_now_us(sim) - sim->started_at_us) / 1000;
    picture->local = snapshot_port_key(sim->fabric, sim->local);
    picture->sa_state = SA_ANSWERING;
    snapshot_seal(picture, SNAPSHOT_LONG_AGO_US + 1);
    return picture;
}
