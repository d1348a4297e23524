/*
 * A node's I/O unit: the controllers (of storage, mostly) and services that device management
 * lists. Counted, since snapshots share it. Do not change one that a node holds.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Slots, and the services of one controller, are counted in a byte. */
enum { IO_MAX_CONTROLLERS = 255, IO_MAX_SERVICES = 255 };

struct io_service {
    uint64_t id;
    char *name;
};

struct io_controller {
    uint64_t guid;
    uint32_t vendor_id, device_id;
    uint16_t device_version;
    uint16_t io_class, io_subclass, protocol, protocol_version;
    uint8_t slot;
    char *name;
    GArray *services; /* of struct io_service, in the device's order */
};

struct io_unit {
    uint8_t slot_count;
    GArray *controllers; /* of struct io_controller, in order of slot */
};

struct io_unit *io_unit_new(void);
struct io_unit *io_unit_ref(const struct io_unit *unit); /* accepts NULL */
void io_unit_unref(struct io_unit *unit);                /* accepts NULL */

typedef struct io_unit IoUnit;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IoUnit, io_unit_unref)

/*
 * Adds a controller with the numbers of `profile`, and a name from untrusted bytes. Returns false
 * if its slot is taken.
 */
bool io_unit_add_controller(struct io_unit *unit, const struct io_controller *profile,
                            const char *name, size_t name_length);

/* Returns false if there is no controller in that slot, or it has IO_MAX_SERVICES already. */
bool io_unit_add_service(struct io_unit *unit, unsigned slot, uint64_t id, const char *name,
                         size_t name_length);

/*
 * All of it on one line, so that equal texts mean equal units; "none" for NULL. The caller frees
 * it.
 */
char *io_unit_describe(const struct io_unit *unit);

/* Either may be NULL. */
bool io_unit_equal(const struct io_unit *a, const struct io_unit *b);
