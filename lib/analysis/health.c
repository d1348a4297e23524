#include "analysis/health.h"

#include "checks/health/coverage.h"
#include "checks/health/link_settings.h"
#include "checks/health/links.h"
#include "checks/subnet/link_ends.h"
#include "checks/subnet/managers.h"
#include "model/text.h"

#include <string.h>

static void judge_counters(const struct health_case *health, GPtrArray *findings)
{
    const struct snapshot *fabric = health->fabric;
    if (!snapshot_census(fabric).ports_wanted) {
        findings_add(findings, RULE_COUNTERS_UNREACHABLE,
                     health->needs_counters ? SEVERITY_WARNING : SEVERITY_INFO,
                     "counters were not checked: the source has none");
        return;
    }
    struct thresholds thresholds = *health->thresholds;
    int64_t since_us = health->marks->at_us;
    g_autofree char *since =
        since_us ? text_from_time(since_us) : g_strdup("the counter was last cleared");
    g_autofree char *period = g_strconcat("since ", since, NULL);
    /* A limit that follows the link's rate grows with the time that errors have had to gather. */
    if (since_us)
        thresholds.window_us = MAX(thresholds.window_us, fabric->taken_at_us - since_us);
    struct error_window *increases = marks_increases(health->marks, fabric);
    counters_check_increases(fabric, increases, &thresholds, period, findings);
    error_window_free(increases);
    counters_check_saturated(fabric, findings);
    coverage_check(fabric, findings);
}

void health_judge_subnet(const struct snapshot *fabric, GPtrArray *findings)
{
    g_autoptr(GPtrArray) of_managers = findings_new(), of_links = findings_new();
    g_autoptr(GPtrArray) faults = g_ptr_array_new();
    managers_check(fabric, of_managers);
    for (unsigned i = 0; i < of_managers->len; i++)
        if (((struct finding *)of_managers->pdata[i])->severity > SEVERITY_INFO)
            g_ptr_array_add(faults, of_managers->pdata[i]);
    if (!faults->len)
        link_ends_check(fabric, of_links);
    for (unsigned i = 0; i < of_links->len; i++)
        if (strcmp(((struct finding *)of_links->pdata[i])->rule, RULE_PORT_NOT_ACTIVE) == 0)
            g_ptr_array_add(faults, of_links->pdata[i]);
    findings_extend(findings, faults);
}

void health_judge(const struct health_case *health, GPtrArray *findings)
{
    unsigned reports = health->reports;
    if (reports & REPORT_ERRORS)
        judge_counters(health, findings);
    if (reports & REPORT_SLOW_LINKS)
        links_check_slow(health->fabric, findings);
    if (reports & (REPORT_SLOW_LINKS | REPORT_LIMITED_LINKS))
        link_settings_check_limited(
            health->fabric, reports & REPORT_LIMITED_LINKS ? SEVERITY_WARNING : SEVERITY_INFO,
            findings);
    if (reports & REPORT_MISMATCHED_LINKS)
        link_settings_check_mismatched(health->fabric, findings);
}
