/* A cabling plan: what should be plugged in where, as people wrote it down. Its text is clean. */
#pragma once

#include "model/port.h"

#include <glib.h>

/* Twice the links that a snapshot can hold, since a plan may list each cable from both ends. */
enum { PLAN_MAX_ENTRIES = 1 << 20, PLAN_ANY_PORT = -1 };

/* What the plan does not say is "" or 0, and PLAN_ANY_PORT for the number. */
struct plan_end {
    const char *name, *port; /* as written */
    uint64_t node_guid, port_guid;
    uint8_t type; /* enum node_type */
    /* What `port` says. */
    int number;
    unsigned blade, chip; /* of a director, if chip is not 0 */
    const char *label;    /* on a faceplate, as "6/1" */
    const char *device;   /* one of a host's adapters, as "mlx5_0" */
};

enum plan_subject { PLAN_CABLE, PLAN_NODE, PLAN_MANAGER };

struct plan_entry {
    enum plan_subject subject;
    struct plan_end ends[2]; /* only a cable has a second, and even that may say nothing */
    const char *source;      /* "FILE:LINE" */
    const char *label;       /* of the cable, with its length and details if the plan has them */
    double gbps;
    unsigned mtu_bytes;
    bool pins_guids; /* another GUID under the same name is a difference */
};

struct plan {
    GArray *entries;     /* of struct plan_entry, in the files' order */
    GStringChunk *texts; /* private */
};

struct plan *plan_new(void);
void plan_free(struct plan *plan); /* accepts NULL */

typedef struct plan Plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* A clean and trimmed copy of untrusted bytes, which lasts as long as the plan. NULL gives "". */
const char *plan_keep_text(struct plan *plan, const char *bytes);

static inline bool plan_end_is_blank(const struct plan_end *end)
{
    return !*end->name && !end->node_guid && !end->port_guid;
}
