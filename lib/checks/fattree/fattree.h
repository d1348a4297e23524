/*
 * Fat-tree validation: finds the ranks and groups of a fabric, and the cables that break their
 * pattern. docs/fat-tree.md gives the rules. Any thread may run it, and may read a result.
 */
#pragma once

#include "model/finding.h"

#define FATTREE_NOT_A_TREE "fattree-not-a-tree"
#define FATTREE_UNEVEN_UPLINKS "fattree-uneven-uplinks"
#define FATTREE_UNEVEN_DOWNLINKS "fattree-uneven-downlinks"
#define FATTREE_MISSING_LINK "fattree-missing-link"
#define FATTREE_INVALID_LINK "fattree-invalid-link"
#define FATTREE_SAME_RANK_LINK "fattree-same-rank-link"
#define FATTREE_FLID "fattree-flid"
#define FATTREE_RAIL "fattree-rail"

enum { FATTREE_NO_RANK = -1, FATTREE_MAX_RANKS = 8 };

struct fattree_options {
    GRegex *roots_regex;  /* with neither this nor `roots`, structure decides */
    GArray *roots;        /* of uint64_t GUIDs */
    GRegex *rail_pattern; /* its first group is an adapter's rail; NULL for no rail check */
    bool optional;        /* a fabric that is no fat tree is only info */
};

/* A bandwidth or ratio is NAN where it does not apply, or where a link's rate is unknown. */

struct fattree_switch {
    uint64_t guid;
    char *name;  /* a GRefString */
    int rank;    /* 0 for a root; FATTREE_NO_RANK outside the tree */
    bool absent; /* gone from the fabric: it keeps its rank, and is in no list */
    unsigned hosts, uplinks, downlinks; /* links that are up; downlinks include those to hosts */
    double uplink_gbps, downlink_gbps;
    double host_gbps; /* for each of its hosts, when all the fabric's hosts send at once */
};

/* Switches of two adjacent ranks that are cabled together. The lowest are "neighborhoods". */
struct fattree_group {
    unsigned rank;           /* of its uppers */
    unsigned number;         /* among the groups of that rank */
    GArray *uppers, *lowers; /* of uint32_t indexes into the tree's switches, in order */
    double oversubscription; /* of its lowers together */
};

/* Immutable and counted. It holds nothing of the snapshot that it came from. */
struct fattree {
    struct fattree_switch *switches;
    uint32_t switch_count;
    unsigned rank_count;    /* 0 if the fabric is not a fat tree */
    GPtrArray *groups;      /* of struct fattree_group, by rank and number */
    GPtrArray *chassis;     /* of struct chassis */
    unsigned unknown_ports; /* of switches: they may hold links that could not be judged */
    bool simulated;
    double bisection_gbps;
    const struct fattree_switch *worst; /* the one with the least host_gbps; NULL if unknown */

    /* Private. */
    GPtrArray *findings;
    GHashTable *index_by_guid;
    unsigned hosts_when_ranked, links_when_ranked;
};

/*
 * `previous`, if not NULL, keeps ranks stable as links and hosts come and go. Fails only if roots
 * are given and none of them is a switch of this fabric.
 */
struct fattree *fattree_analyse(const struct snapshot *snapshot,
                                const struct fattree_options *options,
                                const struct fattree *previous, GError **error);

struct fattree *fattree_ref(const struct fattree *tree);
void fattree_unref(struct fattree *tree); /* accepts NULL */

typedef struct fattree Fattree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fattree, fattree_unref)

/* Borrowed; valid while you hold the tree. */
const GPtrArray *fattree_findings(const struct fattree *tree);

/* FATTREE_NO_RANK for a GUID that is not a switch of the tree. */
int fattree_rank(const struct fattree *tree, uint64_t switch_guid);

/* The switches of a rank, or of FATTREE_NO_RANK, as uint32_t indexes. The caller frees it. */
GArray *fattree_list_rank(const struct fattree *tree, int rank);

static inline const struct fattree_switch *fattree_switch_in(const struct fattree *tree,
                                                             const GArray *list, unsigned position)
{
    return &tree->switches[g_array_index(list, uint32_t, position)];
}

static inline bool fattree_is_neighborhood(const struct fattree *tree,
                                           const struct fattree_group *group)
{
    return group->rank + 2 == tree->rank_count;
}

/* Capacity from below over capacity upwards. */
double fattree_oversubscription(double downlink_gbps, double uplink_gbps);
