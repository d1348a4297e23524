/* The counters as the last check saw them. They stand in for clearing the counters. */
#pragma once

#include "checks/health/error_window.h"

struct marks {
    int64_t at_us;     /* the wall time of that check; 0 if there was none */
    GHashTable *ports; /* private */
};

struct marks *marks_new(void);
void marks_free(struct marks *marks);

typedef struct marks Marks;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marks, marks_free)

/* An absent file gives no marks. */
struct marks *marks_load(const char *path, GError **error);
GString *marks_text(const struct marks *marks);

/*
 * How far each counter has risen from its mark. One with no mark, or below it because someone has
 * cleared it, has risen from zero.
 */
struct error_window *marks_increases(const struct marks *marks, const struct snapshot *fabric);

/* A counter that was not read keeps its mark, so its errors are counted when it next is. */
void marks_advance(struct marks *marks, const struct snapshot *fabric);
