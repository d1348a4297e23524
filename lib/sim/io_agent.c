/* The layouts are spelled out as structures here, so that they share no offset with the decoder. */
#include "sim/io_agent.h"

#include "mad/wire.h"

#include <string.h>

struct unit_info {
    uint16_t change_id;
    uint8_t slot_count, flags, slots[128];
};

struct profile {
    uint64_t guid;
    uint32_t vendor, device;
    uint16_t version, reserved;
    uint32_t subsystem_vendor, subsystem;
    uint16_t io_class, io_subclass, protocol, protocol_version;
    uint8_t queue_limits[16], operations, reserved2, service_count, reserved3[9];
    char name[64];
};

struct service_entry {
    char name[40];
    uint64_t id;
};

static const struct io_controller *controller_in(const struct io_unit *unit, unsigned slot)
{
    for (unsigned i = 0; i < unit->controllers->len; i++)
        if (g_array_index(unit->controllers, struct io_controller, i).slot == slot)
            return &g_array_index(unit->controllers, struct io_controller, i);
    return NULL;
}

static void fill_unit_info(const struct io_unit *unit, uint8_t *payload)
{
    struct unit_info info = {.slot_count = unit->slot_count};
    for (unsigned slot = 1; slot <= unit->slot_count; slot++)
        if (controller_in(unit, slot))
            info.slots[(slot - 1) / 2] |= slot % 2 ? 0x10 : 0x01;
    memcpy(payload, &info, sizeof info);
}

static void fill_profile(const struct io_controller *controller, uint8_t *payload)
{
    struct profile profile = {
        .guid = GUINT64_TO_BE(controller->guid),
        .vendor = GUINT32_TO_BE(controller->vendor_id << 8),
        .device = GUINT32_TO_BE(controller->device_id),
        .version = GUINT16_TO_BE(controller->device_version),
        .io_class = GUINT16_TO_BE(controller->io_class),
        .io_subclass = GUINT16_TO_BE(controller->io_subclass),
        .protocol = GUINT16_TO_BE(controller->protocol),
        .protocol_version = GUINT16_TO_BE(controller->protocol_version),
        .service_count = controller->services->len,
    };
    memcpy(profile.name, controller->name, strnlen(controller->name, sizeof profile.name));
    memcpy(payload, &profile, sizeof profile);
}

static void fill_services(const struct io_controller *controller, struct io_range range,
                          uint8_t *payload)
{
    for (unsigned i = range.first; i <= range.last; i++, payload += sizeof(struct service_entry)) {
        const struct io_service *service =
            &g_array_index(controller->services, struct io_service, i);
        struct service_entry entry = {.id = GUINT64_TO_BE(service->id)};
        memcpy(entry.name, service->name, strnlen(service->name, sizeof entry.name));
        memcpy(payload, &entry, sizeof entry);
    }
}

unsigned io_agent_answer(const struct io_unit *unit, unsigned attribute, uint32_t modifier,
                         uint8_t *payload)
{
    if (!unit || attribute < IO_UNIT_INFO || attribute > IO_SERVICE_ENTRIES)
        return WIRE_STATUS_UNSUPPORTED;
    struct io_range range = io_wire_decode_range(modifier);
    const struct io_controller *controller =
        controller_in(unit, attribute == IO_SERVICE_ENTRIES ? range.slot : modifier);
    if (attribute == IO_UNIT_INFO)
        fill_unit_info(unit, payload);
    else if (controller && attribute == IO_CONTROLLER_PROFILE)
        fill_profile(controller, payload);
    else if (controller && range.first <= range.last && range.last < controller->services->len &&
             range.last - range.first < IO_SERVICES_AT_A_TIME)
        fill_services(controller, range, payload);
    else
        return WIRE_STATUS_INVALID_VALUE;
    return 0;
}
