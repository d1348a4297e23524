/* The decoders, on bytes that the simulator did not write. */
#include "mad/wire.h"

/* By the specification's byte offsets, since the simulator shares the decoder's tables. */
static void test_counter_layout(void)
{
    uint8_t payload[MAD_BYTES - WIRE_PAYLOAD_OFFSET];
    for (size_t i = 0; i < sizeof payload; i++)
        payload[i] = i;
    struct sample narrow = {.kind = FABRIC_OMNI_PATH}, wide;
    g_assert_true(wire_decode_counters(payload, WIRE_PORT_COUNTERS, UINT32_MAX, 1, &narrow));
    g_assert_cmpint(narrow.kind, ==, FABRIC_INFINIBAND);
    g_assert_true(wire_decode_counters(payload, WIRE_PORT_COUNTERS_EXTENDED, UINT32_MAX, 1, &wide));
    static const uint32_t expected[] = {0x0405, 0x06, 0x07, 0x0809, 0x0a0b, 0x0c0d, 0x0e0f,
                                        0x10,   0x11, 0x1,  0x3,    0x1617, 0x1415, 0x28292a2b};
    static const uint8_t wide_offsets[] = {8,  16,  24,  32,  40,  48,  56,  64,  72,  80,  88,
                                           96, 104, 112, 120, 128, 136, 144, 152, 160, 176, 168};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmphex(narrow.value[COUNTER_SYMBOL_ERROR + i], ==, expected[i]);
    for (size_t i = 0; i < sizeof wide_offsets; i++)
        g_assert_cmpuint(wide.value[i] >> 56, ==, wide_offsets[i]);
    g_assert_false(wire_decode_counters(payload, WIRE_PORT_COUNTERS, 0, 2, &narrow));
}

/* PortInfo gives 30, which is no set of bits, for a port whose extended speeds are turned off. */
static void test_extended_speeds_disabled(void)
{
    uint8_t payload[64] = {
        [22] = 0x40,              /* it has extended speeds */
        [31] = 2,                 /* 4x */
        [32] = 0x74, [33] = 0x50, /* Active, LinkUp */
        [35] = 0x47,              /* at QDR */
        [62] = 0x07, [63] = 30,
    };
    struct port port = {.number = 1};
    g_assert_true(wire_decode_port_info(payload, NULL, &port));
    g_assert_cmpuint(rate_best(0, port.speeds_supported).speed, ==, SPEED_HDR);
    g_assert_cmpuint(rate_best(0, port.speeds_enabled).speed, ==, SPEED_QDR);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wire/counter-layout", test_counter_layout);
    g_test_add_func("/wire/extended-speeds-disabled", test_extended_speeds_disabled);
    return g_test_run();
}
