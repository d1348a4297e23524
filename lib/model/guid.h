/* GUIDs, and the (node GUID, port number) pair that identifies a port for ever. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

#define GUID_FORMAT "0x%016" PRIx64

/* A table keyed by GUID holds the GUID in the key pointer itself. */
_Static_assert(sizeof(void *) == sizeof(uint64_t), "fabwatch needs a 64-bit machine");
#define GUID_KEY(guid) ((void *)(uintptr_t)(guid))

struct port_key {
    uint64_t guid;
    uint8_t number;
};

/* For a node that is known by name alone. No maker has this prefix. It is never shown. */
static inline uint64_t guid_placeholder(uint32_t number)
{
    return (uint64_t)UINT32_MAX << 32 | number;
}

static inline bool guid_is_placeholder(uint64_t guid)
{
    return guid >> 32 == UINT32_MAX;
}

/* Accepts up to 16 hexadecimal digits, with or without "0x", and nothing else. */
bool guid_parse(const char *text, uint64_t *guid);

/* A table whose keys are GUID_KEY(guid). */
GHashTable *guid_table_new(GDestroyNotify free_value);

/* A table whose keys point at a struct port_key, usually the first member of the value. */
GHashTable *port_key_table_new(GDestroyNotify free_value);

int port_key_compare(struct port_key a, struct port_key b);
