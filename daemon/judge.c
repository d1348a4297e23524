#include "daemon/judge.h"

#include "checks/health/cables.h"
#include "checks/health/changes.h"
#include "checks/health/coverage.h"
#include "checks/health/error_news.h"
#include "checks/health/links.h"
#include "checks/health/outages.h"
#include "daemon/alerts/desk.h"
#include "daemon/baseline_judge.h"
#include "daemon/plan_judge.h"
#include "daemon/subnet_judge.h"
#include "formats/name_map.h"
#include "store/baseline.h"
#include "store/topology.h"

struct judge {
    struct snapshot *snapshot; /* the last good one, with its states unknown unless `seeing` */
    bool seeing;
    GPtrArray *findings;
    struct error_window *errors;
    struct error_news *news;
    int64_t watched_since_us; /* wall time; 0 before the first sweep ever */
    int64_t changed_at_us;    /* steady time of the last sweep that found another topology */
    GArray *cables;
    struct desk *desk;
    struct subnet_judge *subnet;
    struct baseline_view baseline;
    struct plan_judge plan;
    struct fattree *tree;
    struct config *tree_config; /* with which it was found; NULL if it is out of date */
};

static struct snapshot *recall(struct judge *judge, struct store *store, const struct moment *now)
{
    struct database *database = store_database(store);
    struct snapshot *remembered = store_recall(store, now);
    g_autoptr(GPtrArray) alerts = journal_read_alerts(database, TRACKER_MAX_RESOLVED);
    journal_read_increases(database, judge->errors, now->wall_us, now->steady_us);
    judge->baseline.snapshot = baseline_read(database);
    judge->desk = desk_new(database, alerts, now->steady_us);
    judge->watched_since_us = topology_earliest_us(database);
    return remembered;
}

struct judge *judge_new(struct store *store, const struct config *config, const struct moment *now,
                        struct snapshot **remembered, GError **error)
{
    struct judge *judge = g_new(struct judge, 1);
    *judge = (struct judge){
        .findings = findings_new(),
        .subnet = subnet_judge_new(),
        .errors = error_window_new(),
        .news = error_news_new(),
    };
    if (!store) {
        g_autoptr(GPtrArray) none = alerts_new();
        judge->desk = desk_new(NULL, none, now->steady_us);
        return judge;
    }
    database_begin(store_database(store));
    *remembered = recall(judge, store, now);
    if (!database_finish(store_database(store), error)) {
        judge_free(judge);
        return NULL;
    }
    if (*remembered) {
        name_map_apply(config->sweep.names, *remembered);
        judge->snapshot = snapshot_copy_as_unknown(*remembered);
    }
    return judge;
}

struct desk *judge_desk(const struct judge *judge)
{
    return judge->desk;
}

const struct snapshot *judge_last_snapshot(const struct judge *judge)
{
    return judge->snapshot;
}

const struct snapshot *judge_fresh_snapshot(const struct judge *judge)
{
    return judge->seeing ? judge->snapshot : NULL;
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
    plan_judge_clear(&judge->plan);
    subnet_judge_free(judge->subnet);
    error_window_free(judge->errors);
    error_news_free(judge->news);
    g_clear_pointer(&judge->cables, g_array_unref);
    desk_free(judge->desk);
    g_free(judge);
}

static void note_changes(struct judge *judge, const struct judge_case *sweep,
                         struct store_batch *batch)
{
    const struct snapshot *now = sweep->snapshot;
    g_autoptr(GPtrArray) bodies = findings_new();
    if (judge->snapshot) {
        changes_list(judge->snapshot, now, bodies);
        if (!snapshot_same_topology(judge->snapshot, now))
            judge->changed_at_us = sweep->steady_us;
    } else {
        struct census census = snapshot_census(now);
        findings_add(bodies, "fabric-discovered", SEVERITY_INFO,
                     "first sweep: %u switches, %u adapters, %u links", census.nodes[NODE_SWITCH],
                     census.nodes[NODE_ADAPTER], census.links);
    }
    events_add(batch->events, batch->at_us, bodies);

    g_array_unref(batch->increases);
    batch->increases =
        error_news_gather(judge->news, judge->snapshot, now, sweep->steady_us,
                          config_thresholds(sweep->config, now->kind)->insisted, judge->errors);
    if (!judge->watched_since_us)
        judge->watched_since_us = sweep->wall_us;
    judge->cables = cables_rank(now, judge->errors, sweep->wall_us - judge->watched_since_us);
}

static void check_fat_tree(struct judge *judge, const struct judge_case *sweep, GPtrArray *findings)
{
    bool same_settings = judge->tree_config == sweep->config;
    g_autoptr(GError) error = NULL;
    if (!same_settings || judge->changed_at_us == sweep->steady_us) {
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
    check_fat_tree(judge, sweep, findings);
    struct rulebook book = {sweep->config->rules, fabric, judge->tree};
    struct thresholds thresholds = *config_thresholds(sweep->config, fabric->kind);
    thresholds.book = &book;
    outages_check(fabric, judge->tree, findings);
    links_check_down(fabric, findings);
    links_check_slow(fabric, findings);
    cables_check_flapping(fabric, judge->errors, &book, findings);
    counters_check_thresholds(fabric, judge->errors, &thresholds, findings);
    counters_check_saturated(fabric, findings);
    coverage_check(fabric, findings);
}

struct store_batch *judge_sweep(struct judge *judge, const struct judge_case *sweep)
{
    struct store_batch *batch = store_batch_new(sweep->wall_us);
    g_autoptr(GPtrArray) findings = findings_new();
    struct snapshot *shown = NULL;
    bool is_first = !judge->snapshot;
    g_clear_pointer(&judge->cables, g_array_unref);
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
    plan_judge_sweep(&judge->plan, sweep->config, judge->snapshot, sweep->snapshot, findings);
    baseline_judge_sweep(&judge->baseline, sweep->snapshot, findings);
    if (shown) {
        snapshot_unref(judge->snapshot);
        judge->snapshot = shown;
    }
    judge->seeing = sweep->snapshot;
    if (sweep->storage_failure)
        findings_add(findings, RULE_STORAGE_FAILING, SEVERITY_WARNING,
                     "history is not being stored: %s", sweep->storage_failure);
    const struct config *config = sweep->config;
    notifier_check(judge->desk->notifier, config->receivers, sweep->steady_us, findings);

    struct rulebook book = {config->rules, sweep->snapshot, judge->tree};
    g_ptr_array_unref(judge->findings);
    judge->findings = rulebook_apply(&book, findings);
    findings_sort(judge->findings);
    desk_observe(judge->desk, config,
                 &(struct observation){judge->findings, &book, sweep->steady_us,
                                       config->resolve_after_us, config->reboot_grace_us,
                                       config->converge_time_us, judge->changed_at_us},
                 is_first, batch);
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
    view->audit = audit_ref(judge->plan.audit);
    view->baseline = baseline_view_copy(&judge->baseline);
    subnet_judge_fill_view(judge->subnet, view);
    view->findings = g_ptr_array_ref(judge->findings);
    view->cables = judge->cables ? g_array_ref(judge->cables) : NULL;
    desk_fill_view(judge->desk, view);
    view->vitals.seeing = judge->seeing;
}
