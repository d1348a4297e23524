#include "daemon/service.h"

#include "daemon/monitor.h"
#include "model/text.h"

#include <systemd/sd-daemon.h>

enum { MAX_TICK_US = 2 * G_USEC_PER_SEC, TICKS_A_WATCHDOG_PERIOD = 4 };

struct service {
    const GPtrArray *monitors;
    struct event *tick;
    uint64_t watchdog_us; /* 0 if there is no watchdog */
};

static void on_tick(evutil_socket_t unused, short what, void *pointer)
{
    const struct service *service = pointer;
    g_autoptr(GString) status = g_string_new(NULL);
    bool feed = service->watchdog_us;
    for (unsigned i = 0; i < service->monitors->len; i++) {
        struct monitor *monitor = service->monitors->pdata[i];
        g_string_append(status, i ? ". " : "");
        monitor_describe(monitor, status);
        if (service->watchdog_us && monitor_is_stuck(monitor, service->watchdog_us)) {
            g_string_append(status, "; its sweep is stuck");
            feed = false;
        }
    }
    g_autofree char *line = text_clean(status->str, status->len);
    sd_notifyf(0, "STATUS=%s%s", line, feed ? "\nWATCHDOG=1" : "");
}

struct service *service_start(struct event_base *loop, const GPtrArray *monitors)
{
    struct service *service = g_new(struct service, 1);
    *service = (struct service){monitors, event_new(loop, -1, EV_PERSIST, on_tick, service)};
    uint64_t tick_us = MAX_TICK_US;
    if (sd_watchdog_enabled(0, &service->watchdog_us) > 0)
        tick_us = MIN(tick_us, service->watchdog_us / TICKS_A_WATCHDOG_PERIOD);
    if (sd_notify(0, "READY=1") != 0)
        event_add(service->tick,
                  &(struct timeval){tick_us / G_USEC_PER_SEC, tick_us % G_USEC_PER_SEC});
    return service;
}

void service_stop(struct service *service)
{
    sd_notify(0, "STOPPING=1");
    event_free(service->tick);
    g_free(service);
}
