/*
 * Sorts findings into causes, each with the others that it explains. A dead switch explains what
 * touches it or lies behind it. A cable's gravest fault explains its others, and what follows from
 * them. A host that is wholly off the fabric is one cause, however many adapters it has, and so
 * is a crowd of new nodes.
 */
#pragma once

#include "model/finding.h"

struct cause {
    struct finding *finding;
    GPtrArray *evidence;
    bool lingering;     /* not found this time: a switch that has only just come back */
    bool whole_host;    /* a link-down, of a host that has no link left */
    int64_t lost_at_us; /* for a link-down */
};

struct causes;

/*
 * Only findings above info become causes. `lingering` holds the findings of switch-down alerts that
 * still fire. `fabric` is NULL while we are blind. It is borrowed.
 */
struct causes *causes_find(const struct snapshot *fabric, const GPtrArray *findings,
                           const GPtrArray *lingering);
void causes_free(struct causes *causes);

typedef struct causes Causes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Causes, causes_free)

/* Borrowed; of struct cause. */
const GPtrArray *causes_list(const struct causes *causes);

/* The cause that explains a finding, which may be from an earlier sweep; or NULL. */
struct cause *causes_explain(const struct causes *causes, const struct finding *finding);
