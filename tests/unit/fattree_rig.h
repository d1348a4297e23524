/* Builds fat trees, tampers with their cables, and remembers what the right answer is. */
#pragma once

#include "cabling.h"
#include "checks/fattree/fattree.h"

enum { RIG_MAX_LEVELS = 5, RIG_MAX_SWITCHES = 2048 };

/* One pair of adjacent ranks. */
struct rig_stage {
    unsigned children; /* subtrees under each subtree of the upper rank */
    unsigned parents;  /* uppers in each group */
    unsigned parallel; /* links between a lower and each of its uppers */
    bool one_plane;    /* every upper reaches every top switch of every subtree */
};

struct rig_plan {
    unsigned levels;
    struct rig_stage stages[RIG_MAX_LEVELS - 1]; /* from the leaves up */
    unsigned hosts;                              /* on a full leaf */
    bool untidy; /* part-filled pods, empty leaves, SHARP nodes, and hosts on spines and roots */
};

struct rig_switch {
    uint32_t node;
    int rank;
    unsigned group;          /* in which it is a lower */
    unsigned lowers, uppers; /* of that group */
};

struct rig {
    struct snapshot *fabric; /* never sealed, so indexes last */
    GRand *random;
    struct rig_switch switches[RIG_MAX_SWITCHES];
    unsigned switch_count, group_count, named[RIG_MAX_LEVELS];
    unsigned hosts_above; /* spines and roots that were picked for hosts */
};

/* `plan` may be NULL for an empty fabric. Switches are named "rRANK-N" and have random GUIDs. */
struct rig *rig_new(const struct rig_plan *plan, unsigned seed);
void rig_free(struct rig *rig);

typedef struct rig Rig;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* From `low` to `high`, both included. */
unsigned rig_pick(struct rig *rig, unsigned low, unsigned high);

uint32_t rig_add_node(struct rig *rig, enum node_type type, const char *name);
void rig_add_hosts(struct rig *rig, uint32_t node, unsigned count);
uint32_t rig_node(const struct rig *rig, const char *name);

/* Cables the lowest free ports of two nodes, and returns the first one's. */
uint32_t rig_cable(struct rig *rig, uint32_t a, uint32_t b);
void rig_connect(struct rig *rig, uint32_t port_a, uint32_t port_b);

/* The first port of `from` that is cabled to `to`. */
uint32_t rig_port(const struct rig *rig, const char *from, const char *to);

/* As in cabling.h, and the link's rate goes too. */
uint32_t rig_pull(struct rig *rig, uint32_t port);
uint32_t rig_lose(struct rig *rig, uint32_t port);

/* Exchanges the far ends of the cables in two ports. */
void rig_cross(struct rig *rig, uint32_t a, uint32_t b);

/* `options` and `previous` may be NULL. */
struct fattree *rig_analyse(const struct rig *rig, const struct fattree_options *options,
                            const struct fattree *previous);

bool rig_ranks_are_right(const struct rig *rig, const struct fattree *tree);

/* The findings above info. They are borrowed, but the caller frees the list. */
GPtrArray *rig_warnings(const struct fattree *tree);
