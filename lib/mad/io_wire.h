/* The attributes of device management (IBA 16.3), for which libibmad has no field tables. */
#pragma once

#include "model/io_unit.h"

enum io_attribute { IO_UNIT_INFO = 0x10, IO_CONTROLLER_PROFILE = 0x11, IO_SERVICE_ENTRIES = 0x12 };

enum { IO_SERVICES_AT_A_TIME = 4 };

/* Of IOUnitInfo. Slots count from 1. */
unsigned io_wire_slot_count(const uint8_t *payload);
bool io_wire_slot_is_filled(const uint8_t *payload, unsigned slot);

/* Adds the controller that a profile describes, and returns how many services it has. */
unsigned io_wire_add_controller(const uint8_t *payload, unsigned slot, struct io_unit *unit);

/* Which of a controller's services one request is for, counted from 0. */
struct io_range {
    uint8_t slot, first, last;
};

uint32_t io_wire_encode_range(struct io_range range);
struct io_range io_wire_decode_range(uint32_t modifier);
void io_wire_add_services(const uint8_t *payload, struct io_range range, struct io_unit *unit);
