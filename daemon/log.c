#include "daemon/log.h"

#include "model/text.h"

#include <stdio.h>

enum { MAX_LINES_A_SWEEP = 20 };

static void write_line(const char *domain, GLogLevelFlags level, const char *message, void *unused)
{
    if (level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
        return;
    g_autofree char *time = text_from_time(g_get_real_time());
    fprintf(stderr, "%s %s%s\n", time, level & G_LOG_LEVEL_MESSAGE ? "" : "warning: ", message);
}

void log_start(void)
{
    g_log_set_default_handler(write_line, NULL);
}

void log_alert_events(const char *fabric, const GArray *events)
{
    unsigned lines = 0;
    for (unsigned i = 0; i < events->len; i++) {
        const struct finding *body = g_array_index(events, struct fabric_event, i).body;
        if (g_str_has_prefix(body->rule, "alert-") && ++lines <= MAX_LINES_A_SWEEP)
            g_message("%s: %s %s", fabric, body->rule, body->message);
    }
    if (lines > MAX_LINES_A_SWEEP)
        g_message("%s: %u more alerts changed; see /api/v1/alerts", fabric,
                  lines - MAX_LINES_A_SWEEP);
}
