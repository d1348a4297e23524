#include "api/view.h"

#include "api/ufm_model.h"

#include <math.h>

struct view *view_new(const struct view *contents)
{
    struct view *view = g_atomic_rc_box_new(struct view);
    *view = *contents;
    view->fabric = view->config->name;
    view->tag = (uint64_t)g_random_int() << 32 | g_random_int();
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
    g_clear_pointer(&view->ufm, ufm_free);
    config_unref(view->config);
    snapshot_unref(view->snapshot);
    fattree_unref(view->fattree);
    baseline_view_clear(&view->baseline);
    audit_unref(view->audit);
    route_view_clear(&view->routes);
    g_ptr_array_unref(view->findings);
    g_ptr_array_unref(view->alerts);
    g_ptr_array_unref(view->silences);
    g_ptr_array_unref(view->marks);
    g_array_unref(view->receivers);
    g_clear_pointer(&view->cables, g_array_unref);
    hosts_free(view->hosts);
}

void view_unref(struct view *view)
{
    if (view)
        g_atomic_rc_box_release_full(view, clear);
}

const struct hosts *view_hosts(struct view *view)
{
    if (g_once_init_enter(&view->hosts))
        g_once_init_leave(&view->hosts, hosts_new(view->snapshot));
    return view->hosts;
}

const struct ufm *view_ufm(struct view *view)
{
    if (g_once_init_enter(&view->ufm))
        g_once_init_leave(&view->ufm, ufm_new(view));
    return view->ufm;
}

void view_write_alert(struct writer *writer, const struct view *view, const struct alert *alert)
{
    alert_json(writer, alert,
               &(struct alert_origin){view->fabric, view->alert_url, view->vitals.simulated});
}

double view_age_seconds(const struct view *view)
{
    return view->snapshot ? (g_get_monotonic_time() - view->snapshot->steady_us) / 1e6 : NAN;
}
