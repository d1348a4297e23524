/* The fabric at the end of a range, and what its ports did within it: for top, job and traffic. */
#pragma once

#include "api/past.h"
#include "store/usages.h"

struct study {
    struct view *view;
    struct history_plan plan;
    struct usage *usages; /* the caller reads those that it needs */
};

bool study_begin(struct study *study, const struct query *query, struct time_range range,
                 bool with_tree, GError **error);
void study_clear(struct study *study);

typedef struct study Study;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)

/* Opens the response's object, and writes the range. */
struct writer study_open_response(const struct study *study);
GString *study_close_response(struct writer *writer);
