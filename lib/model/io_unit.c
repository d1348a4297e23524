#include "model/io_unit.h"

#include "model/guid.h"
#include "model/text.h"

#include <string.h>

static void clear_service(void *service)
{
    g_free(((struct io_service *)service)->name);
}

static void clear_controller(void *pointer)
{
    struct io_controller *controller = pointer;
    g_free(controller->name);
    g_array_unref(controller->services);
}

static void clear_unit(void *unit)
{
    g_array_unref(((struct io_unit *)unit)->controllers);
}

struct io_unit *io_unit_new(void)
{
    struct io_unit *unit = g_atomic_rc_box_new0(struct io_unit);
    unit->controllers = g_array_new(FALSE, FALSE, sizeof(struct io_controller));
    g_array_set_clear_func(unit->controllers, clear_controller);
    return unit;
}

struct io_unit *io_unit_ref(const struct io_unit *unit)
{
    return unit ? g_atomic_rc_box_acquire((struct io_unit *)unit) : NULL;
}

void io_unit_unref(struct io_unit *unit)
{
    if (unit)
        g_atomic_rc_box_release_full(unit, clear_unit);
}

static struct io_controller *controller_at(const struct io_unit *unit, unsigned place)
{
    return &g_array_index(unit->controllers, struct io_controller, place);
}

/* Sets the place at which the slot's controller is, or would go. */
static bool find_slot(const struct io_unit *unit, unsigned slot, unsigned *place)
{
    for (*place = 0; *place < unit->controllers->len; ++*place)
        if (controller_at(unit, *place)->slot >= slot)
            return controller_at(unit, *place)->slot == slot;
    return false;
}

bool io_unit_add_controller(struct io_unit *unit, const struct io_controller *profile,
                            const char *name, size_t name_length)
{
    unsigned place;
    if (find_slot(unit, profile->slot, &place))
        return false;
    struct io_controller controller = *profile;
    controller.name = g_strstrip(text_clean(name, name_length));
    controller.services = g_array_new(FALSE, FALSE, sizeof(struct io_service));
    g_array_set_clear_func(controller.services, clear_service);
    g_array_insert_val(unit->controllers, place, controller);
    return true;
}

bool io_unit_add_service(struct io_unit *unit, unsigned slot, uint64_t id, const char *name,
                         size_t name_length)
{
    unsigned place;
    if (!find_slot(unit, slot, &place) ||
        controller_at(unit, place)->services->len == IO_MAX_SERVICES)
        return false;
    struct io_service service = {id, g_strstrip(text_clean(name, name_length))};
    g_array_append_val(controller_at(unit, place)->services, service);
    return true;
}

static void describe_controller(GString *text, const struct io_controller *controller)
{
    g_string_append_printf(text,
                           "; slot %u: \"%s\" " GUID_FORMAT
                           " (vendor %#x, device %#x version %#x, class %#x/%#x, protocol %#x "
                           "version %#x)",
                           controller->slot, controller->name, controller->guid,
                           controller->vendor_id, controller->device_id, controller->device_version,
                           controller->io_class, controller->io_subclass, controller->protocol,
                           controller->protocol_version);
    for (unsigned i = 0; i < controller->services->len; i++) {
        const struct io_service *service =
            &g_array_index(controller->services, struct io_service, i);
        g_string_append_printf(text, "%s \"%s\" " GUID_FORMAT, i ? "," : " serving", service->name,
                               service->id);
    }
}

char *io_unit_describe(const struct io_unit *unit)
{
    if (!unit)
        return g_strdup("none");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u slot%s", unit->slot_count, text_plural(unit->slot_count));
    for (unsigned place = 0; place < unit->controllers->len; place++)
        describe_controller(text, controller_at(unit, place));
    return g_string_free(text, FALSE);
}

bool io_unit_equal(const struct io_unit *a, const struct io_unit *b)
{
    if (a == b)
        return true;
    g_autofree char *a_text = io_unit_describe(a), *b_text = io_unit_describe(b);
    return strcmp(a_text, b_text) == 0;
}
