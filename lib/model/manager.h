/* A subnet manager, as its SMInfo describes it. Its key is never kept. */
#pragma once

#include "model/guid.h"

/* SMInfo's code plus one. */
enum manager_state {
    MANAGER_UNKNOWN,
    MANAGER_NOT_ACTIVE,
    MANAGER_DISCOVERING,
    MANAGER_STANDBY,
    MANAGER_MASTER,
    MANAGER_STATE_COUNT
};

/* Whether the master's subnet administrator answers. Silent only if its port can be reached. */
enum sa_state { SA_UNKNOWN, SA_ANSWERING, SA_SILENT, SA_STATE_COUNT };

enum { MANAGER_MAX_PRIORITY = 15 };

extern const char *const manager_state_names[MANAGER_STATE_COUNT];
extern const char *const sa_state_names[SA_STATE_COUNT];

struct manager {
    struct port_key port; /* where it runs */
    uint32_t activity_count;
    uint8_t state; /* enum manager_state; unknown if it did not answer */
    uint8_t priority;
};

enum manager_state manager_decode_state(unsigned code);
