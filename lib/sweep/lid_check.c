#include "sweep/lid_check.h"

struct check {
    const struct snapshot *fabric;
    enum lid_verdict verdict;
};

static bool is_surprising(const struct snapshot *fabric, uint32_t port, bool any_gone_silent)
{
    const struct reading *reading = &fabric->readings[port];
    if (reading_has_any(reading, COUNTER_RESET))
        return true;
    for (enum counter counter = 0; any_gone_silent && counter < COUNTER_COUNT; counter++)
        if (counter_is_error(counter) && reading_delta(reading, counter))
            return true;
    struct rate rate = snapshot_link_rate(fabric, port);
    return reading_throughput(reading, COUNTER_TRANSMIT_DATA, rate).validity ==
               THROUGHPUT_IMPOSSIBLE ||
           reading_throughput(reading, COUNTER_RECEIVE_DATA, rate).validity ==
               THROUGHPUT_IMPOSSIBLE;
}

bool lid_is_new(const struct snapshot *fabric, const struct snapshot *last, uint32_t port)
{
    struct port_key key = snapshot_port_key(fabric, port);
    bool is_in_place =
        port < last->known_port_count && !port_key_compare(key, snapshot_port_key(last, port));
    uint32_t old = is_in_place ? port : snapshot_recall_port(last, key);
    return old != NO_INDEX && last->ports[old].lid != fabric->ports[port].lid;
}

static bool on_reply(void *context, const struct mad_request *request, const uint8_t *payload)
{
    struct check *check = context;
    struct node_info info;
    if (!wire_decode_node_info(payload, &info))
        return false;
    struct port_key expected = snapshot_port_key(check->fabric, request->subject);
    if (info.guid != expected.guid || (expected.number && info.arrival_port != expected.number))
        check->verdict = LIDS_MOVED;
    return true;
}

static void on_failure(void *context, const struct mad_request *request, enum mad_failure failure)
{
    struct check *check = context;
    check->verdict = MAX(check->verdict, LIDS_UNCONFIRMED);
}

static bool is_wanted(void *context, const struct mad_request *request)
{
    return ((struct check *)context)->verdict != LIDS_MOVED;
}

enum lid_verdict lid_check(struct mad_engine *smp_engine, const struct snapshot *fabric,
                           const struct snapshot *last, bool any_gone_silent,
                           struct mad_watcher watcher)
{
    static const struct mad_handler handler = {on_reply, on_failure, is_wanted};
    uint32_t last_asked = NO_INDEX;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t addressed = snapshot_addressed_port(fabric, port);
        bool moved = fabric->readings[port].has_delta && lid_is_new(fabric, last, port);
        if (addressed == last_asked || !(moved || is_surprising(fabric, port, any_gone_silent)))
            continue;
        last_asked = addressed;
        struct mad_device *device =
            mad_engine_device_at_lid(smp_engine, fabric->ports[addressed].lid, 0);
        mad_engine_submit(smp_engine, &(struct mad_request){&handler, device, addressed,
                                                            .attribute = WIRE_NODE_INFO});
    }
    struct check check = {fabric, LIDS_CONFIRMED};
    mad_engine_run(smp_engine, &check, watcher);
    mad_engine_forget_devices(smp_engine);
    return check.verdict;
}
