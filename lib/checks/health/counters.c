#include "checks/health/counters.h"

#include "checks/health/links.h"
#include "model/text.h"

#include <math.h>

/* The bit error rate that the InfiniBand specification allows a link. */
static const double DEFAULT_SYMBOL_ERRORS_PER_BIT = 1e-12;
/* For a link whose rate is unknown: the fastest, so that the limit errs towards silence. */
static const struct rate FASTEST_COMMON_RATE = {4, SPEED_XDR};

enum { DEFAULT_MIN_LINK_QUALITY = 4 };

struct thresholds thresholds_default(void)
{
    struct thresholds thresholds = {.window_us = G_TIME_SPAN_HOUR,
                                    .symbol_errors_per_bit = DEFAULT_SYMBOL_ERRORS_PER_BIT,
                                    .min_link_quality = DEFAULT_MIN_LINK_QUALITY,
                                    .max_lanes_down = THRESHOLD_OFF};
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        int64_t limit = counter_table[counter].default_limit;
        thresholds.limits[counter] = limit ? limit : THRESHOLD_OFF;
    }
    thresholds.limits[COUNTER_SYMBOL_ERROR] = THRESHOLD_BY_RATE;
    return thresholds;
}

struct thresholds thresholds_omni_path(void)
{
    static const uint8_t limits[COUNTER_COUNT] = {
        [COUNTER_UNCORRECTABLE_ERRORS] = 1,
        [COUNTER_RECEIVE_ERRORS] = 1,
        [COUNTER_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = 1,
        [COUNTER_FM_CONFIG_ERRORS] = 1,
        [COUNTER_LINK_DOWNED] = 3,
        [COUNTER_TRANSMIT_CONSTRAINT_ERRORS] = 10,
        [COUNTER_RECEIVE_CONSTRAINT_ERRORS] = 10,
    };
    struct thresholds thresholds = thresholds_default();
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        thresholds.limits[counter] = limits[counter] ? limits[counter] : THRESHOLD_OFF;
    return thresholds;
}

bool thresholds_apply_to(const struct thresholds *thresholds, enum fabric_kind kind)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (thresholds->limits[counter] != THRESHOLD_OFF && counter_exists(counter, kind))
            return true;
    return kind == FABRIC_OMNI_PATH &&
           (thresholds->min_link_quality > 0 || thresholds->max_lanes_down != THRESHOLD_OFF);
}

static struct rule_terms terms_for(const struct snapshot *fabric, uint32_t port,
                                   enum counter counter, const struct thresholds *thresholds)
{
    bool warns = counter_table[counter].kind == COUNTER_KIND_LINK_ERROR ||
                 thresholds->insisted & COUNTER_BIT(counter);
    struct rule_terms terms = {warns ? SEVERITY_WARNING : SEVERITY_INFO,
                               thresholds->limits[counter], thresholds->window_us};
    rulebook_amend(thresholds->book, RULE_COUNTER_THRESHOLD, counter, port, &terms);
    if (terms.limit != THRESHOLD_BY_RATE)
        return terms;
    double gbps = links_usual_gbps(fabric, port);
    if (gbps <= 0)
        gbps = rate_gbps(FASTEST_COMMON_RATE);
    terms.limit = llround(gbps * 1e9 * (terms.window_us / 1e6) * thresholds->symbol_errors_per_bit);
    return terms;
}

struct excess {
    GString *text;
    const char *period;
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

G_GNUC_PRINTF(5, 6)
static void note_excess(struct excess *excess, const struct snapshot *fabric, uint32_t port,
                        enum severity severity, const char *format, ...)
{
    g_string_append(excess->text, excess->text->len ? "; " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(excess->text, format, arguments);
    va_end(arguments);
    g_autofree char *where = finding_port_text(fabric, port);
    g_string_append_printf(excess->text, " at %s", where);
    excess->severity = MAX(excess->severity, severity);
    if (excess->first_port == NO_INDEX)
        excess->first_port = port;
}

static void judge_gauges(struct excess *excess, const struct snapshot *fabric, uint32_t index,
                         const struct thresholds *thresholds)
{
    const struct port *port = &fabric->ports[index];
    bool is_poor =
        port->known & PORT_KNOWS_LINK_QUALITY && port->link_quality < thresholds->min_link_quality;
    bool is_narrow = thresholds->max_lanes_down != THRESHOLD_OFF &&
                     port_lanes_down(port) > thresholds->max_lanes_down;
    if (port->peer == NO_INDEX || (!is_poor && !is_narrow))
        return;
    struct rule_terms terms = {SEVERITY_WARNING};
    rulebook_amend(thresholds->book, RULE_COUNTER_THRESHOLD, RULE_UNSET, index, &terms);
    if (terms.severity == RULE_OFF)
        return;
    if (is_poor)
        note_excess(excess, fabric, index, terms.severity,
                    "link_quality is %u of %d (least allowed %" PRId64 ")", port->link_quality,
                    PORT_BEST_LINK_QUALITY, thresholds->min_link_quality);
    if (is_narrow)
        note_excess(excess, fabric, index, terms.severity, "lanes_down is %u (limit %" PRId64 ")",
                    port_lanes_down(port), thresholds->max_lanes_down);
}

static void judge_end(struct excess *excess, const struct snapshot *fabric, uint32_t port,
                      const struct error_window *window, const struct thresholds *thresholds)
{
    if (port == NO_INDEX)
        return;
    judge_gauges(excess, fabric, port, thresholds);
    struct port_key key = snapshot_port_key(fabric, port);
    if (!error_window_has(window, key))
        return;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        struct rule_terms terms = terms_for(fabric, port, counter, thresholds);
        if (terms.limit == THRESHOLD_OFF || terms.severity == RULE_OFF)
            continue;
        uint64_t sum = error_window_sum(window, key, counter, terms.window_us);
        if (sum <= (uint64_t)terms.limit)
            continue;
        char sum_text[COUNTER_TEXT_BYTES], limit_text[COUNTER_TEXT_BYTES];
        counter_format(counter, sum, sum_text);
        counter_format(counter, terms.limit, limit_text);
        g_autofree char *span = text_from_duration(terms.window_us);
        note_excess(excess, fabric, port, terms.severity, "%s rose by %s %s%s (limit %s)",
                    counter_table[counter].name, sum_text,
                    excess->period ? excess->period : "within ", excess->period ? "" : span,
                    limit_text);
        describe_direction(excess->text, fabric, port, counter);
    }
}

void counters_check_increases(const struct snapshot *fabric, const struct error_window *increases,
                              const struct thresholds *thresholds, const char *period,
                              GPtrArray *findings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (snapshot_leading_end(fabric, port) != port)
            continue;
        struct excess excess = {g_string_truncate(text, 0), period, SEVERITY_INFO, NO_INDEX};
        judge_end(&excess, fabric, port, increases, thresholds);
        judge_end(&excess, fabric, port_far_end(&fabric->ports[port]), increases, thresholds);
        if (excess.first_port != NO_INDEX)
            finding_add_link(
                findings_add(findings, RULE_COUNTER_THRESHOLD, excess.severity, "%s", text->str),
                fabric, excess.first_port);
    }
}

void counters_check_thresholds(const struct snapshot *fabric, const struct error_window *window,
                               const struct thresholds *thresholds, GPtrArray *findings)
{
    counters_check_increases(fabric, window, thresholds, NULL, findings);
}

void counters_check_saturated(const struct snapshot *fabric, GPtrArray *findings)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t port = 0; fabric->readings && port < fabric->port_count; port++) {
        const struct reading *reading = &fabric->readings[port];
        if (!reading_has_any(reading, COUNTER_SATURATED))
            continue;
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
