#include "sim/transport.h"

#include "model/error.h"
#include "sim/agents.h"
#include "sim/picture.h"

#include <errno.h>
#include <infiniband/mad.h>
#include <string.h>

struct delivery {
    int64_t due_us;
    enum mad_channel channel;
    uint32_t node; /* that it counts against, or NO_INDEX */
    bool ends_request, fills_buffer;
    struct mad_packet packet;
};

static bool happens(struct sim *sim, double chance)
{
    return chance > 0 && g_rand_double(sim->random) < chance;
}

/* Returns the port at which a directed-route SMP arrives, or NO_INDEX. */
static uint32_t follow_route(const struct sim *sim, uint8_t *mad)
{
    uint8_t path[WIRE_MAX_HOPS + 1];
    mad_get_array(mad, 0, IB_DRSMP_PATH_F, path);
    unsigned hops = MIN(mad_get_field(mad, 0, IB_DRSMP_HOPCNT_F), WIRE_MAX_HOPS);
    uint32_t at = sim->local;
    for (unsigned hop = 1; hop <= hops && at != NO_INDEX; hop++) {
        const struct node *node = snapshot_node_of(sim->fabric, at);
        uint32_t exit = node_port(node, path[hop]);
        bool forwards = node->type == NODE_SWITCH ? !sim->nodes[sim->fabric->ports[at].node].silent
                                                  : hop == 1 && exit == sim->local;
        at = forwards && exit != NO_INDEX ? sim->fabric->ports[exit].peer : NO_INDEX;
    }
    return at;
}

static uint32_t find_target(struct sim *sim, enum mad_channel channel, const struct mad_address *to,
                            uint8_t *mad)
{
    unsigned class = mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F);
    bool general =
        class == WIRE_CLASS_PMA || class == WIRE_CLASS_SA || class == WIRE_CLASS_DEVICE_MANAGEMENT;
    if (general != (channel == MAD_GSI) || happens(sim, sim->conditions.loss))
        return NO_INDEX;
    unsigned buffer = sim->conditions.vl15_buffer;
    if (channel == MAD_SMI && buffer && sim->smps_in_buffers >= buffer) {
        sim_counts(sim, sim->local)[COUNTER_VL15_DROPPED]++;
        return NO_INDEX;
    }
    if (class == WIRE_CLASS_SMP)
        return follow_route(sim, mad);
    return sim->manager == NO_INDEX ? NO_INDEX : sim_find_lid(sim, to->lid);
}

static void corrupt(struct sim *sim, struct mad_packet *packet)
{
    switch (g_rand_int_range(sim->random, 0, 3)) {
    case 0:
        packet->length = g_rand_int_range(sim->random, MAD_HEADER_BYTES, MAD_BYTES);
        break;
    case 1:
        mad_set_field(packet->bytes, 0, IB_MAD_ATTRID_F,
                      g_rand_int_range(sim->random, 0x100, 0x200));
        break;
    default:
        mad_set_field(packet->bytes, 0, IB_MAD_RESPONSE_F, 0);
    }
}

static int compare_due_times(const void *left, const void *right, void *unused)
{
    const struct delivery *a = left, *b = right;
    return (a->due_us > b->due_us) - (a->due_us < b->due_us);
}

static void schedule(struct sim *sim, const struct delivery *delivery)
{
    g_sequence_insert_sorted(sim->deliveries, g_memdup2(delivery, sizeof *delivery),
                             compare_due_times, NULL);
}

/* Returns when the reply would arrive, or INT64_MAX if there is none. */
static int64_t serve(struct sim *sim, uint32_t port, const struct mad_address *to,
                     struct delivery *delivery)
{
    uint8_t *mad = delivery->packet.bytes;
    struct sim_node *node = &sim->nodes[sim->fabric->ports[port].node];
    node->received[delivery->channel]++;
    if (delivery->channel == MAD_GSI || mad_get_field(mad, 0, IB_MAD_ATTRID_F) != WIRE_NODE_INFO) {
        delivery->node = sim->fabric->ports[port].node;
        node->in_flight[delivery->channel]++;
        sim->stats.peak_per_device =
            MAX(sim->stats.peak_per_device, node->in_flight[delivery->channel]);
    }
    if (!sim_agents_answer(sim, port, to, mad))
        return INT64_MAX;
    node->free_at_us =
        MAX(node->free_at_us, sim_now_us(sim)) + sim->conditions.service_us + node->service_us;
    return node->free_at_us + sim->conditions.round_trip_us;
}

static int send_mad(struct mad_transport *transport, enum mad_channel channel,
                    const struct mad_address *to, const uint8_t *mad, int timeout_ms)
{
    struct sim *sim = (struct sim *)transport;
    if (sim->conditions.port_gone)
        return -ENODEV;
    struct delivery delivery = {.channel = channel, .node = NO_INDEX, .ends_request = true};
    memcpy(delivery.packet.bytes, mad, MAD_BYTES);
    sim->stats.sent[channel]++;
    sim->stats.not_gets +=
        mad_get_field(delivery.packet.bytes, 0, IB_MAD_METHOD_F) != IB_MAD_METHOD_GET;
    if (happens(sim, sim->conditions.vanishing))
        return 0;

    uint32_t port = find_target(sim, channel, to, delivery.packet.bytes);
    int64_t reply_at_us = port == NO_INDEX ? INT64_MAX : serve(sim, port, to, &delivery);
    int64_t expiry_us = sim_now_us(sim) + timeout_ms * 1000L;
    delivery.due_us = MIN(reply_at_us, expiry_us);
    delivery.packet.expired = reply_at_us > expiry_us;
    delivery.packet.length = delivery.packet.expired ? MAD_HEADER_BYTES : MAD_BYTES;
    if (delivery.packet.expired)
        memcpy(delivery.packet.bytes, mad, MAD_BYTES);
    else if (happens(sim, sim->conditions.corruption))
        corrupt(sim, &delivery.packet);
    delivery.fills_buffer = channel == MAD_SMI && !delivery.packet.expired;
    sim->smps_in_buffers += delivery.fills_buffer;
    schedule(sim, &delivery);
    sim->stats.in_flight[channel]++;
    sim->stats.peak[channel] = MAX(sim->stats.peak[channel], sim->stats.in_flight[channel]);

    if (happens(sim, sim->conditions.duplication)) {
        delivery.ends_request = false;
        delivery.due_us += g_rand_int_range(sim->random, 1, G_USEC_PER_SEC / 10);
        schedule(sim, &delivery);
    }
    return 0;
}

static void wait_until(struct sim *sim, int64_t time_us)
{
    int64_t wait_us = time_us - sim_now_us(sim);
    if (wait_us > 0 && sim->clock_us)
        *sim->clock_us = time_us;
    else if (wait_us > 0)
        g_usleep(wait_us);
}

static void retire(struct sim *sim, GSequenceIter *place)
{
    const struct delivery *delivery = g_sequence_get(place);
    if (delivery->ends_request) {
        sim->stats.in_flight[delivery->channel]--;
        sim->smps_in_buffers -= delivery->fills_buffer;
        if (delivery->node != NO_INDEX)
            sim->nodes[delivery->node].in_flight[delivery->channel]--;
    }
    g_sequence_remove(place);
}

/* Both channels share one queue, as they share one descriptor on most adapters. */
static int receive_mad(struct mad_transport *transport, enum mad_channel channel,
                       struct mad_packet *packet, int timeout_ms)
{
    struct sim *sim = (struct sim *)transport;
    if (sim->conditions.port_gone) {
        while (!g_sequence_is_empty(sim->deliveries))
            retire(sim, g_sequence_get_begin_iter(sim->deliveries));
        return -ENODEV;
    }
    int64_t deadline_us = sim_now_us(sim) + timeout_ms * 1000L;
    GSequenceIter *first = g_sequence_get_begin_iter(sim->deliveries);
    const struct delivery *next = g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
    if (!next || next->due_us > deadline_us) {
        wait_until(sim, deadline_us);
        return 0;
    }
    wait_until(sim, next->due_us);
    *packet = next->packet;
    retire(sim, first);
    return 1;
}

static bool prepare(struct mad_transport *transport, GError **error)
{
    struct sim *sim = (struct sim *)transport;
    if (sim->before_sweep)
        sim->before_sweep(sim);
    return !sim->conditions.port_gone || error_set(error, "%s has gone", transport->name);
}

static struct snapshot *fetch(struct mad_transport *transport, bool with_counters,
                              struct mad_watcher watcher, GError **error)
{
    return sim_picture((struct sim *)transport, with_counters);
}

static int64_t now_us(struct mad_transport *transport)
{
    return sim_now_us((struct sim *)transport);
}

static void free_sim(struct mad_transport *transport)
{
    struct sim *sim = (struct sim *)transport;
    for (uint32_t node = 0; node < sim->fabric->node_count; node++)
        forwarding_table_unref(sim->nodes[node].table);
    snapshot_unref(sim->fabric);
    g_sequence_free(sim->deliveries);
    g_rand_free(sim->random);
    g_free(sim->nodes);
    g_free(sim->ports);
    g_free(sim->port_by_lid);
    g_free(sim);
}

void sim_transport_attach(struct sim *sim)
{
    static const struct mad_transport_ops ops[FABRIC_KIND_COUNT] = {
        [FABRIC_INFINIBAND] = {prepare, send_mad, receive_mad, now_us, free_sim},
        [FABRIC_OMNI_PATH] = {prepare, .now_us = now_us, .free = free_sim, .fetch = fetch},
    };
    sim->transport =
        (struct mad_transport){&ops[sim->fabric->kind], "the simulated port", .simulated = true,
                               .has_one_queue = true, .kind = sim->fabric->kind};
    sim->deliveries = g_sequence_new(g_free);
}
