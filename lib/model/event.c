#include "model/event.h"

static void clear_event(void *event)
{
    finding_unref(((struct fabric_event *)event)->body);
}

GArray *events_new(void)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(struct fabric_event));
    g_array_set_clear_func(events, clear_event);
    return events;
}

void events_add(GArray *events, int64_t at_us, const GPtrArray *bodies)
{
    for (unsigned i = 0; i < bodies->len; i++) {
        struct fabric_event event = {at_us, finding_ref(bodies->pdata[i])};
        g_array_append_val(events, event);
    }
}
