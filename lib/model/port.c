#include "model/port.h"

#include "model/guid.h"
#include "model/text.h"

enum { AGGREGATION_DEVICE_ID = 0xcf09 };

const char *const node_type_names[NODE_TYPE_COUNT] = {
    [NODE_ADAPTER] = "adapter",
    [NODE_SWITCH] = "switch",
    [NODE_ROUTER] = "router",
    [NODE_AGGREGATION] = "aggregation",
};

const char *const port_state_names[PORT_STATE_COUNT] = {"unknown", "down", "init", "armed",
                                                        "active"};

const char *const physical_state_names[PHYSICAL_STATE_COUNT] = {
    "unknown", "sleep",      "polling", "disabled", "training",
    "link-up", "recovering", "testing", "offline"};

enum node_type node_type_of(unsigned node_info_type, unsigned device_id)
{
    return node_info_type == NODE_ADAPTER && device_id == AGGREGATION_DEVICE_ID ? NODE_AGGREGATION
                                                                                : node_info_type;
}

void node_acquire(struct node *node)
{
    node->description = g_ref_string_acquire(node->description);
    node->name = g_ref_string_acquire(node->name);
    node->io_unit = io_unit_ref(node->io_unit);
}

void node_release(struct node *node)
{
    g_ref_string_release(node->description);
    g_ref_string_release(node->name);
    io_unit_unref(node->io_unit);
}

static void replace_text(char **field, const char *text)
{
    char *old = *field;
    *field = g_ref_string_new(text);
    if (old)
        g_ref_string_release(old);
}

void node_set_description(struct node *node, const char *bytes, unsigned length)
{
    g_autofree char *clean = text_clean(bytes, length);
    replace_text(&node->description, clean);
    node_set_name(node, clean);
}

void node_set_name(struct node *node, const char *name)
{
    g_autofree char *clean = g_strstrip(text_clean(name, G_MAXSSIZE));
    g_autofree char *guid = *clean ? NULL : g_strdup_printf(GUID_FORMAT, node->guid);
    replace_text(&node->name, guid ? guid : clean);
}

void node_set_io_unit(struct node *node, struct io_unit *unit)
{
    io_unit_unref(node->io_unit);
    node->io_unit = unit;
    node->io_unit_known = true;
}

unsigned port_lanes_down(const struct port *port)
{
    unsigned lanes = port->rate.lanes;
    if (port->lanes_transmitting)
        lanes = MIN(lanes, port->lanes_transmitting);
    if (port->lanes_receiving)
        lanes = MIN(lanes, port->lanes_receiving);
    return port->rate.lanes - lanes;
}

void port_set_label(struct port *port, const char *bytes, size_t length)
{
    char label[sizeof port->label] = "", number[sizeof port->label];
    if (length >= sizeof label)
        return;
    for (size_t i = 0; i < length; i++) {
        if (!g_ascii_isprint(bytes[i]))
            return;
        label[i] = bytes[i];
    }
    g_snprintf(number, sizeof number, "%u", port->number);
    if (g_strcmp0(label, number) != 0)
        g_strlcpy(port->label, label, sizeof port->label);
}

unsigned port_decode_mtu(unsigned code)
{
    return code >= 1 && code <= 5 ? 128u << code : 0;
}

unsigned port_decode_vls(unsigned code)
{
    static const uint8_t vls[] = {0, 1, 2, 4, 8, 15};
    return code < sizeof vls ? vls[code] : 0;
}
