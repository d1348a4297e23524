/* One of the two snapshots that are compared, and which node in the other is which in it. */
#pragma once

#include "checks/drift/drift.h"

/* A message names this many of a list; its finding's subjects are all of them. */
enum { DRIFT_MAX_NAMED = 8 };

struct side {
    const struct snapshot *fabric;
    struct side *other;
    uint32_t *twin;  /* by node: itself or its replacement in the other snapshot, or NO_INDEX */
    bool *hidden;    /* by node: it has no twin, but the other snapshot could not see its place */
    bool *explained; /* by port: its link is in both snapshots, or has been accounted for */
    unsigned unseen_links;
};

void sides_pair(struct side *before, struct side *now);
void side_clear(struct side *side);

typedef struct side Side;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

/* The same port in the other snapshot, or NO_INDEX. Accepts NO_INDEX. */
uint32_t side_twin_port(const struct side *side, uint32_t port);

/* Whether the port has a link, and the other snapshot has the same one. */
bool side_keeps_link(const struct side *side, uint32_t port);

/* Whether the port has a link that the other snapshot lacks, and that no finding covers yet. */
bool side_is_unexplained(const struct side *side, uint32_t port);
void side_explain(struct side *side, uint32_t port);

/* What the other snapshot saw at a port. */
enum sight {
    SIGHT_NONE,
    SIGHT_CLEAR,        /* that it is down, or where it leads */
    SIGHT_UNIDENTIFIED, /* a link to something that did not answer */
};

enum sight side_sight(const struct side *side, uint32_t port);

/* Adds the name at `position` of `count` to a list, as "a, b and c" or "a, b and 7 more". */
void side_list_name(GString *text, const char *name, unsigned position, unsigned count);
