#include "check_job.h"

#include "analysis/dossier.h"
#include "analysis/fastfabric.h"
#include "config/thresholds_file.h"
#include "model/error.h"

#include <string.h>
#include <unistd.h>

#define FASTFABRIC_DIRECTORY "/var/usr/lib/opa/analysis"

struct preparation {
    struct check_job *job;
    const struct options *common;
    const struct check_options *own;
    const struct fastfabric *settings;
    const GArray *local_ports; /* NULL unless the source is live */
    bool is_omni_path;         /* and so FastFabric's default files apply */
};

static bool is_omni_path(const struct source *source)
{
    return (source->file ? source->file->kind : source->transport->kind) == FABRIC_OMNI_PATH;
}

static bool names_omni_path_port(const struct preparation *work)
{
    const struct check_job *job = work->job;
    for (unsigned i = 0; job->is_live && job->ports_named && i < job->ports->len; i++) {
        struct local_port_request request;
        if (port_spec_resolve(g_array_index(job->ports, struct port_spec, i), work->local_ports,
                              &request, NULL) &&
            request.kind == FABRIC_OMNI_PATH)
            return true;
    }
    return false;
}

static bool load_ports_file(GArray *ports, const char *name, GError **error)
{
    g_autofree char *path = fastfabric_find(name);
    return port_specs_load(ports, path, error);
}

static bool read_named_ports(const struct preparation *work, GArray *ports, GError **error)
{
    if (work->own->ports)
        return port_specs_parse(ports, work->own->ports, error);
    if (work->own->ports_file)
        return load_ports_file(ports, work->own->ports_file, error);
    const char *list, *file;
    if (!fastfabric_get(work->settings, "PORTS", NULL, &list, error))
        return false;
    if (list) {
        bool is_read = port_specs_parse(ports, list, error);
        g_prefix_error(error, "PORTS: ");
        return is_read;
    }
    g_autofree char *shipped = fastfabric_path("ports");
    if (!fastfabric_get(work->settings, "PORTS_FILE", shipped, &file, error))
        return false;
    if (!file && work->is_omni_path && g_file_test(shipped, G_FILE_TEST_EXISTS))
        file = shipped;
    return !file || load_ports_file(ports, file, error);
}

static bool choose_ports(const struct preparation *work, GError **error)
{
    struct check_job *job = work->job;
    bool is_chosen = work->common->adapter || work->common->port != -1 || work->common->opa_fe;
    if (is_chosen && (work->own->ports || work->own->ports_file))
        return error_set(error, "%s, so %s cannot go with -p or -t",
                         work->common->opa_fe ? "--opa-fe chooses one fabric"
                                              : "-C and -P choose one port",
                         work->common->opa_fe ? "it" : "they");
    if (!is_chosen && !read_named_ports(work, job->ports, error))
        return false;
    job->ports_named = job->ports->len;
    if (job->ports_named)
        return true;
    const struct config *config = job->source.config;
    struct port_spec spec = {0};
    if (job->is_live)
        spec = port_spec_of(&(struct local_port_request){config->adapter, config->port},
                            work->local_ports);
    g_array_append_val(job->ports, spec);
    return true;
}

static bool choose_directory(const struct preparation *work, GError **error)
{
    const char *path = work->own->directory;
    if (!path &&
        !fastfabric_get(work->settings, "FF_ANALYSIS_DIR", FASTFABRIC_DIRECTORY, &path, error))
        return false;
    if (path && !*path)
        return error_set(error, "-d names no directory");
    if (!path && work->is_omni_path && access(FASTFABRIC_DIRECTORY "/baseline", W_OK) == 0)
        path = FASTFABRIC_DIRECTORY;
    g_free(work->job->directory);
    work->job->directory =
        path ? g_strdup(path)
             : g_build_filename(g_get_user_data_dir(), "fabwatch",
                                work->common->demo ? "demo-analysis" : "analysis", NULL);
    return true;
}

/* Which baseline is wanted can depend on the file's kind, so this is only the likeliest. */
static void preload_baseline(const struct preparation *work)
{
    struct check_job *job = work->job;
    if (job->mode != CHECK_COMPARE || !work->common->from || !choose_directory(work, NULL))
        return;
    g_autoptr(Dossier) dossier = dossier_new(job->directory, "0:0");
    g_autofree char *path = dossier_find_baseline(dossier);
    job->preload = path ? preload_start(path) : NULL;
}

static bool choose_history(const struct preparation *work, GError **error)
{
    const char *name;
    if (!work->own->save)
        return true;
    if (!fastfabric_get(work->settings, "FF_CURTIME", NULL, &name, error))
        return false;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    work->job->history = name ? g_strdup(name) : g_date_time_format(now, "%Y-%m-%d-%H:%M:%S");
    return true;
}

static bool choose_limits(const struct preparation *work, enum fabric_kind kind, GError **error)
{
    struct check_limits *limits = &work->job->limits[kind];
    const struct config *config = work->job->source.config;
    limits->thresholds = *config_thresholds(config, kind);
    limits->path = g_strdup(work->own->thresholds);
    if (!limits->path && kind == FABRIC_OMNI_PATH && work->is_omni_path && !config->sets_limits) {
        g_autofree char *shipped = fastfabric_path("opamon.conf");
        if (g_file_test(shipped, G_FILE_TEST_EXISTS))
            limits->path = g_steal_pointer(&shipped);
    }
    return !limits->path || thresholds_file_read(&limits->thresholds, limits->path, error);
}

static bool choose_plans(const struct preparation *work, GError **error)
{
    struct check_job *job = work->job;
    g_autofree char *shipped = fastfabric_path("topology.%P.xml");
    const char *one[] = {NULL, NULL};
    if (!work->own->plans &&
        !fastfabric_get(work->settings, "FF_TOPOLOGY_FILE", shipped, &one[0], error))
        return false;
    const char *const *plans = work->own->plans ? (const char *const *)work->own->plans : one;
    if (g_strv_contains(plans, "NONE")) {
        if (job->selection.reports == REPORT_PLAN)
            return error_set(error, "FF_FABRIC_HEALTH selects only a plan, and the plan is NONE");
        return !plans[1] || error_set(error, "-T NONE cannot go with another -T");
    }
    job->needs_plan |= !!(job->selection.reports & REPORT_PLAN);
    job->plans_named = plans[0];
    if (!job->plans_named && work->is_omni_path)
        one[0] = shipped;
    job->plans = plans[0] ? g_strdupv((char **)plans) : NULL;
    return true;
}

static bool choose_reports(const struct preparation *work, GError **error)
{
    const char *options;
    if (!fastfabric_get(work->settings, "FF_FABRIC_HEALTH", NULL, &options, error))
        return false;
    if (selection_parse(&work->job->selection, options ? options : SELECTION_DEFAULT, error))
        return true;
    g_prefix_error(error, "FF_FABRIC_HEALTH: ");
    return false;
}

bool check_job_prepare(struct check_job *job, const struct options *common,
                       const struct check_options *own, GError **error)
{
    if (own->baseline && own->health)
        return error_set(error, "-b and -e cannot go together");
    if (own->csv && common->json)
        return error_set(error, "--csv and --json cannot go together");
    job->mode = own->baseline ? CHECK_BASELINE : own->health ? CHECK_HEALTH : CHECK_COMPARE;
    job->needs_plan = own->csv;
    job->wait_seconds = own->wait_seconds;
    job->is_live = !common->from && !common->demo;
    job->ports = g_array_new(FALSE, FALSE, sizeof(struct port_spec));
    g_autofree char *path = fastfabric_path("opafastfabric.conf");
    g_autoptr(Fastfabric) settings = fastfabric_load(path, error);
    if (!settings)
        return false;
    g_autoptr(GArray) local_ports = job->is_live ? local_port_list() : NULL;
    struct preparation work = {job, common, own, settings, local_ports};
    preload_baseline(&work);
    if (!source_open(&job->source, common, error))
        return false;
    work.is_omni_path = is_omni_path(&job->source);
    if (!choose_ports(&work, error))
        return false;
    work.is_omni_path |= names_omni_path_port(&work);
    return choose_directory(&work, error) && choose_history(&work, error) &&
           choose_limits(&work, FABRIC_INFINIBAND, error) &&
           choose_limits(&work, FABRIC_OMNI_PATH, error) && choose_reports(&work, error) &&
           choose_plans(&work, error);
}

void check_job_clear(struct check_job *job)
{
    source_clear(&job->source);
    preload_free(job->preload);
    g_clear_pointer(&job->ports, g_array_unref);
    g_free(job->directory);
    g_free(job->history);
    for (enum fabric_kind kind = 0; kind < FABRIC_KIND_COUNT; kind++)
        g_free(job->limits[kind].path);
    g_strfreev(job->plans);
}

void check_options_clear(struct check_options *options)
{
    g_free(options->directory);
    g_free(options->thresholds);
    g_free(options->ports_file);
    g_free(options->ports);
    g_strfreev(options->plans);
}
