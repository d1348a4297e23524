/* Ranks the parts of a fabric by how busy or how troubled they were. */
#pragma once

#include "checks/fattree/fattree.h"
#include "checks/usage/usage.h"

enum top_metric { TOP_USE, TOP_CONGESTION, TOP_ERRORS, TOP_FLAPS, TOP_METRIC_COUNT };
enum top_grouping { TOP_BY_PORT, TOP_BY_CABLE, TOP_BY_SWITCH, TOP_BY_TIER, TOP_GROUPING_COUNT };

extern const char *const top_metric_names[TOP_METRIC_COUNT];
extern const char *const top_grouping_names[TOP_GROUPING_COUNT];

/* A tier below these is the links from that rank down to the next. */
enum { TOP_TIER_ACCESS = FATTREE_MAX_RANKS, TOP_TIER_OTHER, TOP_TIER_COUNT };

/* As "rank 0-1" or "access". The caller frees it. */
char *top_tier_name(unsigned tier);

struct top_item {
    uint32_t subject; /* a port, a cable's leading end, a node or a tier */
    unsigned links;
    struct usage usage; /* a tier's is seen from its upper ends */
    double value;       /* by which it ranks */
};

/*
 * Returns struct top_item, worst first. What is unknown is left out, as is what had none of a
 * trouble; but every tier is listed. `tree` is only for tiers, and may be NULL.
 */
GArray *top_rank(const struct snapshot *snapshot, const struct fattree *tree,
                 const struct usage *usages, enum top_metric metric, enum top_grouping grouping);
