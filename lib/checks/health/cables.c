#include "checks/health/cables.h"

#include "checks/health/links.h"
#include "model/text.h"

#include <math.h>

static const struct rule_terms FLAPPING_TERMS = {SEVERITY_WARNING, 2, 6 * G_TIME_SPAN_HOUR};

struct ends {
    struct port_key near, far;
};

/* False unless the port leads a cable that has had errors. */
static bool has_record(const struct snapshot *fabric, const struct error_window *window,
                       uint32_t port, struct ends *ends)
{
    uint32_t far = port_far_end(&fabric->ports[port]);
    if (!links_leads_a_cable(fabric, port, far))
        return false;
    *ends = (struct ends){snapshot_port_key(fabric, port), snapshot_port_key(fabric, far)};
    return error_window_has(window, ends->near) || error_window_has(window, ends->far);
}

/* Both ends count the same drop, but either may be saturated or unread. */
static uint64_t most_at_an_end(const struct error_window *window, const struct ends *ends,
                               enum counter counter, int64_t span_us)
{
    uint64_t near = error_window_sum(window, ends->near, counter, span_us);
    uint64_t far = error_window_sum(window, ends->far, counter, span_us);
    return MAX(near, far);
}

void cables_check_flapping(const struct snapshot *fabric, const struct error_window *window,
                           const struct rulebook *book, GPtrArray *findings)
{
    struct ends ends;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (!has_record(fabric, window, port, &ends))
            continue;
        struct rule_terms terms = FLAPPING_TERMS;
        rulebook_amend(book, RULE_LINK_FLAPPING, RULE_UNSET, port, &terms);
        uint64_t flaps = most_at_an_end(window, &ends, COUNTER_LINK_DOWNED, terms.window_us);
        if (!flaps || terms.limit < 0 || flaps < (uint64_t)terms.limit)
            continue;
        g_autofree char *link = finding_link_text(fabric, port);
        g_autofree char *span = text_from_duration(terms.window_us);
        finding_add_link(
            findings_add(findings, RULE_LINK_FLAPPING, FLAPPING_TERMS.severity,
                         "%s went down %" PRIu64 " time%s within %s, apart from reboots%s", link,
                         flaps, text_plural(flaps), span,
                         fabric->ports[port].peer == NO_INDEX ? ", and is down now" : ""),
            fabric, port);
    }
}

static uint64_t bit_errors(const struct error_window *window, struct port_key port, int64_t span_us)
{
    uint64_t symbols = error_window_sum(window, port, COUNTER_SYMBOL_ERROR, span_us);
    uint64_t packets = error_window_sum(window, port, COUNTER_RECEIVE_ERRORS, span_us);
    return MAX(symbols, packets);
}

static double bit_error_rate(const struct error_window *window, const struct ends *ends,
                             double gbps, int64_t span_us, int64_t watched_us)
{
    uint64_t near = bit_errors(window, ends->near, span_us),
             far = bit_errors(window, ends->far, span_us);
    double bits = gbps * 1e3 * MIN(span_us, watched_us);
    return bits > 0 ? MAX(near, far) / bits : NAN;
}

static int compare_worst_first(const void *left, const void *right)
{
    const struct cable_record *a = left, *b = right;
    if (a->flaps != b->flaps)
        return a->flaps > b->flaps ? -1 : 1;
    if (a->recoveries != b->recoveries)
        return a->recoveries > b->recoveries ? -1 : 1;
    double first = fmax(a->long_bit_error_rate, 0), second = fmax(b->long_bit_error_rate, 0);
    return (first < second) - (first > second);
}

GArray *cables_rank(const struct snapshot *fabric, const struct error_window *window,
                    int64_t watched_us)
{
    GArray *records = g_array_new(FALSE, FALSE, sizeof(struct cable_record));
    struct ends ends;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (!has_record(fabric, window, port, &ends))
            continue;
        double gbps = links_usual_gbps(fabric, port);
        uint64_t near = bit_errors(window, ends.near, CABLES_LONG_WINDOW_US);
        uint64_t far = bit_errors(window, ends.far, CABLES_LONG_WINDOW_US);
        struct cable_record record = {
            far > near ? port_far_end(&fabric->ports[port]) : port,
            most_at_an_end(window, &ends, COUNTER_LINK_DOWNED, CABLES_LONG_WINDOW_US),
            most_at_an_end(window, &ends, COUNTER_LINK_ERROR_RECOVERY, CABLES_LONG_WINDOW_US),
            near + far,
            bit_error_rate(window, &ends, gbps, CABLES_SHORT_WINDOW_US, watched_us),
            bit_error_rate(window, &ends, gbps, CABLES_LONG_WINDOW_US, watched_us),
        };
        if (record.flaps || record.recoveries || record.errors)
            g_array_append_val(records, record);
    }
    g_array_sort(records, compare_worst_first);
    return records;
}
