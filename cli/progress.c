#include "progress.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static const int64_t PERIOD_US = 250 * G_TIME_SPAN_MILLISECOND;

static bool show(void *pointer)
{
    struct progress *progress = pointer;
    int64_t now_us = g_get_monotonic_time();
    if (now_us < progress->due_at_us)
        return true;
    struct sweep_stats stats = sweeper_stats(progress->sweeper);
    const struct mad_stats *smp = &stats.mads[MAD_SMI], *pma = &stats.mads[MAD_GSI];
    if (!smp->sent && !pma->sent)
        fputs(CLEAR_LINE "Asking the fabric's manager", stderr);
    else
        fprintf(stderr, CLEAR_LINE "%s: %" PRIu64 " queries, %" PRIu64 " unanswered",
                pma->sent ? "Reading counters" : "Discovering the fabric", smp->sent + pma->sent,
                smp->timeouts + pma->timeouts);
    progress->due_at_us = now_us + PERIOD_US;
    progress->shown = true;
    return true;
}

struct mad_watcher progress_start(struct progress *progress, const struct sweeper *sweeper)
{
    *progress = (struct progress){sweeper, g_get_monotonic_time() + PERIOD_US};
    return (struct mad_watcher){isatty(STDERR_FILENO) ? show : NULL, progress};
}

void progress_end(const struct progress *progress)
{
    if (progress->shown)
        fputs(CLEAR_LINE, stderr);
}
