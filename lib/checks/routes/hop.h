/* What one switch does with a packet. */
#pragma once

#include "model/snapshot.h"
#include "model/tables.h"

enum fate {
    FATE_FORWARDED, /* to another switch */
    FATE_DELIVERED,
    FATE_UNKNOWN,
    FATE_NO_ENTRY,
    FATE_DEAD_PORT,
    FATE_MISDELIVERED,
    FATE_LOOP, /* only ever of a whole route */
    FATE_COUNT
};

extern const char *const fate_names[FATE_COUNT];

struct hop {
    enum fate fate;
    uint32_t port; /* by which it leaves; the switch's port 0 if it does not */
};

/* `exit` is the switch's entry for a LID of the port `destination`, which may be NO_INDEX. */
struct hop hop_take(const struct snapshot *fabric, uint32_t node, unsigned exit,
                    uint32_t destination);

/* Whether the port has a LID of its own, and a link on which to receive. */
bool hop_is_destination(const struct snapshot *fabric, uint32_t port);

/* For each of TABLE_LID_COUNT LIDs, whether a destination has it. The caller frees it. */
bool *hop_lids_in_use(const struct snapshot *fabric);
