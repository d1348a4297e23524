#include "model/alert.h"

const char *const alert_ending_names[ALERT_ENDING_COUNT] = {NULL, "recovered", "superseded",
                                                            "rule-retired", "device-retired"};

struct alert *alert_new(const struct alert *contents)
{
    struct alert *alert = g_atomic_rc_box_new(struct alert);
    *alert = *contents;
    alert->id = g_strdup(contents->id);
    alert->finding = finding_ref(contents->finding);
    alert->evidence = contents->evidence ? g_ptr_array_ref(contents->evidence) : g_ptr_array_new();
    alert->hosts = contents->hosts ? g_ptr_array_ref(contents->hosts) : g_ptr_array_new();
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
    g_ptr_array_unref(alert->evidence);
    g_ptr_array_unref(alert->hosts);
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
