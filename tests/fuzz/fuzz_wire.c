/* Every decoder of MADs, each given no more bytes than its attribute has. */
#include "fuzz.h"
#include "mad/io_wire.h"
#include "mad/wire.h"

#include <string.h>

enum { SMP_PAYLOAD_BYTES = 64 };

static void decode_port(const uint8_t *payload, const struct port *management, struct port *port)
{
    if (!wire_decode_port_info(payload, management, port))
        return;
    wire_decode_vendor_port_info(payload, port);
    g_assert_cmpuint(port->state, <=, PORT_ACTIVE);
    g_assert_cmpuint(port->physical_state, <, PHYSICAL_STATE_COUNT);
    g_assert_cmpuint(port->rate.lanes, <=, RATE_MAX_LANES);
    g_free(rate_describe(port->rate));
}

static void decode_smp(const uint8_t *payload)
{
    struct node_info info;
    if (wire_decode_node_info(payload, &info))
        g_assert_cmpuint(info.arrival_port, <=, MIN(info.port_count, NODE_MAX_PORTS));
    g_assert_cmpuint(wire_decode_switch_info(payload).table_size, <=, LID_MAX_UNICAST + 1);
    wire_decode_pkey(payload, WIRE_PKEYS_PER_BLOCK - 1);
    wire_decode_sm_info(payload, &(struct manager){0});
    struct port management = {0}, external = {.number = 1};
    decode_port(payload, NULL, &management);
    decode_port(payload, &management, &external);
}

static void decode_counters(const uint8_t *payload, uint32_t capabilities)
{
    g_auto(Reading) reading = {0};
    struct sample sample = {0};
    for (int wide = 0; wide < 2; wide++) {
        wire_decode_counters(payload, wide ? WIRE_PORT_COUNTERS_EXTENDED : WIRE_PORT_COUNTERS,
                             capabilities, 1, &sample);
        for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
            reading_advance(&reading, group, &sample, wide);
    }
    /* A narrow counter is never subtracted from a wide one. */
    g_assert_cmphex(reading.has_delta, ==, 0);
}

static void decode_io_unit(const uint8_t *payload)
{
    g_autoptr(IoUnit) unit = io_unit_new();
    uint8_t slot = MAX(io_wire_slot_count(payload), 1);
    io_wire_slot_is_filled(payload, slot);
    io_wire_add_controller(payload, slot, unit);
    io_wire_add_services(payload, (struct io_range){slot, 0, IO_SERVICES_AT_A_TIME - 1}, unit);
    g_autofree char *text = io_unit_describe(unit);
    fuzz_check_text(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t mad[MAD_BYTES] = {0}, smp[SMP_PAYLOAD_BYTES];
    const uint8_t *payload = mad + WIRE_PAYLOAD_OFFSET;
    memcpy(mad, data, MIN(size, sizeof mad));
    memcpy(smp, payload, sizeof smp);
    wire_decode_header(mad);
    decode_smp(smp);
    decode_counters(payload, wire_decode_pma_capabilities(mad));
    decode_io_unit(payload);
    struct mad_address address;
    if (wire_decode_redirect(payload, &address))
        g_assert_cmpuint(address.lid, <=, LID_MAX_UNICAST);
    return 0;
}
