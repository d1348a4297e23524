#include "checks/health/counters.h"

#include "checks/health/links.h"
#include "model/text.h"

#include <math.h>

/* The bit error rate that the InfiniBand specification allows a link. */
static const double DEFAULT_SYMBOL_ERRORS_PER_BIT = 1e-12;
/* For a link whose rate is unknown: the fastest, so that the limit errs towards silence. */
static const struct rate FASTEST_COMMON_RATE = {4, SPEED_XDR};

struct thresholds thresholds_default(void)
{
    struct thresholds thresholds = {.window_us = G_TIME_SPAN_HOUR,
                                    .symbol_errors_per_bit = DEFAULT_SYMBOL_ERRORS_PER_BIT};
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        int64_t limit = counter_table[counter].default_limit;
        thresholds.limits[counter] = limit ? limit : THRESHOLD_OFF;
    }
    thresholds.limits[COUNTER_SYMBOL_ERROR] = THRESHOLD_BY_RATE;
    return thresholds;
}

static int64_t limit_for(const struct snapshot *fabric, uint32_t port, enum counter counter,
                         const struct thresholds *thresholds)
{
    if (thresholds->limits[counter] != THRESHOLD_BY_RATE)
        return thresholds->limits[counter];
    double gbps = rate_gbps(snapshot_link_rate(fabric, port));
    if (gbps <= 0)
        gbps = rate_gbps(links_best_rate(fabric, port));
    if (gbps <= 0)
        gbps = rate_gbps(FASTEST_COMMON_RATE);
    return llround(gbps * 1e9 * (thresholds->window_us / 1e6) * thresholds->symbol_errors_per_bit);
}

struct excess {
    GString *text;
    enum severity severity;
    uint32_t first_port; /* the first end found over a limit, or NO_INDEX */
};

static void describe_direction(GString *text, const struct snapshot *fabric, uint32_t port,
                               enum counter counter)
{
    uint32_t far = port_far_end(&fabric->ports[port]);
    if (far == NO_INDEX)
        return;
    static const char *const wording[] = {[COUNTER_BOTH_WAYS] = "on the link with",
                                          [COUNTER_RECEIVING] = "receiving from",
                                          [COUNTER_TRANSMITTING] = "sending to"};
    g_autofree char *far_text = finding_port_text(fabric, far);
    g_string_append_printf(text, ", %s %s", wording[counter_table[counter].direction], far_text);
}

static void judge_end(struct excess *excess, const struct snapshot *fabric, uint32_t port,
                      const struct error_window *window, const struct thresholds *thresholds)
{
    uint64_t sums[COUNTER_COUNT];
    if (port == NO_INDEX || !error_window_sum(window, snapshot_port_key(fabric, port), sums))
        return;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        int64_t limit = limit_for(fabric, port, counter, thresholds);
        if (limit == THRESHOLD_OFF || sums[counter] <= (uint64_t)limit)
            continue;
        g_autofree char *where = finding_port_text(fabric, port);
        g_autofree char *span = text_from_duration(thresholds->window_us);
        g_string_append_printf(excess->text,
                               "%s%s rose by %" PRIu64 " within %s (limit %" PRId64 ") at %s",
                               excess->text->len ? "; " : "", counter_table[counter].name,
                               sums[counter], span, limit, where);
        describe_direction(excess->text, fabric, port, counter);
        if (counter_table[counter].kind == COUNTER_KIND_LINK_ERROR)
            excess->severity = SEVERITY_WARNING;
        if (excess->first_port == NO_INDEX)
            excess->first_port = port;
    }
}

void counters_check_thresholds(const struct snapshot *fabric, const struct error_window *window,
                               const struct thresholds *thresholds, GPtrArray *findings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (snapshot_leading_end(fabric, port) != port)
            continue;
        struct excess excess = {g_string_truncate(text, 0), SEVERITY_INFO, NO_INDEX};
        judge_end(&excess, fabric, port, window, thresholds);
        judge_end(&excess, fabric, port_far_end(&fabric->ports[port]), window, thresholds);
        if (excess.first_port != NO_INDEX)
            finding_add_link(
                findings_add(findings, RULE_COUNTER_THRESHOLD, excess.severity, "%s", text->str),
                fabric, excess.first_port);
    }
}

void counters_check_saturated(const struct snapshot *fabric, GPtrArray *findings)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t port = 0; fabric->readings && port < fabric->port_count; port++) {
        const struct reading *reading = &fabric->readings[port];
        uint32_t select_mask = 0;
        g_string_truncate(names, 0);
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
            if (reading->state[counter] != COUNTER_SATURATED || !counter_is_error(counter))
                continue;
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   counter_table[counter].name);
            select_mask |= counter_table[counter].select_mask;
        }
        if (!names->len)
            continue;
        g_autofree char *where = finding_port_text(fabric, port);
        g_autofree char *command =
            fabric->kind == FABRIC_OMNI_PATH
                ? g_strdup("opareport --clearall")
                : g_strdup_printf("perfquery -R %u %u %#x", fabric->ports[port].lid,
                                  fabric->ports[port].number, select_mask);
        struct finding *finding = findings_add(
            findings, RULE_COUNTER_SATURATED, SEVERITY_WARNING,
            "%s is stuck at the maximum of %s, so new errors there go unseen. fabwatch never "
            "clears a counter; this would: %s",
            where, names->str, command);
        finding_add_link(finding, fabric, port);
        finding->identifying_subjects = 1;
    }
}
