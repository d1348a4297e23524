#include "model/alert.h"

struct alert *alert_new(const char *id, const struct finding *finding, int64_t started_at_us,
                        int64_t resolved_at_us)
{
    struct alert *alert = g_atomic_rc_box_new(struct alert);
    *alert = (struct alert){g_strdup(id), finding_ref(finding), started_at_us, resolved_at_us};
    return alert;
}

struct alert *alert_ref(const struct alert *alert)
{
    return g_atomic_rc_box_acquire((struct alert *)alert);
}

static void clear(void *pointer)
{
    struct alert *alert = pointer;
    g_free(alert->id);
    finding_unref(alert->finding);
}

void alert_unref(struct alert *alert)
{
    if (alert)
        g_atomic_rc_box_release_full(alert, clear);
}

GPtrArray *alerts_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)alert_unref);
}

const char *alert_state_name(const struct alert *alert)
{
    return alert->resolved_at_us ? "resolved" : "firing";
}
