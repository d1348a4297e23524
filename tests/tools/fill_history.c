/*
 * fill_history FABRIC DATABASE SECONDS INTERVAL [CONFIG]
 *
 * Stores that many seconds of made-up sweeps of a fabric file, ending now, through the daemon's own
 * store. Prints the number of port samples, and then the seconds that the store took.
 *
 * The traffic is a model. Every port is busy all the time, at a level that changes every hour or
 * so, with a tenth of noise in each sweep. Packet sizes wander by a few percent, a few packets are
 * multicast, a port waits while it is over 60% full, and one in 500 has symbol errors. Every ten
 * minutes a link goes down, or comes back.
 */
#include "config/config.h"
#include "formats/load.h"
#include "store/store.h"

#include <stdio.h>
#include <stdlib.h>

enum { JOB_SECONDS = 3600, FAULT_SECONDS = 600, FAULTY_ONE_IN = 500 };

struct flow {
    float level, packet_bytes;
    uint64_t data, packets, multicast, wait; /* in this sweep */
};

struct model {
    struct snapshot *fabric;
    struct flow *flows; /* by the port that transmits */
    uint64_t random;
    uint32_t unplugged;
};

/* From 0 to 1. GRand would take longer than the store that is being measured. */
static double uniform(struct model *model)
{
    model->random = model->random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(model->random >> 11) * 0x1p-53;
}

static void advance_flow(struct model *model, uint32_t port, double seconds)
{
    struct flow *flow = &model->flows[port];
    if (!flow->level || uniform(model) < seconds / JOB_SECONDS)
        *flow = (struct flow){0.05 + 0.85 * uniform(model), 512 + 3500 * uniform(model)};
    double capacity = rate_gbps(model->fabric->ports[port].rate) * 1e9 / 8 * seconds;
    double share = flow->level * (0.9 + 0.2 * uniform(model));
    flow->data = capacity * share / 4;
    flow->packets = capacity * share / (flow->packet_bytes * (0.98 + 0.04 * uniform(model)));
    flow->multicast = 2 * seconds * uniform(model);
    flow->wait = share > 0.6 ? capacity * (share - 0.6) / 8 * uniform(model) : 0;
}

static void count(struct reading *reading, enum counter counter, uint64_t delta)
{
    uint64_t total = reading_total(reading, counter) + delta;
    reading_set_total(reading, counter, total, total);
    reading_set_delta(reading, counter, delta);
}

/* The traffic counters come in pairs, transmit then receive. */
static void count_flow(struct reading *reading, unsigned side, const struct flow *flow)
{
    count(reading, COUNTER_TRANSMIT_DATA + side, flow->data);
    count(reading, COUNTER_TRANSMIT_PACKETS + side, flow->packets);
    count(reading, COUNTER_UNICAST_TRANSMIT_PACKETS + side, flow->packets - flow->multicast);
    count(reading, COUNTER_MULTICAST_TRANSMIT_PACKETS + side, flow->multicast);
}

static void begin_reading(struct reading *reading, enum fabric_kind kind)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        reading->state[counter] = counter_exists(counter, kind) ? COUNTER_OK : COUNTER_UNSUPPORTED;
        if (counter_exists(counter, kind))
            count(reading, counter, 0);
    }
}

static void read_port(struct model *model, uint32_t port)
{
    struct snapshot *fabric = model->fabric;
    struct reading *reading = &fabric->readings[port];
    if (!reading->has_delta)
        begin_reading(reading, fabric->kind);
    count_flow(reading, 0, &model->flows[port]);
    count_flow(reading, 1, &model->flows[fabric->ports[port].peer]);
    count(reading, COUNTER_TRANSMIT_WAIT, model->flows[port].wait);
    if (port % FAULTY_ONE_IN == 1)
        count(reading, COUNTER_SYMBOL_ERROR, 100 * uniform(model));
    int64_t now_us = fabric->steady_us - (int64_t)(20 * G_TIME_SPAN_MILLISECOND * uniform(model));
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++) {
        reading->interval_us[group] = now_us - reading->read_at_us[group];
        reading->read_at_us[group] = now_us;
    }
}

static void set_link_state(struct snapshot *fabric, uint32_t port, bool up)
{
    const uint32_t ends[] = {port, port_far_end(&fabric->ports[port])};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        fabric->ports[ends[i]].state = up ? PORT_ACTIVE : PORT_DOWN;
        fabric->ports[ends[i]].physical_state = up ? PHYSICAL_LINK_UP : PHYSICAL_POLLING;
        reading_expire(&fabric->readings[ends[i]]);
    }
}

static void toggle_fault(struct model *model)
{
    struct snapshot *fabric = model->fabric;
    uint32_t port = model->unplugged;
    if (port != NO_INDEX) {
        set_link_state(fabric, port, true);
        snapshot_connect(fabric, port, fabric->ports[port].lost_peer);
        model->unplugged = NO_INDEX;
        return;
    }
    do
        port = fabric->port_count * uniform(model);
    while (fabric->ports[port].peer == NO_INDEX);
    set_link_state(fabric, port, false);
    snapshot_lose_link(fabric, model->unplugged = port, fabric->taken_at_us);
}

/* Returns how many ports were read. */
static unsigned sweep(struct model *model, int64_t interval_us)
{
    struct snapshot *fabric = model->fabric;
    unsigned ports = 0;
    fabric->taken_at_us += interval_us;
    fabric->steady_us += interval_us;
    if (fabric->steady_us % (FAULT_SECONDS * G_TIME_SPAN_SECOND) < interval_us)
        toggle_fault(model);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        advance_flow(model, port, interval_us / 1e6);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (fabric->ports[port].peer != NO_INDEX) {
            read_port(model, port);
            ports++;
        }
    }
    return ports;
}

static bool fill(struct snapshot *fabric, struct store *store, const struct store_policy *policy,
                 int64_t length_us, GError **error)
{
    g_autofree struct flow *flows = g_new0(struct flow, fabric->port_count);
    struct model model = {fabric, flows, 1, NO_INDEX};
    uint64_t samples = 0;
    int64_t storing_us = 0;
    snapshot_add_readings(fabric);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (snapshot_starts_link(fabric, port))
            set_link_state(fabric, port, true);
    fabric->simulated = true;
    fabric->taken_at_us = g_get_real_time() - length_us;
    while (fabric->steady_us + policy->interval_us <= length_us && !*error) {
        samples += sweep(&model, policy->interval_us);
        struct store_batch *batch = store_batch_new(fabric->taken_at_us);
        batch->snapshot = snapshot_ref(fabric);
        storing_us -= g_get_monotonic_time();
        store_write(store, batch, policy, error);
        storing_us += g_get_monotonic_time();
        store_batch_free(batch);
    }
    printf("%" PRIu64 " %g\n", samples, storing_us / 1e6);
    return !*error;
}

int main(int argc, char **argv)
{
    if (argc < 5) {
        fputs("usage: fill_history FABRIC DATABASE SECONDS INTERVAL [CONFIG]\n", stderr);
        return EXIT_FAILURE;
    }
    g_autoptr(GError) error = NULL;
    const struct config_override overrides[] = {{"INTERVAL", "interval", argv[4]}, {0}};
    g_autoptr(Config) config = config_load(argv[5], overrides, &error);
    g_autoptr(Snapshot) fabric = config ? load_snapshot(argv[1], &error) : NULL;
    struct store *store = fabric ? store_open(argv[2], true, &error) : NULL;
    bool filled = store && fill(fabric, store, &config->history,
                                g_ascii_strtoll(argv[3], NULL, 10) * G_USEC_PER_SEC, &error);
    store_close(store);
    if (!filled)
        fprintf(stderr, "fill_history: %s\n", error->message);
    return filled ? EXIT_SUCCESS : EXIT_FAILURE;
}
