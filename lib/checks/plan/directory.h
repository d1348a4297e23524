/* Finds the node and port that an end of a plan's entry means. It never guesses. */
#pragma once

#include "model/plan.h"
#include "model/snapshot.h"

enum location_outcome { LOCATION_FOUND, LOCATION_NO_NODE, LOCATION_NO_PORT, LOCATION_AMBIGUOUS };

struct location {
    enum location_outcome outcome;
    uint32_t node; /* it may be an absent one; NO_INDEX unless one node fits */
    int number;    /* or PLAN_ANY_PORT */
    bool name_differs,
        guid_differs; /* found by the one, while the plan gives another of the other */
};

struct directory;

/* Borrows both. */
struct directory *directory_new(const struct snapshot *fabric, const struct plan *plan);
void directory_free(struct directory *directory);

typedef struct directory Directory;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Directory, directory_free)

struct location directory_locate(struct directory *directory, const struct plan_end *end);

/* The uint32_t indexes of the nodes that the end's name fits. Borrowed. */
const GArray *directory_candidates(struct directory *directory, const struct plan_end *end);

/* What the plan calls the end's node, as "gpu07 mlx5_0". The caller frees it. */
char *directory_node_text(const struct plan_end *end);

/* A name as it is compared: in lower case, with single spaces. The caller frees it. */
char *directory_fold(const char *name);
