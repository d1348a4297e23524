#include "check_fabric.h"

#include "analysis/dossier.h"
#include "analysis/health.h"
#include "analysis/plans.h"
#include "analysis/record.h"
#include "checks/drift/drift.h"
#include "checks/health/coverage.h"
#include "checks/subnet/fold.h"
#include "formats/plan.h"
#include "model/error.h"
#include "patience.h"

#include <string.h>

#define RULE_BASELINE_MISSING "baseline-missing"
#define MARKS_FOLDER "marks"
#define MARKS_SUFFIX "counters"

struct run {
    struct check_job *job;
    struct port_spec port;
    struct check_result *result;
    struct dossier *dossier;
    struct source own_source; /* unless the job's is used */
    struct source *source;
    struct snapshot *baseline, *fabric;
    struct plan *plan; /* NULL for none */
    struct marks *marks;
    GPtrArray *faults, *changes;
};

static void clear_run(struct run *run)
{
    dossier_free(run->dossier);
    plan_free(run->plan);
    source_clear(&run->own_source);
    snapshot_unref(run->baseline);
    snapshot_unref(run->fabric);
    g_clear_pointer(&run->marks, marks_free);
    g_ptr_array_unref(run->faults);
    g_ptr_array_unref(run->changes);
}

static bool load_baseline(struct run *run, GError **error)
{
    const struct check_job *job = run->job;
    g_autofree char *path = dossier_find_baseline(run->dossier);
    /* An old baseline is read before it is replaced only to keep a simulation from doing that. */
    bool is_simulated = job->source.file ? job->source.file->simulated : !job->is_live;
    if (job->mode == CHECK_HEALTH || (job->mode == CHECK_BASELINE && !(path && is_simulated)))
        return true;
    if (!path)
        return job->plans_named ||
               error_set(error,
                         "there is no baseline in %s: record one with -b, or check health alone "
                         "with -e",
                         job->directory);
    if (!(run->baseline = preload_snapshot(job->preload, path, error)))
        return false;
    return run->baseline->simulated == is_simulated ||
           error_set(
               error, "%s is of a %s fabric, and this one is %s; choose another directory with -d",
               path, is_simulated ? "real" : "simulated", is_simulated ? "simulated" : "real");
}

static bool load_plan(struct run *run, GError **error)
{
    const struct check_job *job = run->job;
    g_auto(GStrv) paths = plans_find(job->plans, run->result->port, job->plans_named);
    if (!paths[0])
        return !job->needs_plan ||
               error_set(error, "--csv, and a verify report in FF_FABRIC_HEALTH, need a cabling "
                                "plan: name one with -T");
    return (run->plan = plan_load((const char *const *)paths, error));
}

static bool keeps_marks(const struct check_job *job)
{
    return job->is_live && job->selection.reports & REPORT_ERRORS && job->selection.since_last &&
           !job->selection.interval_us;
}

static bool load_marks(struct run *run, GError **error)
{
    g_autofree char *path = dossier_path(run->dossier, MARKS_FOLDER, MARKS_SUFFIX);
    run->marks = keeps_marks(run->job) ? marks_load(path, error) : marks_new();
    return run->marks;
}

static bool save_marks(struct run *run, GError **error)
{
    if (!keeps_marks(run->job))
        return true;
    marks_advance(run->marks, run->fabric);
    g_autoptr(GString) text = marks_text(run->marks);
    return dossier_replace(run->dossier, MARKS_FOLDER, MARKS_SUFFIX, text, error);
}

static struct source *open_source(struct run *run, GError **error)
{
    struct check_job *job = run->job;
    if (!job->is_live || !job->ports_named || (!run->port.adapter && !run->port.port))
        return &job->source;
    g_autoptr(GArray) local_ports = local_port_list();
    struct local_port_request request;
    if (!port_spec_resolve(run->port, local_ports, &request, error))
        return NULL;
    struct source *source = &run->own_source;
    source->config = config_ref(job->source.config);
    source->transport = config_new_port_transport(source->config, &request);
    source->sweeper = sweeper_new(source->transport, &source->config->sweep, NULL);
    return source;
}

static bool read_fabric(struct run *run, GError **error)
{
    unsigned counters = run->job->selection.reports & REPORT_ERRORS ? SWEEP_COUNTERS : 0;
    if (run->fabric)
        sweeper_probe_silent(run->source->sweeper, (struct mad_watcher){0});
    snapshot_unref(run->fabric);
    return (run->fabric = source_sweep(run->source, SWEEP_LINKS | counters, error));
}

static const struct snapshot *look_at_subnet(void *data, GPtrArray *findings, GError **error)
{
    struct run *run = data;
    if (!read_fabric(run, error))
        return NULL;
    health_judge_subnet(run->fabric, findings);
    return run->fabric;
}

static bool start_interval(struct run *run, GError **error)
{
    if (!run->job->selection.interval_us || run->source->file)
        return true;
    if (!read_fabric(run, error))
        return false;
    marks_advance(run->marks, run->fabric);
    g_usleep(run->job->selection.interval_us);
    return true;
}

/* Judges the subnet too, since a fault there is looked at again before it counts. */
static bool sweep(struct run *run, GError **error)
{
    if (!(run->source = open_source(run, error)) || !start_interval(run, error))
        return false;
    bool waited;
    g_autoptr(GPtrArray) settled =
        patience_look((struct looker){look_at_subnet, run, run->source->sweeper},
                      run->job->wait_seconds, &waited, error);
    if (settled)
        fold_findings(settled, run->faults);
    return settled;
}

static bool save(struct run *run, const char *const *globs, GError **error)
{
    for (; run->job->history && *globs; globs++) {
        if (!dossier_save(run->dossier, *globs, run->job->history, error))
            return false;
        run->result->saved = true;
    }
    return true;
}

/* Nothing from an earlier run may be left to pass for this one's. */
static bool clear_latest(const struct run *run, GError **error)
{
    static const char *const health_files[] = {"errors*", "plan*", "*.diff", "*.changes*", NULL};
    if (run->job->mode != CHECK_HEALTH)
        return dossier_clear_latest(run->dossier, "*", error);
    for (const char *const *glob = health_files; *glob; glob++)
        if (!dossier_clear_latest(run->dossier, *glob, error))
            return false;
    return true;
}

static bool has_rule(const GPtrArray *findings, const char *rule, enum severity at_least)
{
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        if (finding->severity >= at_least && strcmp(finding->rule, rule) == 0)
            return true;
    }
    return false;
}

static bool judge(struct run *run, GError **error)
{
    const struct check_job *job = run->job;
    const struct check_limits *limits = &job->limits[run->fabric->kind];
    if (limits->path && !thresholds_apply_to(&limits->thresholds, run->fabric->kind))
        return error_set(error, "%s sets no limit for a counter that this kind of fabric has",
                         limits->path);
    health_judge(&(struct health_case){run->fabric, job->selection.reports, &limits->thresholds,
                                       run->marks,
                                       .needs_counters = job->mode != CHECK_BASELINE && !run->plan},
                 run->faults);
    if (run->plan) {
        run->result->audit = audit_run(run->plan, run->fabric);
        plans_add_other_changes(run->faults, run->faults, run->result->audit->findings);
    }
    if (job->mode != CHECK_COMPARE)
        return true;
    if (!run->baseline) {
        findings_add(run->faults, RULE_BASELINE_MISSING, SEVERITY_INFO,
                     "there is no baseline in %s, so only the plan was compared", job->directory);
        return true;
    }
    unsigned unseen = drift_compare(run->baseline, run->fabric, run->changes);
    if (!has_rule(run->faults, RULE_COUNTERS_UNREACHABLE, SEVERITY_WARNING))
        drift_report_unseen(unseen, run->changes);
    return true;
}

static bool record(struct run *run, GError **error)
{
    static const char *const fault_files[] = {"errors*", "plan*", NULL};
    static const char *const change_files[] = {"links", "comps", "*.diff", "*.changes*", NULL};
    enum check_mode mode = run->job->mode;
    const struct audit *audit = run->result->audit;
    return record_faults(run->dossier, run->faults, error) &&
           (!audit || record_work_list(run->dossier, audit, error)) &&
           (mode == CHECK_HEALTH ||
            record_fabric(run->dossier, run->fabric, run->baseline, run->changes, error)) &&
           (findings_worst(run->faults) == SEVERITY_INFO || save(run, fault_files, error)) &&
           (!run->changes->len || save(run, change_files, error)) &&
           (mode != CHECK_BASELINE || dossier_promote(run->dossier, error));
}

/* The error that is being reported matters more than one in recording it. */
static void record_failure(struct run *run, const GError *error)
{
    const char *suffix = run->job->mode == CHECK_HEALTH ? "errors.stderr" : "snapshot.stderr";
    g_autofree char *text = g_strconcat(error->message, "\n", NULL);
    if (dossier_write(run->dossier, suffix, text, NULL))
        save(run, (const char *[]){suffix, NULL}, NULL);
}

static bool carry_out(struct run *run, GError **error)
{
    if (!dossier_claim(run->dossier, error) || !clear_latest(run, error))
        return false;
    /* The marks move last, so that errors are not lost to a check that fails. */
    if (load_plan(run, error) && load_baseline(run, error) && load_marks(run, error) &&
        sweep(run, error) && judge(run, error) && record(run, error) && save_marks(run, error))
        return true;
    record_failure(run, *error);
    return false;
}

struct check_result *check_fabric(struct check_job *job, struct port_spec port)
{
    struct check_result *result = g_new0(struct check_result, 1);
    result->port = port_spec_name(port);
    struct run run = {job,
                      port,
                      result,
                      dossier_new(job->directory, result->port),
                      .faults = findings_new(),
                      .changes = findings_new()};
    if (carry_out(&run, &result->error)) {
        result->simulated = run.fabric->simulated;
        result->findings = findings_new();
        findings_extend(result->findings, run.faults);
        plans_add_other_changes(result->findings, run.faults, run.changes);
    } else {
        g_clear_pointer(&result->audit, audit_unref);
    }
    clear_run(&run);
    return result;
}

void check_result_free(struct check_result *result)
{
    g_free(result->port);
    g_clear_pointer(&result->findings, g_ptr_array_unref);
    audit_unref(result->audit);
    g_clear_error(&result->error);
    g_free(result);
}
