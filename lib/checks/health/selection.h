/* The part of a fabric that a silence or a mark is about. */
#pragma once

#include "model/snapshot.h"

/* Each may be NULL. Together they select the union. */
struct selection_request {
    const char *hosts;       /* a Slurm host list */
    const char *switch_name; /* a name, GUID or LID */
    const char *cable;       /* NODE:PORT, either end */
};

struct selection {
    GArray *nodes;     /* uint32_t indexes, of those selected whole */
    GArray *ports;     /* uint32_t indexes, of both ends of every link, up or lost */
    char *description; /* NULL if the request named nothing */
    GPtrArray *unknown_hosts;
};

/* Absent nodes can be selected too. Fails if something named is ambiguous, or no host is found. */
bool selection_make(struct selection *selection, const struct snapshot *fabric,
                    const struct selection_request *request, GError **error);
void selection_clear(struct selection *selection);

typedef struct selection Selection;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)
