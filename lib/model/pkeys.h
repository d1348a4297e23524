/* The partition keys at the two ends of a host's link. */
#pragma once

#include "model/guid.h"

enum { PKEY_FULL_MEMBER = 0x8000, PKEY_BASE_MASK = 0x7fff };

enum pkey_end { PKEY_AT_HOST, PKEY_AT_SWITCH, PKEY_END_COUNT };

struct link_pkeys {
    struct port_key host;
    enum { PKEYS_UNKNOWN, PKEYS_NOT_ENFORCED, PKEYS_READ } state;
    GArray *keys[PKEY_END_COUNT]; /* of uint16_t, without the empty slots */
};

/* An empty array of struct link_pkeys, which owns their keys. */
GArray *link_pkeys_list_new(void);
void link_pkeys_list_add(GArray *list, struct port_key host);
