/* The codes of Omni-Path's PortInfo, which its snapshots and its manager both give. */
#pragma once

#include "model/port.h"

enum { OPA_MANAGEMENT_VL = 15 };

struct opa_link_codes {
    unsigned state, physical_state;
    unsigned widths_enabled, widths_supported, width, width_transmitting, width_receiving;
    unsigned speeds_enabled, speeds_supported, speed;
};

/* Sets the port's states, widths and speeds. A code that is not defined gives unknown. */
void opa_decode_link(struct port *port, const struct opa_link_codes *codes);

/* In bytes; 0 for a code that is not defined. */
unsigned opa_decode_mtu(unsigned code);

/* Omni-Path allows LIDs past 16 bits. A LID identifies nothing here, so such a one is left out. */
static inline uint16_t opa_narrow_lid(uint32_t lid)
{
    return lid <= UINT16_MAX ? lid : 0;
}
