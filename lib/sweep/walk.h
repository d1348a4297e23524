/*
 * The link pass: brings a topology up to date by directed routes, so it needs no subnet manager.
 *
 * One algorithm serves the first sweep and every later one. A known cable costs one PortInfo, asked
 * at the adapter's end where there is one, because that also shows its LID. A cable is checked in
 * full (both ends' PortInfo, and NodeInfo through it) only if it is new, has changed or is suspect.
 * What does not answer stays in the topology as unknown; a node becomes absent only when every
 * link to it has been seen down.
 */
#pragma once

#include "model/snapshot.h"
#include "sweep/silence.h"

/*
 * A cable that is moved during a pass turns routes aside, and answers are then credited to the
 * wrong switch. So a pass that finds a cable moved says so, and adds its ends to the suspects of
 * another.
 */
struct walk_doubts {
    bool *suspects; /* for each port that the fabric has at the start */
    bool met_recabling;
};

struct walk_plan {
    struct mad_engine *engine;
    struct silences *silences;
    struct mad_watcher watcher;
    const char *port_name; /* our own, for messages */
    int64_t wall_us;
    struct walk_doubts *doubts;
    /* Optional. Told of each port whose state and LID have just been read. */
    void (*on_port_read)(void *data, uint32_t port);
    void *data;
};

/* Updates an unsealed snapshot. Fails when we cannot see past our own port. */
bool walk_fabric(struct snapshot *fabric, const struct walk_plan *plan, GError **error);
