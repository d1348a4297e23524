#include "api/view.h"

#include <math.h>

struct view *view_new(const struct view *contents)
{
    struct view *view = g_atomic_rc_box_new(struct view);
    *view = *contents;
    view->fabric = view->config->name;
    if (view->snapshot)
        view->census = snapshot_census(view->snapshot);
    return view;
}

struct view *view_ref(const struct view *view)
{
    return g_atomic_rc_box_acquire((struct view *)view);
}

static void clear(void *pointer)
{
    struct view *view = pointer;
    config_unref(view->config);
    snapshot_unref(view->snapshot);
    fattree_unref(view->fattree);
    baseline_view_clear(&view->baseline);
    route_view_clear(&view->routes);
    g_ptr_array_unref(view->findings);
    g_ptr_array_unref(view->alerts);
}

void view_unref(struct view *view)
{
    if (view)
        g_atomic_rc_box_release_full(view, clear);
}

double view_age_seconds(const struct view *view)
{
    return view->snapshot ? (g_get_monotonic_time() - view->snapshot->steady_us) / 1e6 : NAN;
}
