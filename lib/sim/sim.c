#include "sim/sim.h"

#include "sim/transport.h"

#include <string.h>

enum { BYTES_PER_PACKET = 2048, PACKETS_PER_MULTICAST = 1000, BYTES_PER_WAIT_TICK = 8 };
enum { DEFAULT_PKEY = 0xffff };
static const double CONGESTED_UTILIZATION = 0.8;
static const uint64_t DEFAULT_GID_PREFIX = UINT64_C(0xfe80000000000000);
static const uint32_t MODERN_PMA =
    WIRE_PMA_EXTENDED | WIRE_PMA_TRANSMIT_WAIT | WIRE_PMA_QP1_DROPPED | WIRE_PMA_EXTENDED_ERRORS;

int64_t sim_now_us(const struct sim *sim)
{
    return sim->clock_us ? *sim->clock_us : g_get_monotonic_time();
}

static void count_traffic(uint64_t *counts, bool transmit, double bytes)
{
    uint64_t packets = bytes / BYTES_PER_PACKET, multicast = packets / PACKETS_PER_MULTICAST;
    counts[transmit ? COUNTER_TRANSMIT_DATA : COUNTER_RECEIVE_DATA] += (uint64_t)(bytes / 4);
    counts[transmit ? COUNTER_TRANSMIT_PACKETS : COUNTER_RECEIVE_PACKETS] += packets;
    counts[transmit ? COUNTER_UNICAST_TRANSMIT_PACKETS : COUNTER_UNICAST_RECEIVE_PACKETS] +=
        packets - multicast;
    counts[transmit ? COUNTER_MULTICAST_TRANSMIT_PACKETS : COUNTER_MULTICAST_RECEIVE_PACKETS] +=
        multicast;
}

uint64_t *sim_counts(struct sim *sim, uint32_t index)
{
    struct sim_port *port = &sim->ports[index];
    uint32_t peer = sim->fabric->ports[index].peer;
    int64_t now_us = sim_now_us(sim);
    double seconds = (now_us - port->settled_at_us) / 1e6;
    port->settled_at_us = now_us;
    if (peer == NO_INDEX)
        return port->counts;

    double capacity = rate_gbps(sim->fabric->ports[index].rate) * 1e9 / 8 * seconds;
    count_traffic(port->counts, true, capacity * port->utilization);
    count_traffic(port->counts, false, capacity * sim->ports[peer].utilization);
    if (port->utilization > CONGESTED_UTILIZATION)
        port->counts[COUNTER_TRANSMIT_WAIT] +=
            (uint64_t)(capacity * (port->utilization - CONGESTED_UTILIZATION) /
                       BYTES_PER_WAIT_TICK);
    port->error_carry += port->symbol_errors_per_second * seconds;
    uint64_t errors = port->error_carry;
    port->counts[COUNTER_SYMBOL_ERROR] += errors;
    port->error_carry -= errors;
    return port->counts;
}

static void settle_link(struct sim *sim, uint32_t port)
{
    sim_counts(sim, port);
    if (sim->fabric->ports[port].peer != NO_INDEX)
        sim_counts(sim, sim->fabric->ports[port].peer);
}

static void set_link_state(struct port *port, bool up)
{
    port->state = up ? PORT_ACTIVE : PORT_DOWN;
    port->physical_state = up ? PHYSICAL_LINK_UP : PHYSICAL_POLLING;
}

static void note_change(struct sim *sim)
{
    g_clear_pointer(&sim->port_by_lid, g_free);
    sim->routed = false;
}

void sim_unplug(struct sim *sim, uint32_t port)
{
    uint32_t ends[] = {port, sim->fabric->ports[port].peer};
    if (ends[1] == NO_INDEX)
        return;
    for (size_t end = 0; end < G_N_ELEMENTS(ends); end++) {
        sim_counts(sim, ends[end])[COUNTER_LINK_DOWNED]++;
        set_link_state(&sim->fabric->ports[ends[end]], false);
    }
    snapshot_lose_link(sim->fabric, port, SNAPSHOT_LONG_AGO_US);
    note_change(sim);
}

void sim_plug(struct sim *sim, uint32_t a, uint32_t b)
{
    struct port *near = &sim->fabric->ports[a], *far = &sim->fabric->ports[b];
    sim_counts(sim, a);
    sim_counts(sim, b);
    snapshot_connect(sim->fabric, a, b);
    near->rate = far->rate = rate_best(near->widths_enabled & far->widths_enabled,
                                       near->speeds_enabled & far->speeds_enabled);
    set_link_state(near, true);
    set_link_state(far, true);
    note_change(sim);
}

void sim_set_rate(struct sim *sim, uint32_t port, struct rate rate)
{
    uint32_t ends[] = {port, sim->fabric->ports[port].peer};
    for (size_t end = 0; end < G_N_ELEMENTS(ends); end++) {
        sim_counts(sim, ends[end])[COUNTER_LINK_ERROR_RECOVERY]++;
        sim->fabric->ports[ends[end]].rate = rate;
    }
}

static void raise_top_lid(struct sim *sim, uint32_t index)
{
    const struct port *port = &sim->fabric->ports[index];
    unsigned last = MIN(port->lid + (1U << port->lmc) - 1, LID_MAX_UNICAST);
    if (port_has_lid(port))
        sim->top_lid = MAX(sim->top_lid, last);
}

void sim_set_lid(struct sim *sim, uint32_t port, uint16_t lid)
{
    sim->fabric->ports[snapshot_addressed_port(sim->fabric, port)].lid = lid;
    raise_top_lid(sim, snapshot_addressed_port(sim->fabric, port));
    note_change(sim);
}

void sim_set_traffic(struct sim *sim, uint32_t port, double utilization)
{
    settle_link(sim, port);
    sim->ports[port].utilization = utilization;
}

void sim_set_symbol_error_rate(struct sim *sim, uint32_t port, double per_second)
{
    sim_counts(sim, port);
    sim->ports[port].symbol_errors_per_second = per_second;
}

void sim_clear_counters(struct sim *sim, uint32_t port)
{
    memset(sim_counts(sim, port), 0, sizeof sim->ports[port].counts);
}

void sim_hand_over(struct sim *sim, uint32_t port)
{
    sim->manager = port;
    sim->fabric->ports[port].capabilities |= WIRE_PORT_IS_SM;
}

static void note_lid(struct sim *sim, uint32_t port)
{
    const struct port *addressed = &sim->fabric->ports[snapshot_addressed_port(sim->fabric, port)];
    if (port_has_lid(addressed))
        sim->port_by_lid[addressed->lid] = port;
}

static void route_lids(struct sim *sim)
{
    const struct snapshot *fabric = sim->fabric;
    sim->port_by_lid = g_new(uint32_t, UINT16_MAX + 1);
    memset(sim->port_by_lid, 0xff, (UINT16_MAX + 1) * sizeof *sim->port_by_lid);
    g_autofree bool *entered = g_new0(bool, fabric->node_count);
    g_autoptr(GArray) arrivals = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(arrivals, sim->local);
    if (fabric->ports[sim->local].peer != NO_INDEX)
        g_array_append_val(arrivals, fabric->ports[sim->local].peer);

    for (unsigned next = 0; next < arrivals->len; next++) {
        uint32_t arrival = g_array_index(arrivals, uint32_t, next);
        const struct node *node = snapshot_node_of(fabric, arrival);
        if (entered[fabric->ports[arrival].node])
            continue;
        note_lid(sim, arrival);
        if (node->type != NODE_SWITCH)
            continue;
        entered[fabric->ports[arrival].node] = true;
        for (uint32_t port = node->first_port; port < node_end_port(node); port++)
            if (fabric->ports[port].peer != NO_INDEX)
                g_array_append_val(arrivals, fabric->ports[port].peer);
    }
}

uint32_t sim_find_lid(struct sim *sim, uint16_t lid)
{
    if (!sim->port_by_lid)
        route_lids(sim);
    return sim->port_by_lid[lid];
}

static void mend_lids(struct snapshot *fabric)
{
    g_autofree bool *taken = g_new0(bool, UINT16_MAX + 1);
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        struct port *port = &fabric->ports[index];
        if (snapshot_addressed_port(fabric, index) != index || !port_has_lid(port) ||
            taken[port->lid])
            port->lid = 0;
        taken[port->lid] = true;
    }
    unsigned next = 1;
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        struct port *port = &fabric->ports[index];
        if (port->lid || snapshot_addressed_port(fabric, index) != index ||
            (port->number && port->peer == NO_INDEX))
            continue;
        while (next <= LID_MAX_UNICAST && taken[next])
            next++;
        port->lid = next <= LID_MAX_UNICAST ? next++ : 0;
    }
}

/* A dump gives only what is active, so the port is taken to enable that and everything slower. */
static void fill_in_settings(struct sim *sim, uint32_t index)
{
    struct port *port = &sim->fabric->ports[index];
    struct rate rate = port->rate = snapshot_link_rate(sim->fabric, index);
    if (!port->widths_enabled)
        port->widths_enabled = RATE_BIT(1) | RATE_BIT(rate.lanes ? rate.lanes : 4);
    if (!port->speeds_enabled && sim->fabric->kind == FABRIC_INFINIBAND)
        port->speeds_enabled =
            (RATE_BIT((rate.speed ? rate.speed : SPEED_HDR) + 1) - 1) & ~RATE_BIT(SPEED_UNKNOWN);
    port->widths_supported |= port->widths_enabled;
    port->speeds_supported |= port->speeds_enabled;
    if (!port->guid)
        port->guid = snapshot_node_of(sim->fabric, index)->guid + port->number;
    if (!port->gid_prefix)
        port->gid_prefix = DEFAULT_GID_PREFIX;
    sim->ports[index].pkeys[0] = DEFAULT_PKEY;
    if (!(port->known & PORT_KNOWS_PKEY_ENFORCEMENT))
        port->enforces_pkey_inbound = port->enforces_pkey_outbound =
            snapshot_addressed_port(sim->fabric, index) != index;
    set_link_state(port, port->peer != NO_INDEX || !port->number);
    sim->ports[index].odd_speed = port->peer != NO_INDEX && !rate.speed;

    if (sim->fabric->kind != FABRIC_INFINIBAND)
        return;
    struct port *governor = &sim->fabric->ports[snapshot_addressed_port(sim->fabric, index)];
    if (port->speeds_supported >= RATE_BIT(SPEED_FDR))
        governor->capabilities |= WIRE_PORT_HAS_EXTENDED_SPEEDS;
    if (port->speeds_supported >= RATE_BIT(SPEED_XDR)) {
        governor->capabilities |= WIRE_PORT_HAS_MASK2;
        governor->capabilities2 |= WIRE_PORT2_HAS_EXTENDED_SPEEDS2;
    }
}

static uint32_t choose_local_port(const struct snapshot *snapshot)
{
    uint32_t local = snapshot_find_port(snapshot, snapshot->local);
    if (local != NO_INDEX &&
        (!snapshot->ports[local].number || snapshot->ports[local].peer != NO_INDEX))
        return snapshot_addressed_port(snapshot, local);
    for (uint32_t port = 0; port < snapshot->port_count; port++)
        if (snapshot_node_of(snapshot, port)->type == NODE_ADAPTER &&
            snapshot->ports[port].peer != NO_INDEX)
            return port;
    return 0;
}

struct sim *sim_new(const struct snapshot *snapshot, int64_t *clock_us, uint32_t seed)
{
    g_assert(snapshot->port_count);
    struct sim *sim = g_new0(struct sim, 1);
    sim->fabric = snapshot_copy_topology(snapshot);
    sim->nodes = g_new0(struct sim_node, sim->fabric->node_count);
    sim->ports = g_new0(struct sim_port, sim->fabric->port_count);
    sim->local = choose_local_port(snapshot);
    sim->clock_us = clock_us;
    sim->started_at_us = sim_now_us(sim);
    sim->random = g_rand_new_with_seed(seed);
    sim_transport_attach(sim);

    for (uint32_t node = 0; node < sim->fabric->node_count; node++)
        sim->nodes[node].pma_capabilities = MODERN_PMA;
    for (uint32_t port = 0; port < sim->fabric->port_count; port++) {
        fill_in_settings(sim, port);
        sim->ports[port].settled_at_us = sim->started_at_us;
        for (enum counter counter = 0; snapshot->readings && counter < COUNTER_COUNT; counter++)
            sim->ports[port].counts[counter] = reading_total(&snapshot->readings[port], counter);
    }
    mend_lids(sim->fabric);
    for (uint32_t port = 0; port < sim->fabric->port_count; port++)
        raise_top_lid(sim, port);
    sim_hand_over(sim, sim->local);
    return sim;
}
