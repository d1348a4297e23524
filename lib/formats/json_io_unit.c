#include "formats/json_io_unit.h"

#include "formats/json_writer.h"
#include "model/guid.h"

#include <string.h>

/* X(member): a controller's plain numbers, whose keys are their names. */
#define CONTROLLER_NUMBERS(X)                                                                      \
    X(slot)                                                                                        \
    X(vendor_id)                                                                                   \
    X(device_id)                                                                                   \
    X(device_version)                                                                              \
    X(io_class)                                                                                    \
    X(io_subclass)                                                                                 \
    X(protocol)                                                                                    \
    X(protocol_version)

#define AS_WRITE(member) writer_integer(writer, #member, controller->member);
#define AS_READ(member)                                                                            \
    profile.member = integer_of(object, #member);                                                  \
    fits &= profile.member == integer_of(object, #member);

static void write_controller(struct writer *writer, const struct io_controller *controller)
{
    writer_open_object(writer, NULL);
    writer_guid(writer, "guid", controller->guid);
    writer_string(writer, "name", controller->name);
    CONTROLLER_NUMBERS(AS_WRITE)
    writer_open_array(writer, "services");
    for (unsigned i = 0; i < controller->services->len; i++) {
        const struct io_service *service =
            &g_array_index(controller->services, struct io_service, i);
        writer_open_object(writer, NULL);
        writer_guid(writer, "id", service->id);
        writer_string(writer, "name", service->name);
        writer_close_object(writer);
    }
    writer_close_array(writer);
    writer_close_object(writer);
}

char *json_io_unit_format(const struct io_unit *unit)
{
    if (!unit)
        return g_strdup("null");
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_integer(&writer, "slots", unit->slot_count);
    writer_open_array(&writer, "controllers");
    for (unsigned i = 0; i < unit->controllers->len; i++)
        write_controller(&writer, &g_array_index(unit->controllers, struct io_controller, i));
    writer_close_array(&writer);
    writer_close_object(&writer);
    return g_string_free(writer.out, FALSE);
}

/* -1, which no member can hold, if it is not an integer. */
static json_int_t integer_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

/* Controllers and services both have a name and a 64-bit number. NULL if either is invalid. */
static const char *read_identity(const json_t *object, const char *number_key, uint64_t *number)
{
    const char *digits = json_string_value(json_object_get(object, number_key));
    return digits && guid_parse(digits, number) ? json_string_value(json_object_get(object, "name"))
                                                : NULL;
}

static bool read_controller(struct io_unit *unit, const json_t *object)
{
    struct io_controller profile = {0};
    const json_t *services = json_object_get(object, "services");
    const char *name = read_identity(object, "guid", &profile.guid);
    bool fits = name && json_is_array(services);
    CONTROLLER_NUMBERS(AS_READ)
    if (!fits || !io_unit_add_controller(unit, &profile, name, strlen(name)))
        return false;
    for (size_t i = 0; i < json_array_size(services); i++) {
        uint64_t id;
        name = read_identity(json_array_get(services, i), "id", &id);
        if (!name || !io_unit_add_service(unit, profile.slot, id, name, strlen(name)))
            return false;
    }
    return true;
}

struct io_unit *json_io_unit_parse(const json_t *value)
{
    g_autoptr(IoUnit) unit = io_unit_new();
    const json_t *controllers = json_object_get(value, "controllers");
    unit->slot_count = integer_of(value, "slots");
    if (unit->slot_count != integer_of(value, "slots") || !json_is_array(controllers))
        return NULL;
    for (size_t i = 0; i < json_array_size(controllers); i++)
        if (!read_controller(unit, json_array_get(controllers, i)))
            return NULL;
    return g_steal_pointer(&unit);
}
