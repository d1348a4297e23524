#include "analysis/record.h"

#include "formats/json_model.h"
#include "model/error.h"
#include "report/audit_report.h"
#include "report/findings_text.h"
#include "report/inventory.h"

#include <errno.h>

static const struct listing {
    const char *suffix;
    char *(*render)(const struct snapshot *fabric);
    const char *rules[4]; /* how the names of those that belong in its .changes begin */
} listings[] = {
    {"links", inventory_links, {"cable", "link", "node", "comparison"}},
    {"comps", inventory_components, {"node", "setting", "sm"}},
};

/* Scripts expect a .stderr beside each report. It stays empty unless the check fails to run. */
static bool write_report(const struct dossier *dossier, const char *suffix, const char *text,
                         GError **error)
{
    g_autofree char *companion = g_strconcat(suffix, ".stderr", NULL);
    return dossier_write(dossier, suffix, text, error) &&
           dossier_write(dossier, companion, "", error);
}

bool record_faults(const struct dossier *dossier, const GPtrArray *faults, GError **error)
{
    g_autofree char *text = findings_text(faults);
    return write_report(dossier, "errors", text, error);
}

bool record_work_list(const struct dossier *dossier, const struct audit *audit, GError **error)
{
    g_autofree char *text = audit_text_work_list(audit), *csv = audit_csv_work_list(audit);
    return dossier_write(dossier, "plan", text, error) &&
           dossier_write(dossier, "plan.csv", csv, error);
}

static bool record_snapshot(const struct dossier *dossier, const struct snapshot *fabric,
                            GError **error)
{
    g_autofree char *path = dossier_path(dossier, "latest", DOSSIER_SNAPSHOT);
    FILE *out = fopen(path, "we");
    bool is_written = out;
    if (out) {
        g_autoptr(Snapshot) topology = snapshot_without_readings(fabric);
        json_model_write_snapshot(topology, out);
        is_written = !ferror(out);
        is_written &= fclose(out) == 0;
    }
    return is_written ? dossier_write(dossier, "snapshot.stderr", "", error)
                      : error_set(error, "cannot write %s: %s", path, g_strerror(errno));
}

static bool belongs_in(const struct listing *listing, const struct finding *finding)
{
    for (size_t i = 0; i < G_N_ELEMENTS(listing->rules) && listing->rules[i]; i++)
        if (g_str_has_prefix(finding->rule, listing->rules[i]))
            return true;
    return false;
}

static bool record_changes(const struct dossier *dossier, const struct listing *listing,
                           const GPtrArray *changes, GError **error)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (unsigned i = 0; i < changes->len; i++)
        if (belongs_in(listing, changes->pdata[i]))
            g_ptr_array_add(own, changes->pdata[i]);
    g_autofree char *suffix = g_strconcat(listing->suffix, ".changes", NULL);
    g_autofree char *text = findings_text(own);
    return !own->len || write_report(dossier, suffix, text, error);
}

/* The baseline is listed afresh, since its own files may be in another program's format. */
static bool record_diff(const struct dossier *dossier, const struct listing *listing,
                        const struct snapshot *baseline, const char *text, GError **error)
{
    g_autofree char *before = listing->render(baseline), *diff = inventory_diff(before, text);
    g_autofree char *suffix = g_strconcat(listing->suffix, ".diff", NULL);
    return !*diff || dossier_write(dossier, suffix, diff, error);
}

bool record_fabric(const struct dossier *dossier, const struct snapshot *fabric,
                   const struct snapshot *baseline, const GPtrArray *changes, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(listings); i++) {
        const struct listing *listing = &listings[i];
        g_autofree char *text = listing->render(fabric);
        if (!write_report(dossier, listing->suffix, text, error) ||
            (changes->len && (!record_changes(dossier, listing, changes, error) ||
                              !record_diff(dossier, listing, baseline, text, error))))
            return false;
    }
    return record_snapshot(dossier, fabric, error);
}
