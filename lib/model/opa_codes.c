#include "model/opa_codes.h"

enum { PHYSICAL_CODE_OFFLINE = 9, PHYSICAL_CODE_TESTING = 11 };
enum { MTU_CODE_8192 = 6, MTU_CODE_10240 };

static enum physical_state decode_physical_state(unsigned code)
{
    if (code == PHYSICAL_CODE_OFFLINE)
        return PHYSICAL_OFFLINE;
    if (code == PHYSICAL_CODE_TESTING)
        return PHYSICAL_TESTING;
    return code < PHYSICAL_TESTING ? code : PHYSICAL_UNKNOWN;
}

void opa_decode_link(struct port *port, const struct opa_link_codes *codes)
{
    port->state = codes->state < PORT_STATE_COUNT ? codes->state : PORT_UNKNOWN;
    port->physical_state = decode_physical_state(codes->physical_state);
    port->widths_enabled = rate_decode_opa_widths(codes->widths_enabled);
    port->widths_supported = rate_decode_opa_widths(codes->widths_supported);
    port->speeds_enabled = rate_decode_opa_speeds(codes->speeds_enabled);
    port->speeds_supported = rate_decode_opa_speeds(codes->speeds_supported);
    if (!port_is_up(port))
        return;
    port->rate = rate_decode_opa_active(codes->width, codes->speed);
    port->lanes_transmitting = rate_decode_opa_active(codes->width_transmitting, 0).lanes;
    port->lanes_receiving = rate_decode_opa_active(codes->width_receiving, 0).lanes;
}

unsigned opa_decode_mtu(unsigned code)
{
    return code == MTU_CODE_10240 ? 10240 : code == MTU_CODE_8192 ? 8192 : port_decode_mtu(code);
}
