#include "config/config.h"

#include "config/settings.h"
#include "config/thresholds_file.h"
#include "formats/name_map.h"
#include "formats/plan.h"
#include "formats/text_file.h"
#include "mad/umad_transport.h"
#include "model/error.h"
#include "model/text.h"
#include "opa/transport.h"
#include "report/fattree_options.h"

#include <string.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/var/lib/fabwatch"
#define SYSTEM_CONFIG "/etc/fabwatch/fabwatch.conf"

enum { DAY = 86400, LIMIT_NOT_WRITTEN = INT_MIN };

const char *const metrics_detail_names[METRICS_DETAIL_COUNT + 1] = {"summary", "core", "full"};

static const char *const off_or_on[] = {"off", "on", NULL};

static bool parse_name(const char *text, void *field, GError **error)
{
    if (g_ascii_isalnum(*text) &&
        !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")] &&
        g_strlcpy(field, text, CONFIG_MAX_NAME_BYTES + 1) <= CONFIG_MAX_NAME_BYTES)
        return true;
    return error_set(
        error,
        "must be up to %d letters, digits, '-', '_' and '.', starting with a letter or "
        "digit; not '%s'",
        CONFIG_MAX_NAME_BYTES, text);
}

static bool parse_external_url(const char *text, void *field, GError **error)
{
    if (!g_regex_match_simple("^https?://[][\\w.:~%/-]+$", text, G_REGEX_RAW, 0))
        return error_set(error, "must be a plain http or https URL, not '%s'", text);
    g_free(*(char **)field);
    *(char **)field = g_strndup(text, strlen(text) - g_str_has_suffix(text, "/"));
    return true;
}

#define AT(member) offsetof(struct config, member)

static const struct setting fixed_settings[] = {
    {NULL, "name", SETTING_CUSTOM, AT(name), .parse = parse_name},
    {NULL, "listen", SETTING_CUSTOM, AT(listen), .parse = http_parse_listen},
    {NULL, "database", SETTING_PATH, AT(database)},
    {NULL, "max_database_gib", SETTING_NUMBER, AT(history.max_gib), 0.001, 100000},
    {NULL, "keep_sweeps", SETTING_DURATION, AT(history.keep_us[RESOLUTION_SWEEP]), 1, 3650.0 * DAY},
    {NULL, "keep_five_minutes", SETTING_DURATION, AT(history.keep_us[RESOLUTION_FIVE_MINUTES]), 1,
     3650.0 * DAY},
    {NULL, "keep_hours", SETTING_DURATION, AT(history.keep_us[RESOLUTION_HOUR]), 1, 3650.0 * DAY},
    {NULL, "keep_events", SETTING_DURATION, AT(history.keep_us[RESOLUTION_DAY]), 1, 3650.0 * DAY},
    {NULL, "metrics_detail", SETTING_CHOICE, AT(metrics_detail), .choices = metrics_detail_names},
    {NULL, "adapter", SETTING_TEXT, AT(adapter)},
    {NULL, "port", SETTING_INTEGER, AT(port), 0, NODE_MAX_PORTS},
    {NULL, "opa_fe", SETTING_CUSTOM, AT(opa.address), .parse = opa_parse_address},
    {NULL, "opa_tls", SETTING_CHOICE, AT(opa.uses_tls), .choices = off_or_on},
    {NULL, "opa_ca_file", SETTING_PATH, AT(opa.ca_file)},
    {NULL, "opa_certificate", SETTING_PATH, AT(opa.certificate)},
    {NULL, "opa_key", SETTING_PATH, AT(opa.key)},
    {NULL, "opa_server_name", SETTING_TEXT, AT(opa.server_name)},
    {NULL, "opa_timeout", SETTING_DURATION, AT(opa.timeout_us), 0.1, 600},
    {NULL, "interval", SETTING_DURATION, AT(interval_us), 0.1, DAY},
    {NULL, "link_interval", SETTING_DURATION, AT(link_interval_us), 0.1, DAY},
    {NULL, "verify_period", SETTING_DURATION, AT(sweep.verify_period_us), 1, DAY},
    {NULL, "forget_after", SETTING_DURATION, AT(sweep.forget_after_us), 1, 3650.0 * DAY},
    {NULL, "resolve_after", SETTING_DURATION, AT(resolve_after_us), 0, 30 * DAY},
    {NULL, "converge_time", SETTING_DURATION, AT(converge_time_us), 0, DAY},
    {NULL, "table_interval", SETTING_DURATION, AT(table_interval_us), 0, 30 * DAY},
    {NULL, "reboot_grace", SETTING_DURATION, AT(reboot_grace_us), 0, DAY},
    {NULL, "webhook", SETTING_TEXT, AT(webhook)},
    {NULL, "alertmanager", SETTING_TEXT, AT(alertmanager)},
    {NULL, "external_url", SETTING_CUSTOM, AT(external_url), .parse = parse_external_url},
    {NULL, "fabrics", SETTING_LIST, AT(fabrics)},
    {NULL, "node_name_map", SETTING_PATH, AT(node_name_map)},
    {NULL, "exclude", SETTING_LIST, AT(sweep.exclude)},
    {NULL, "plans", SETTING_LIST, AT(plan_files)},

    {"http", "tls_certificate", SETTING_PATH, AT(http.tls_certificate)},
    {"http", "tls_key", SETTING_PATH, AT(http.tls_key)},
    {"http", "read_token_file", SETTING_PATH, AT(http.read_token_file)},
    {"http", "allowed_hosts", SETTING_LIST, AT(http.allowed_hosts)},
    {"http", "allowed_origins", SETTING_LIST, AT(http.allowed_origins)},
    {"http", "max_connections", SETTING_INTEGER, AT(http.max_connections), 1, HTTP_MAX_CONNECTIONS},
    {"http", "max_connections_per_client", SETTING_INTEGER, AT(http.max_connections_per_client), 1,
     HTTP_MAX_CONNECTIONS},

    {"mad", "smp_window", SETTING_INTEGER, AT(sweep.smp.window), 1, 64},
    {"mad", "pma_window", SETTING_INTEGER, AT(sweep.pma.window), 1, MAD_MAX_WINDOW},
    {"mad", "device_window", SETTING_INTEGER, AT(mad.device_window), 1, 16},
    {"mad", "timeout_ms", SETTING_INTEGER, AT(mad.timeout_ms), 10, 10000},
    {"mad", "retries", SETTING_INTEGER, AT(mad.retries), 0, 10},
    {"mad", "m_key_file", SETTING_PATH, AT(m_key_file)},
    {"mad", "pkey_index", SETTING_INTEGER, AT(pkey_index), 0, UINT16_MAX},
    {"mad", "service_level", SETTING_INTEGER, AT(sweep.service_level), 0, 15},

    {"fattree", "roots_regex", SETTING_TEXT, AT(roots_regex)},
    {"fattree", "roots_file", SETTING_PATH, AT(roots_file)},
    {"fattree", "smdb", SETTING_PATH, AT(smdb)},
    {"fattree", "rail_pattern", SETTING_TEXT, AT(rail_pattern)},

    /* Last, because a limit for each error counter follows. */
    {"thresholds", "file", SETTING_PATH, AT(thresholds_file)},
    {"thresholds", "window", SETTING_DURATION, AT(thresholds.window_us), 1, DAY},
    {"thresholds", "symbol_errors_per_bit", SETTING_NUMBER, AT(thresholds.symbol_errors_per_bit),
     1e-20, 1e-3},
};

static GArray *list_settings(void)
{
    GArray *settings = g_array_new(FALSE, FALSE, sizeof(struct setting));
    g_array_append_vals(settings, fixed_settings, G_N_ELEMENTS(fixed_settings));
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        struct setting limit = {"thresholds", counter_table[counter].name, SETTING_LIMIT,
                                AT(written_limits) + counter * sizeof(int64_t)};
        if (counter_is_error(counter))
            g_array_append_val(settings, limit);
    }
    alerting_add_settings(settings, AT(rules), AT(receivers));
    return settings;
}

static struct config *new_with_defaults(void)
{
    struct config *config = g_atomic_rc_box_new(struct config);
    *config = (struct config){
        .name = "default",
        .http = {.max_connections = 512, .max_connections_per_client = 256},
        .history = {.max_gib = 10,
                    .keep_us = {2 * G_TIME_SPAN_DAY, 21 * G_TIME_SPAN_DAY, 180 * G_TIME_SPAN_DAY,
                                400 * G_TIME_SPAN_DAY}},
        .metrics_detail = METRICS_FULL,
        .port = LOCAL_PORT_ANY,
        .pkey_index = UMAD_TRANSPORT_FIND_PKEY,
        .opa = {.uses_tls = true, .timeout_us = 4 * G_TIME_SPAN_SECOND},
        .interval_us = 10 * G_TIME_SPAN_SECOND,
        .link_interval_us = 5 * G_TIME_SPAN_SECOND,
        .sweep = sweep_default_settings,
        .thresholds = thresholds_default(),
        .resolve_after_us = 5 * G_TIME_SPAN_MINUTE,
        .reboot_grace_us = 15 * G_TIME_SPAN_MINUTE,
        .converge_time_us = G_TIME_SPAN_MINUTE,
        .table_interval_us = 10 * G_TIME_SPAN_MINUTE,
        .fattree.optional = true,
        .mad = sweep_default_settings.smp,
    };
    http_parse_listen(HTTP_DEFAULT_LISTEN, &config->listen, NULL);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        config->written_limits[counter] = LIMIT_NOT_WRITTEN;
    return config;
}

static bool apply_override(struct config *config, const struct config_override *override,
                           GError **error)
{
    const struct setting *setting = fixed_settings;
    while (strcmp(setting->name, override->setting) != 0)
        setting++;
    if (settings_assign(setting, override->value, config, error))
        return true;
    g_prefix_error(error, "%s ", override->option);
    return false;
}

/* Its content is never quoted in a message. */
static bool read_m_key(const char *path, uint64_t *m_key, GError **error)
{
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, 1, error))
        return false;
    const char *line = text_file_next_line(&file);
    if (!line || g_ascii_strncasecmp(line, "0x", 2) != 0 || !guid_parse(line, m_key))
        return text_file_fail(&file, error,
                              "expected an M_Key, as 0x and up to 16 hexadecimal digits");
    return true;
}

/* A limit that is written in the configuration overrides the thresholds file's. */
static bool apply_limits(struct config *config, struct thresholds *thresholds, GError **error)
{
    config->sets_limits = config->thresholds_file;
    if (config->thresholds_file &&
        !thresholds_file_read(thresholds, config->thresholds_file, error))
        return false;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (config->written_limits[counter] != LIMIT_NOT_WRITTEN) {
            thresholds->limits[counter] = config->written_limits[counter];
            config->sets_limits = true;
        }
    }
    return true;
}

static bool settle_thresholds(struct config *config, GError **error)
{
    config->omni_path_thresholds = thresholds_omni_path();
    config->omni_path_thresholds.window_us = config->thresholds.window_us;
    return apply_limits(config, &config->thresholds, error) &&
           apply_limits(config, &config->omni_path_thresholds, error);
}

static bool is_given(const struct config_override *overrides, const char *setting)
{
    for (; overrides && overrides->option; overrides++)
        if (overrides->value && strcmp(overrides->setting, setting) == 0)
            return true;
    return false;
}

/* A source on the command line takes the place of the file's, whichever way each is reached. */
static bool settle_source(struct config *config, const struct config_override *overrides,
                          GError **error)
{
    bool port_given = is_given(overrides, "adapter") || is_given(overrides, "port");
    bool manager_given = is_given(overrides, "opa_fe");
    if (port_given && manager_given)
        return error_set(error, "-C and -P choose a port, so they cannot go with --opa-fe");
    if (port_given)
        config->opa.address = (struct opa_address){0};
    if (manager_given) {
        g_clear_pointer(&config->adapter, g_free);
        config->port = LOCAL_PORT_ANY;
    }
    if (!*config->opa.address.host)
        return !is_given(overrides, "opa_tls") || error_set(error, "--opa-no-tls needs --opa-fe");
    return (!config->adapter && config->port == LOCAL_PORT_ANY) ||
           error_set(error, "%s: opa_fe cannot go with adapter or port", config->path);
}

static bool read_plans(struct config *config, GError **error)
{
    if (!config->plan_files || !*config->plan_files)
        return true;
    g_autofree char *file = g_canonicalize_filename(config->path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    for (char **path = config->plan_files; *path; path++) {
        g_autofree char *written = *path;
        *path = g_canonicalize_filename(written, folder);
    }
    return (config->plan = plan_load((const char *const *)config->plan_files, error));
}

static bool read_named_files(struct config *config, GError **error)
{
    if (!settle_thresholds(config, error) || !read_plans(config, error))
        return false;
    if (config->m_key_file && !read_m_key(config->m_key_file, &config->mad.m_key, error))
        return false;
    struct mad_limits *channels[] = {&config->sweep.smp, &config->sweep.pma};
    for (size_t i = 0; i < G_N_ELEMENTS(channels); i++) {
        config->mad.window = channels[i]->window;
        *channels[i] = config->mad;
    }
    if (config->node_name_map &&
        !(config->sweep.names = name_map_load(config->node_name_map, error)))
        return false;
    if (fattree_options_load(&config->fattree, config->roots_regex, config->roots_file,
                             config->smdb, config->rail_pattern, error))
        return true;
    g_prefix_error(error, "%s: in fattree: ", config->path);
    return false;
}

const char *config_default_path(void)
{
    const char *path = g_getenv("FABWATCH_CONFIG");
    if (path)
        return *path ? path : NULL;
    return g_file_test(SYSTEM_CONFIG, G_FILE_TEST_EXISTS) ? SYSTEM_CONFIG : NULL;
}

struct config *config_load(const char *path, const struct config_override *overrides,
                           GError **error)
{
    g_autoptr(Config) config = new_with_defaults();
    g_autoptr(GArray) settings = list_settings();
    config->path = g_strdup(path);
    if (path && !settings_read_file(settings, path, config, error))
        return NULL;
    for (const struct config_override *given = overrides; given && given->option; given++)
        if (given->value && !apply_override(config, given, error))
            return NULL;
    if (!settle_source(config, overrides, error))
        return NULL;
    if (!http_check(&config->http, &config->listen, error)) {
        if (path)
            g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    config->history.interval_us = config->interval_us;
    return read_named_files(config, error) ? g_steal_pointer(&config) : NULL;
}

/* Without the files that it names, which may be for the daemon's eyes only. */
static struct config *read_file_alone(const char *path, GError **error)
{
    g_autoptr(Config) config = new_with_defaults();
    g_autoptr(GArray) settings = list_settings();
    return !path || settings_read_file(settings, path, config, error) ? g_steal_pointer(&config)
                                                                      : NULL;
}

char *config_read_url(const char *path, GError **error)
{
    g_autoptr(Config) config = read_file_alone(path, error);
    return config ? http_local_url(&config->http, &config->listen) : NULL;
}

char *config_default_database(void)
{
    const char *from_systemd = g_getenv("STATE_DIRECTORY");
    if (from_systemd)
        return g_build_filename(from_systemd, CONFIG_DATABASE_NAME, NULL);
    if (geteuid() == 0)
        return g_build_filename(SYSTEM_FOLDER, CONFIG_DATABASE_NAME, NULL);
    return g_build_filename(g_get_user_data_dir(), "fabwatch", CONFIG_DATABASE_NAME, NULL);
}

char *config_read_database(const char *path, GError **error)
{
    g_autoptr(Config) config = read_file_alone(path, error);
    if (!config)
        return NULL;
    return config->database ? g_strdup(config->database) : config_default_database();
}

struct config *config_ref(const struct config *config)
{
    return g_atomic_rc_box_acquire((struct config *)config);
}

static void clear(void *pointer)
{
    struct config *config = pointer;
    g_autoptr(GArray) settings = list_settings();
    settings_clear(settings, config);
    g_clear_pointer(&config->sweep.names, g_hash_table_unref);
    plan_free(config->plan);
    fattree_options_clear(&config->fattree);
    g_free(config->external_url);
    g_free(config->path);
}

void config_unref(struct config *config)
{
    if (config)
        g_atomic_rc_box_release_full(config, clear);
}

const char *config_needs_restart(const struct config *running, const struct config *fresh)
{
    if (memcmp(&running->listen.socket, &fresh->listen.socket, running->listen.length) != 0)
        return "listen";
    if (strcmp(running->name, fresh->name) != 0)
        return "name";
    if (g_strcmp0(running->database, fresh->database) != 0)
        return "database";
    if (g_strcmp0(running->adapter, fresh->adapter) != 0)
        return "adapter";
    if (running->port != fresh->port)
        return "port";
    const char *opa_setting = opa_endpoint_difference(&running->opa, &fresh->opa);
    if (opa_setting)
        return opa_setting;
    return running->pkey_index != fresh->pkey_index
               ? "pkey_index"
               : http_needs_restart(&running->http, &fresh->http);
}

bool config_names_its_source(const struct config *config)
{
    return config->adapter || *config->opa.address.host;
}

struct mad_transport *config_new_port_transport(const struct config *config,
                                                const struct local_port_request *request)
{
    if (request->kind == FABRIC_INFINIBAND)
        return umad_transport_new(request, config->pkey_index);
    return opa_transport_new(&(struct opa_endpoint){.timeout_us = config->opa.timeout_us}, request);
}

struct mad_transport *config_new_transport(const struct config *config,
                                           const struct snapshot *remembered)
{
    struct local_port_request request = {config->adapter, config->port};
    if (*config->opa.address.host)
        return opa_transport_new(&config->opa, &request);
    uint32_t port = remembered ? snapshot_find_port(remembered, remembered->local) : NO_INDEX;
    if (port != NO_INDEX)
        request.accustomed_guid = remembered->ports[port].guid;
    request.kind =
        remembered && !config->adapter ? remembered->kind : local_port_kind(config->adapter);
    return config_new_port_transport(config, &request);
}
