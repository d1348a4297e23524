#include "daemon/judge.h"

#include "checks/health/changes.h"
#include "checks/health/coverage.h"
#include "checks/health/links.h"
#include "daemon/alert_tracker.h"
#include "daemon/baseline_judge.h"
#include "daemon/subnet_judge.h"

struct judge {
    struct snapshot *snapshot; /* the last good one, with its states unknown unless `seeing` */
    bool seeing;
    GPtrArray *findings;
    struct error_window *errors;
    struct alert_tracker *tracker;
    struct subnet_judge *subnet;
    struct baseline_view baseline;
    struct fattree *tree;
    struct config *tree_config; /* with which it was found; NULL if it is out of date */
};

struct judge *judge_new(struct recollection *recollection, int64_t steady_us)
{
    struct judge *judge = g_new(struct judge, 1);
    *judge = (struct judge){
        .snapshot =
            recollection->snapshot ? snapshot_copy_as_unknown(recollection->snapshot) : NULL,
        .findings = findings_new(),
        .subnet = subnet_judge_new(),
        .baseline.snapshot = g_steal_pointer(&recollection->baseline),
        .errors = g_steal_pointer(&recollection->errors),
        .tracker = alert_tracker_new(recollection->alerts, steady_us),
    };
    recollection_clear(recollection);
    return judge;
}

void judge_free(struct judge *judge)
{
    if (!judge)
        return;
    snapshot_unref(judge->snapshot);
    g_ptr_array_unref(judge->findings);
    fattree_unref(judge->tree);
    config_unref(judge->tree_config);
    baseline_view_clear(&judge->baseline);
    subnet_judge_free(judge->subnet);
    error_window_free(judge->errors);
    alert_tracker_free(judge->tracker);
    g_free(judge);
}

static void note_changes(struct judge *judge, const struct judge_case *sweep,
                         struct store_batch *batch)
{
    const struct snapshot *now = sweep->snapshot;
    int64_t window_us = sweep->config->thresholds.window_us;
    g_autoptr(GPtrArray) bodies = findings_new();
    if (judge->snapshot) {
        changes_list(judge->snapshot, now, bodies);
    } else {
        struct census census = snapshot_census(now);
        findings_add(bodies, "fabric-discovered", SEVERITY_INFO,
                     "first sweep: %u switches, %u adapters, %u links", census.nodes[NODE_SWITCH],
                     census.nodes[NODE_ADAPTER], census.links);
    }
    events_add(batch->events, batch->at_us, bodies);

    g_array_unref(batch->increases);
    batch->increases =
        error_increases(judge->snapshot, now, window_us, sweep->config->thresholds.insisted);
    for (unsigned i = 0; i < batch->increases->len; i++)
        error_window_add(judge->errors, &g_array_index(batch->increases, struct error_increase, i),
                         sweep->steady_us, window_us);
    error_window_expire(judge->errors, sweep->steady_us, window_us);
}

static void check_fat_tree(struct judge *judge, const struct judge_case *sweep, GPtrArray *findings)
{
    bool same_settings = judge->tree_config == sweep->config;
    g_autoptr(GError) error = NULL;
    if (!same_settings || !snapshot_same_topology(judge->snapshot, sweep->snapshot)) {
        struct fattree *tree = fattree_analyse(sweep->snapshot, &sweep->config->fattree,
                                               same_settings ? judge->tree : NULL, &error);
        fattree_unref(judge->tree);
        config_unref(judge->tree_config);
        judge->tree = tree;
        judge->tree_config = tree ? config_ref(sweep->config) : NULL;
    }
    if (error)
        findings_add(findings, FATTREE_NOT_A_TREE, SEVERITY_WARNING, "%s", error->message);
    else
        findings_extend(findings, fattree_findings(judge->tree));
}

static void run_rules(struct judge *judge, const struct judge_case *sweep, GPtrArray *findings)
{
    const struct snapshot *fabric = sweep->snapshot;
    links_check_down(fabric, findings);
    links_check_slow(fabric, findings);
    counters_check_thresholds(fabric, judge->errors, &sweep->config->thresholds, findings);
    counters_check_saturated(fabric, findings);
    coverage_check(fabric, findings);
    check_fat_tree(judge, sweep, findings);
}

static int compare_worst_first(const void *left, const void *right)
{
    return (int)(*(struct finding *const *)right)->severity -
           (int)(*(struct finding *const *)left)->severity;
}

struct store_batch *judge_sweep(struct judge *judge, const struct judge_case *sweep)
{
    struct store_batch *batch = store_batch_new(sweep->wall_us);
    GPtrArray *findings = findings_new();
    struct snapshot *shown = NULL;
    if (sweep->round)
        subnet_judge_round(judge->subnet, sweep->round, batch->events);
    if (sweep->snapshot) {
        note_changes(judge, sweep, batch);
        run_rules(judge, sweep, findings);
        subnet_judge_sweep(judge->subnet, judge->snapshot, sweep->snapshot, sweep->config,
                           batch->events, findings);
        batch->snapshot = snapshot_ref(sweep->snapshot);
        shown = snapshot_ref(sweep->snapshot);
    } else {
        coverage_report_blind(sweep->blindness, findings);
        if (judge->seeing)
            shown = snapshot_copy_as_unknown(judge->snapshot);
    }
    baseline_judge_sweep(&judge->baseline, sweep->snapshot, findings);
    if (shown) {
        snapshot_unref(judge->snapshot);
        judge->snapshot = shown;
    }
    judge->seeing = sweep->snapshot;
    if (sweep->storage_failure)
        findings_add(findings, RULE_STORAGE_FAILING, SEVERITY_WARNING,
                     "history is not being stored: %s", sweep->storage_failure);

    g_ptr_array_sort(findings, compare_worst_first);
    g_ptr_array_unref(judge->findings);
    judge->findings = findings;
    alert_tracker_observe(judge->tracker,
                          &(struct alert_observation){findings, sweep->snapshot, sweep->steady_us,
                                                      sweep->config->resolve_after_us},
                          batch);
    return batch;
}

struct baseline_view *judge_baseline(struct judge *judge)
{
    return &judge->baseline;
}

void judge_fill_view(const struct judge *judge, struct view *view)
{
    view->snapshot = judge->snapshot ? snapshot_ref(judge->snapshot) : NULL;
    view->fattree = judge->seeing && judge->tree ? fattree_ref(judge->tree) : NULL;
    view->baseline = baseline_view_copy(&judge->baseline);
    subnet_judge_fill_view(judge->subnet, view);
    view->findings = g_ptr_array_ref(judge->findings);
    view->alerts = alert_tracker_list(judge->tracker);
    view->vitals.seeing = judge->seeing;
}
