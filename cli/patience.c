#include "patience.h"

#include "checks/subnet/settling.h"
#include "model/error.h"

#include <stdio.h>
#include <unistd.h>

static const int64_t BASE_WAIT_US = 5 * G_TIME_SPAN_SECOND;
static const int64_t FIRST_PAUSE_US = 500 * G_TIME_SPAN_MILLISECOND;

static int64_t deadline_us(struct looker looker, const struct snapshot *fabric, int wait_seconds)
{
    if (!looker.is_live || !fabric->manager_count)
        return 0;
    return wait_seconds == PATIENCE_BY_SIZE ? settling_deadline_us(fabric, BASE_WAIT_US)
                                            : wait_seconds * G_TIME_SPAN_SECOND;
}

GPtrArray *patience_look(struct looker looker, int wait_seconds, bool *waited, GError **error)
{
    if (wait_seconds < PATIENCE_BY_SIZE) {
        error_set(error, "--wait must be a number of seconds from 0, not %d", wait_seconds);
        return NULL;
    }
    g_autoptr(Settling) settling = settling_new();
    int64_t until_us = 0;
    for (int64_t pause_us = FIRST_PAUSE_US;; pause_us *= 2) {
        g_autoptr(GPtrArray) seen = findings_new(), findings = findings_new();
        int64_t began_us = g_get_monotonic_time();
        const struct snapshot *fabric = looker.look(looker.data, seen, error);
        if (!fabric)
            return NULL;
        struct settling_round round = {began_us, g_get_monotonic_time(),
                                       deadline_us(looker, fabric, wait_seconds)};
        unsigned held = settling_apply(settling, seen, round, findings);
        *waited = until_us && began_us >= until_us;
        if (!held || *waited)
            return g_steal_pointer(&findings);
        if (!until_us && isatty(STDERR_FILENO))
            fprintf(stderr, "Giving the subnet manager up to %.0f s to mend what was found...\n",
                    round.deadline_us / 1e6);
        if (!until_us)
            until_us = round.ended_us + round.deadline_us;
        g_usleep(CLAMP(until_us - round.ended_us, 0, pause_us));
    }
}
