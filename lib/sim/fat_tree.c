#include "sim/fat_tree.h"

#include <string.h>

/* Locally administered, so that they can be no real device's. */
static const uint64_t FIRST_GUID = UINT64_C(0x0200fab000000000);
enum { MELLANOX = 0x2c9, QUANTUM_2 = 0xd2f2, CONNECTX_7 = 0x1021, GUID_STEP = 16 };

struct builder {
    struct snapshot *fabric;
    unsigned radix;
    enum speed speed;
};

G_GNUC_PRINTF(3, 4)
static uint32_t add(struct builder *builder, enum node_type type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    struct snapshot *fabric = builder->fabric;
    uint64_t guid = FIRST_GUID + (fabric->node_count + UINT64_C(1)) * GUID_STEP;
    uint32_t index =
        snapshot_add_node(fabric, guid, type, type == NODE_SWITCH ? builder->radix : 1);
    struct node *node = &fabric->nodes[index];
    node_set_description(node, name, strlen(name));
    node->system_guid = guid;
    node->vendor_id = MELLANOX;
    node->device_id = type == NODE_SWITCH ? QUANTUM_2 : CONNECTX_7;
    node->enhanced_port0 = type == NODE_SWITCH;
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        fabric->ports[port].widths_enabled = RATE_BIT(1) | RATE_BIT(2) | RATE_BIT(4);
        fabric->ports[port].speeds_enabled = RATE_BIT(builder->speed + 1) - RATE_BIT(SPEED_SDR);
    }
    return index;
}

static void cable(struct builder *builder, uint32_t a, unsigned a_port, uint32_t b, unsigned b_port)
{
    struct snapshot *fabric = builder->fabric;
    uint32_t ends[] = {node_port(&fabric->nodes[a], a_port), node_port(&fabric->nodes[b], b_port)};
    snapshot_connect(fabric, ends[0], ends[1]);
    for (size_t end = 0; end < G_N_ELEMENTS(ends); end++) {
        struct port *port = &fabric->ports[ends[end]];
        port->rate = (struct rate){4, builder->speed};
        port->state = PORT_ACTIVE;
        port->physical_state = PHYSICAL_LINK_UP;
    }
}

struct snapshot *sim_fat_tree(unsigned radix, unsigned pods, enum speed speed)
{
    g_assert(pods && radix % pods == 0 && radix % 2 == 0);
    struct builder builder = {snapshot_new(), radix, speed};
    unsigned half = radix / 2, parallel = MIN(radix / pods, half), cores = half / parallel;
    g_assert(half % parallel == 0);
    for (unsigned core = 0; core < half * cores; core++)
        add(&builder, NODE_SWITCH, "core%u-%u", core / cores, core % cores);

    for (unsigned pod = 0, host = 1; pod < pods; pod++) {
        uint32_t first_spine = builder.fabric->node_count;
        for (unsigned spine = 0; spine < half; spine++) {
            uint32_t node = add(&builder, NODE_SWITCH, "spine%u-%u", pod, spine);
            for (unsigned i = 0; i < half; i++)
                cable(&builder, node, half + i + 1, spine * cores + i / parallel,
                      pod * parallel + i % parallel + 1);
        }
        for (unsigned leaf = 0; leaf < half; leaf++) {
            uint32_t node = add(&builder, NODE_SWITCH, "leaf%u-%u", pod, leaf);
            for (unsigned i = 0; i < half; i++) {
                cable(&builder, node, i + 1, add(&builder, NODE_ADAPTER, "gpu%03u mlx5_0", host++),
                      1);
                cable(&builder, node, half + i + 1, first_spine + i, leaf + 1);
            }
        }
    }
    snapshot_seal(builder.fabric, 0);
    return builder.fabric;
}
