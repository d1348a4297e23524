/* /metrics: the monitor's own series, then those of the ports. */
#include "api/exposition.h"
#include "api/port_metrics.h"
#include "api/resources.h"

#include <math.h>
#include <string.h>

struct scrape {
    struct view *view;
    struct port_metrics *ports; /* NULL at the summary level, and while we cannot see */
    bool started;
};

/* An unknown value is left out. */
static void append_single(GString *out, const char *name, const char *help, double value)
{
    if (isnan(value))
        return;
    metrics_append_heading(out, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
    g_string_append_printf(out, "%s %.15g\n", name, value);
}

static void append_sweeps(GString *out, const struct view *view)
{
    const struct vitals *vitals = &view->vitals;
    double once_swept = vitals->sweeps ? 1 : NAN;
    metrics_append_heading(out, "fabwatch_build_info", "gauge", "The version of fabwatchd.");
    g_string_append(out, "fabwatch_build_info{version=\"" FABWATCH_VERSION "\"} 1\n");
    append_single(out, "fabwatch_simulated", "1 if the fabric is simulated.", vitals->simulated);
    append_single(out, "fabwatch_up", "1 while the fabric can be seen and the data is fresh.",
                  vitals->seeing);
    append_single(out, "fabwatch_data_age_seconds", "Time since the last good sweep began.",
                  view_age_seconds(view));
    append_single(out, "fabwatch_sweeps_total", "Sweeps that succeeded.", vitals->sweeps);
    append_single(out, "fabwatch_sweep_failures_total", "Sweeps that failed.",
                  vitals->failed_sweeps);
    append_single(out, "fabwatch_sweep_duration_seconds", "The last sweep, through to publishing.",
                  once_swept * vitals->sweep_seconds);
    append_single(out, "fabwatch_smp_pass_duration_seconds", "The last pass over link state.",
                  once_swept * vitals->sweep_stats.link_seconds);
    append_single(out, "fabwatch_pma_pass_duration_seconds", "The last pass over counters.",
                  once_swept * vitals->sweep_stats.counter_seconds);
    append_single(out, "fabwatch_silent_devices", "Devices left out of sweeps until they answer.",
                  once_swept * vitals->sweep_stats.silent_devices);
    append_single(out, "fabwatch_config_reload_failed", "1 if the last reload was refused.",
                  vitals->reload_failed);
    append_single(out, "fabwatch_storage_failing", "1 while the database cannot be written.",
                  vitals->storage_failing);
    append_single(out, "fabwatch_sweeps_not_stored_total", "Sweeps missing from the history.",
                  vitals->sweeps_not_stored);
}

static void append_mads(GString *out, const struct mad_stats stats[MAD_CHANNEL_COUNT])
{
    static const char *const classes[MAD_CHANNEL_COUNT] = {"smp", "pma"};
    static const struct {
        const char *name, *help;
        size_t offset;
    } totals[] = {
        {"fabwatch_mads_sent_total", "Requests sent, with retries.",
         offsetof(struct mad_stats, sent)},
        {"fabwatch_mad_retries_total", "Requests sent again.", offsetof(struct mad_stats, retries)},
        {"fabwatch_mad_timeouts_total", "Requests unanswered.",
         offsetof(struct mad_stats, timeouts)},
        {"fabwatch_mad_busy_total", "BUSY replies.", offsetof(struct mad_stats, busy)},
        {"fabwatch_mad_redirects_total", "Redirections followed.",
         offsetof(struct mad_stats, redirects)},
        {"fabwatch_mad_refused_total", "Requests refused.", offsetof(struct mad_stats, refused)},
        {"fabwatch_mad_malformed_total", "Malformed replies.",
         offsetof(struct mad_stats, malformed)},
        {"fabwatch_mad_late_total", "Replies that nothing awaited.",
         offsetof(struct mad_stats, late)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        metrics_append_heading(out, totals[i].name, "counter", totals[i].help);
        for (enum mad_channel channel = 0; channel < MAD_CHANNEL_COUNT; channel++)
            g_string_append_printf(out, "%s{class=\"%s\"} %" PRIu64 "\n", totals[i].name,
                                   classes[channel],
                                   G_STRUCT_MEMBER(uint64_t, &stats[channel], totals[i].offset));
    }
    metrics_append_heading(out, "fabwatch_mad_window", "gauge", "Requests allowed in flight now.");
    for (enum mad_channel channel = 0; channel < MAD_CHANNEL_COUNT; channel++)
        g_string_append_printf(out, "fabwatch_mad_window{class=\"%s\"} %u\n", classes[channel],
                               stats[channel].window);
}

static void append_census(GString *out, const struct census *census)
{
    metrics_append_heading(out, "fabwatch_nodes", "gauge", "Nodes on the fabric.");
    for (enum node_type type = NODE_ADAPTER; type < NODE_TYPE_COUNT; type++)
        g_string_append_printf(out, "fabwatch_nodes{type=\"%s\"} %u\n", node_type_names[type],
                               census->nodes[type]);
    append_single(out, "fabwatch_links", "Links that are up.", census->links);
    append_single(out, "fabwatch_ports_polled", "Ports whose counters should be read.",
                  census->ports_wanted);
    append_single(out, "fabwatch_ports_read", "Ports whose counters the last sweep read.",
                  census->ports_read);
}

static gboolean append_tally(void *labels, void *count, void *out)
{
    g_string_append_printf(out, "%s %u\n", (char *)labels, GPOINTER_TO_UINT(count));
    return FALSE;
}

static int compare_text(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

static void append_by_rule(GString *out, const char *name, const char *help,
                           const GPtrArray *findings)
{
    g_autoptr(GTree) tallies = g_tree_new_full(compare_text, NULL, g_free, NULL);
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        char *series = g_strdup_printf("%s{rule=\"%s\",severity=\"%s\"}", name, finding->rule,
                                       severity_names[finding->severity]);
        unsigned count = GPOINTER_TO_UINT(g_tree_lookup(tallies, series));
        g_tree_insert(tallies, series, GUINT_TO_POINTER(count + 1));
    }
    metrics_append_heading(out, name, "gauge", help);
    g_tree_foreach(tallies, append_tally, out);
}

static void append_own(GString *out, const struct view *view)
{
    const struct census *census = &view->census;
    append_sweeps(out, view);
    append_mads(out, view->vitals.sweep_stats.mads);
    if (view->vitals.seeing)
        append_census(out, census);
    append_single(out, "fabwatch_coverage_ratio", "The share of polled ports that were read.",
                  census->ports_wanted ? (double)census->ports_read / census->ports_wanted : 0);

    g_autoptr(GPtrArray) firing = g_ptr_array_new(), unattended = g_ptr_array_new();
    for (unsigned i = 0; i < view->alerts->len; i++) {
        const struct alert *alert = view->alerts->pdata[i];
        if (!alert->resolved_at_us)
            g_ptr_array_add(firing, alert->finding);
        if (!alert->resolved_at_us && !alert->silenced_by && !alert->acknowledged_by)
            g_ptr_array_add(unattended, alert->finding);
    }
    append_by_rule(out, "fabwatch_findings", "Findings of the last sweep.", view->findings);
    append_by_rule(out, "fabwatch_alerts_firing", "Alerts that are firing.", firing);
    append_by_rule(out, "fabwatch_alerts_unattended",
                   "Those that are neither silenced nor acknowledged.", unattended);
}

static bool produce(void *state, GString *out)
{
    struct scrape *scrape = state;
    if (scrape->started)
        return scrape->ports && port_metrics_produce(scrape->ports, out);
    scrape->started = true;
    append_own(out, scrape->view);
    return scrape->ports;
}

static void free_scrape(void *state)
{
    struct scrape *scrape = state;
    port_metrics_free(scrape->ports);
    view_unref(scrape->view);
    g_free(scrape);
}

static struct body_source scrape_fabric(const struct view *view, enum metrics_detail detail,
                                        bool ports_only)
{
    struct scrape *scrape = g_new(struct scrape, 1);
    *scrape = (struct scrape){view_ref(view), .started = ports_only};
    if (detail != METRICS_SUMMARY && view->vitals.seeing)
        scrape->ports = port_metrics_new(view->snapshot, detail);
    return (struct body_source){produce, free_scrape, scrape};
}

static struct body_source scrape_several(const struct request *request, enum metrics_detail detail)
{
    struct exposition *exposition = exposition_new();
    for (unsigned i = 0; i < request->views->len; i++) {
        const struct view *view = request->views->pdata[i];
        if (!request_covers(request, view))
            continue;
        GString *own = g_string_new(NULL);
        append_own(own, view);
        exposition_add(exposition, view->fabric, own, scrape_fabric(view, detail, true));
    }
    return exposition_body(exposition);
}

void resource_metrics(struct request *request)
{
    int detail = request->view->config->metrics_detail;
    if (request_choice(request, "detail", metrics_detail_names, METRICS_DETAIL_COUNT, &detail))
        request_respond(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                        request->views->len > 1 ? scrape_several(request, detail)
                                                : scrape_fabric(request->view, detail, false));
}
