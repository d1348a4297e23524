#include "mad/io_wire.h"

/* Offsets and sizes, in bytes. */
enum { UNIT_SLOT_COUNT = 2, UNIT_SLOTS = 4 };
enum {
    PROFILE_GUID = 0,
    PROFILE_VENDOR = 8,
    PROFILE_DEVICE = 12,
    PROFILE_VERSION = 16,
    PROFILE_CLASS = 28,
    PROFILE_SUBCLASS = 30,
    PROFILE_PROTOCOL = 32,
    PROFILE_PROTOCOL_VERSION = 34,
    PROFILE_SERVICE_COUNT = 54,
    PROFILE_NAME = 64,
    PROFILE_NAME_BYTES = 64,
};
enum { SERVICE_NAME_BYTES = 40, SERVICE_BYTES = 48 };

enum { SLOT_FILLED = 1 };

static uint64_t get(const uint8_t *at, size_t bytes)
{
    uint64_t value = 0;
    while (bytes--)
        value = value << 8 | *at++;
    return value;
}

unsigned io_wire_slot_count(const uint8_t *payload)
{
    return payload[UNIT_SLOT_COUNT];
}

bool io_wire_slot_is_filled(const uint8_t *payload, unsigned slot)
{
    uint8_t pair = payload[UNIT_SLOTS + (slot - 1) / 2];
    return (slot % 2 ? pair >> 4 : pair & 0xf) == SLOT_FILLED;
}

unsigned io_wire_add_controller(const uint8_t *payload, unsigned slot, struct io_unit *unit)
{
    /* The vendor is the upper 24 bits of its word, but Linux's target fills the lower 24. */
    uint32_t vendor = get(payload + PROFILE_VENDOR, 4);
    const struct io_controller profile = {
        .slot = slot,
        .guid = get(payload + PROFILE_GUID, 8),
        .vendor_id = vendor & UINT8_MAX ? vendor : vendor >> 8,
        .device_id = get(payload + PROFILE_DEVICE, 4),
        .device_version = get(payload + PROFILE_VERSION, 2),
        .io_class = get(payload + PROFILE_CLASS, 2),
        .io_subclass = get(payload + PROFILE_SUBCLASS, 2),
        .protocol = get(payload + PROFILE_PROTOCOL, 2),
        .protocol_version = get(payload + PROFILE_PROTOCOL_VERSION, 2),
    };
    io_unit_add_controller(unit, &profile, (const char *)payload + PROFILE_NAME,
                           PROFILE_NAME_BYTES);
    return payload[PROFILE_SERVICE_COUNT];
}

uint32_t io_wire_encode_range(struct io_range range)
{
    return (uint32_t)range.slot << 16 | (uint32_t)range.last << 8 | range.first;
}

struct io_range io_wire_decode_range(uint32_t modifier)
{
    return (struct io_range){.slot = modifier >> 16, .last = modifier >> 8, .first = modifier};
}

void io_wire_add_services(const uint8_t *payload, struct io_range range, struct io_unit *unit)
{
    for (unsigned service = range.first; service <= range.last; service++, payload += SERVICE_BYTES)
        io_unit_add_service(unit, range.slot, get(payload + SERVICE_NAME_BYTES, 8),
                            (const char *)payload, SERVICE_NAME_BYTES);
}
