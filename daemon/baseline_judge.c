#include "daemon/baseline_judge.h"

#include "checks/drift/drift.h"
#include "formats/json_model.h"
#include "model/error.h"
#include "store/baseline.h"

#include <microhttpd.h>

void baseline_judge_sweep(struct baseline_view *baseline, const struct snapshot *fabric,
                          GPtrArray *findings)
{
    g_clear_pointer(&baseline->drift, g_ptr_array_unref);
    if (!baseline->snapshot || !fabric)
        return;
    baseline->drift = findings_new();
    baseline->links_not_compared = drift_compare(baseline->snapshot, fabric, baseline->drift);
    findings_extend(findings, baseline->drift);
}

/* Takes over the snapshot, which may be NULL, and opens the reply. */
static void replace(const struct action_context *context, struct snapshot *snapshot,
                    struct writer *reply)
{
    struct baseline_view *baseline = judge_baseline(context->judge);
    baseline_view_clear(baseline);
    *baseline = (struct baseline_view){snapshot, snapshot ? findings_new() : NULL};
    store_batch_add(context->batch, baseline_write(snapshot));

    g_autoptr(GPtrArray) bodies = findings_new();
    findings_add(bodies, "baseline-changed", SEVERITY_INFO, "%s",
                 snapshot ? "the fabric as it is now is the baseline" : "the baseline was removed");
    events_add(context->batch->events, context->batch->at_us, bodies);
    writer_open_object(reply, NULL);
    baseline_view_json_members(reply, baseline);
}

/* What is wrong with the fabric, apart from its drift from the old baseline. */
static GPtrArray *list_faults(const struct view *view)
{
    g_autoptr(GHashTable) drift = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; view->baseline.drift && i < view->baseline.drift->len; i++)
        g_hash_table_add(drift, view->baseline.drift->pdata[i]);
    GPtrArray *faults = findings_new();
    for (unsigned i = 0; i < view->findings->len; i++) {
        const struct finding *finding = view->findings->pdata[i];
        if (finding->severity > SEVERITY_INFO && !g_hash_table_contains(drift, finding))
            g_ptr_array_add(faults, finding_ref(finding));
    }
    return faults;
}

bool baseline_judge_take(const struct action_context *context, struct change *change,
                         GError **error)
{
    struct view contents = {config_ref(context->config)};
    judge_fill_view(context->judge, &contents);
    struct view *view = view_new(&contents);
    bool is_seeing = view->vitals.seeing;
    if (is_seeing) {
        struct snapshot *snapshot = snapshot_copy_topology(view->snapshot);
        snapshot_seal(snapshot, INT64_MAX); /* what has been lost is no part of it */
        replace(context, snapshot, &change->reply);
        g_autoptr(GPtrArray) faults = list_faults(view);
        json_model_findings(&change->reply, "faults", faults);
        writer_close_object(&change->reply);
    } else {
        change->status = MHD_HTTP_SERVICE_UNAVAILABLE;
        error_set(error, "the fabric cannot be seen now, so the baseline stays as it is");
    }
    view_unref(view);
    return is_seeing;
}

bool baseline_judge_drop(const struct action_context *context, struct change *change,
                         GError **error)
{
    replace(context, NULL, &change->reply);
    writer_close_object(&change->reply);
    return true;
}
