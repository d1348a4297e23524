#include "sim/demo.h"

#include "sim/fat_tree.h"

#include <math.h>
#include <string.h>

enum { DEMO_RADIX = 16, DEMO_PODS = 4, DEMO_SEED = 1, CYCLE_SECONDS = 900 };

enum fault_kind { SYMBOL_ERRORS, SLOW_LINK, PULLED_CABLE, SILENT_NODE };

static const struct fault {
    enum fault_kind kind;
    const char *node;
    unsigned port;
    unsigned from_second, to_second; /* of each cycle */
} faults[] = {
    {SYMBOL_ERRORS, "leaf1-3", 11, 0, 240}, {SLOW_LINK, "leaf2-5", 4, 0, 400},
    {PULLED_CABLE, "leaf3-1", 14, 30, 150}, {SILENT_NODE, "gpu100 mlx5_0", 1, 200, 320},
    {PULLED_CABLE, "leaf0-6", 2, 500, 560},
};

static uint32_t find_port(const struct snapshot *fabric, const char *name, unsigned number)
{
    uint32_t node = 0;
    while (strcmp(fabric->nodes[node].name, name) != 0)
        node++;
    return node_port(&fabric->nodes[node], number);
}

static void apply_fault(struct sim *sim, const struct fault *fault, bool active)
{
    uint32_t index = find_port(sim->fabric, fault->node, fault->port);
    const struct port *port = &sim->fabric->ports[index];
    uint8_t lanes = active ? 2 : 4;
    switch (fault->kind) {
    case SYMBOL_ERRORS:
        sim_set_symbol_error_rate(sim, index, active ? 400 : 0);
        break;
    case SLOW_LINK:
        if (port->rate.lanes != lanes)
            sim_set_rate(sim, index, (struct rate){lanes, port->rate.speed});
        break;
    case PULLED_CABLE:
        if (active)
            sim_unplug(sim, index);
        else if (port->peer == NO_INDEX)
            sim_plug(sim, index, port->lost_peer);
        break;
    case SILENT_NODE:
        sim->nodes[port->node].silent = active;
        break;
    }
}

static double age_seconds(const struct sim *sim)
{
    return (sim_now_us(sim) - sim->started_at_us) / 1e6;
}

/* Slow waves, out of step from switch to switch, as jobs start and end. */
static void vary_traffic(struct sim *sim)
{
    double seconds = age_seconds(sim);
    for (uint32_t index = 0; index < sim->fabric->port_count; index++) {
        const struct port *port = &sim->fabric->ports[index];
        double wave = sin(seconds / 90 + port->node * 0.7);
        sim_set_traffic(sim, index,
                        0.45 + 0.35 * wave + g_rand_double_range(sim->random, -0.1, 0.1));
    }
}

static void play(struct sim *sim)
{
    unsigned second = fmod(age_seconds(sim), CYCLE_SECONDS);
    vary_traffic(sim);
    for (const struct fault *fault = faults; fault < faults + G_N_ELEMENTS(faults); fault++)
        apply_fault(sim, fault, second >= fault->from_second && second < fault->to_second);
}

struct sim *sim_demo_new(const struct snapshot *snapshot, int64_t *clock_us)
{
    g_autoptr(Snapshot) tree = snapshot ? NULL : sim_fat_tree(DEMO_RADIX, DEMO_PODS, SPEED_NDR);
    struct sim *sim = sim_new(snapshot ? snapshot : tree, clock_us, DEMO_SEED);
    sim->before_sweep = snapshot ? vary_traffic : play;
    return sim;
}
