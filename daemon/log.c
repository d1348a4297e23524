#include "daemon/log.h"

#include "model/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

/* After a burst, one line is let through in each period. */
enum { BURST_LINES = 200, PERIOD_US = 2 * G_USEC_PER_SEC, MAX_LINES_A_SWEEP = 20 };

struct level {
    const char *journal_prefix, *label;
    int64_t paid_until_us; /* each line moves it on by a period */
    uint64_t left_out;
};

struct log {
    GMutex lock;
    bool to_journal;
    struct level notes, warnings;
};

/* The variable alone proves nothing, since it is inherited past a redirection. */
static bool writes_to_journal(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0)
        return false;
    g_autofree char *stream =
        g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return g_strcmp0(stream, g_getenv("JOURNAL_STREAM")) == 0;
}

static void write_line(const struct log *log, const struct level *level, const char *message)
{
    g_autofree char *line = text_clean(message, strlen(message));
    g_autofree char *time = text_from_time(g_get_real_time());
    if (log->to_journal)
        fprintf(stderr, "%s%s\n", level->journal_prefix, line);
    else
        fprintf(stderr, "%s %s%s\n", time, level->label, line);
}

static bool admit(struct level *level, int64_t now_us)
{
    if (level->paid_until_us - now_us >= (int64_t)BURST_LINES * PERIOD_US)
        return false;
    level->paid_until_us = MAX(level->paid_until_us, now_us) + PERIOD_US;
    return true;
}

static void report_left_out(const struct log *log, struct level *level)
{
    if (!level->left_out)
        return;
    g_autofree char *note = g_strdup_printf("left out %" PRIu64 " line%s that came too fast",
                                            level->left_out, text_plural(level->left_out));
    write_line(log, level, note);
    level->left_out = 0;
}

static void on_message(const char *domain, GLogLevelFlags flags, const char *message, void *pointer)
{
    if (flags & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
        return;
    struct log *log = pointer;
    struct level *level = flags & G_LOG_LEVEL_MESSAGE ? &log->notes : &log->warnings;
    g_mutex_lock(&log->lock);
    if (admit(level, g_get_monotonic_time()) || flags & G_LOG_FLAG_FATAL) {
        report_left_out(log, level);
        write_line(log, level, message);
    } else {
        level->left_out++;
    }
    g_mutex_unlock(&log->lock);
}

void log_start(void)
{
    static struct log log = {.notes = {SD_INFO, ""}, .warnings = {SD_WARNING, "warning: "}};
    log.to_journal = writes_to_journal();
    g_log_set_default_handler(on_message, &log);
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
