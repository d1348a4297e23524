/* The settings of both programs. Counted, and immutable once loaded: a reload makes another. */
#pragma once

#include "checks/fattree/fattree.h"
#include "checks/health/counters.h"
#include "config/alerting.h"
#include "config/http.h"
#include "mad/local_port.h"
#include "model/plan.h"
#include "opa/endpoint.h"
#include "store/policy.h"
#include "sweep/sweeper.h"

enum metrics_detail { METRICS_SUMMARY, METRICS_CORE, METRICS_FULL, METRICS_DETAIL_COUNT };

extern const char *const metrics_detail_names[METRICS_DETAIL_COUNT + 1]; /* ends in NULL */

enum { CONFIG_MAX_NAME_BYTES = 63 };

struct config {
    char *path; /* NULL if no file was read */

    char name[CONFIG_MAX_NAME_BYTES + 1]; /* the fabric's; safe in a URL, a label and a path */
    struct listen_address listen;
    struct http_settings http;
    char *database; /* NULL for the default */
    struct store_policy history;
    int metrics_detail; /* enum metrics_detail */

    char *adapter;
    int port, pkey_index;
    struct opa_endpoint opa;
    int64_t interval_us, link_interval_us;
    struct sweep_settings sweep;

    struct thresholds thresholds, omni_path_thresholds;
    bool sets_limits; /* for any counter, itself or through a file */
    int64_t resolve_after_us, reboot_grace_us;
    GPtrArray *rules;     /* of struct rule_override; NULL for none */
    GPtrArray *receivers; /* of struct receiver; NULL for none. fabrics_load() completes them */
    char *external_url;
    int64_t converge_time_us, table_interval_us;
    struct fattree_options fattree;
    struct plan *plan; /* NULL if there is none */

    /* As written. Their contents are in the members above. */
    char *node_name_map, *m_key_file;
    char *roots_regex, *roots_file, *smdb, *rail_pattern;
    struct mad_limits mad;
    char *thresholds_file, *webhook, *alertmanager;
    char **fabrics;
    char **plan_files;
    int64_t written_limits[COUNTER_COUNT];
};

/* A command-line option that stands for a top-level setting. A NULL value is one not given. */
struct config_override {
    const char *option, *setting, *value;
};

/* $FABWATCH_CONFIG, or else the system's file if there is one; NULL for none. */
const char *config_default_path(void);

/* Reads the file, if `path` is not NULL, and the files that it names. `overrides` ends in zeros. */
struct config *config_load(const char *path, const struct config_override *overrides,
                           GError **error);

/* Where to find the daemon, reading none of the files that are named. The caller frees it. */
char *config_read_url(const char *path, GError **error);

#define CONFIG_DATABASE_NAME "fabwatch.db"

/* Where the database is if nothing says; and where it is by this file. The caller frees either. */
char *config_default_database(void);
char *config_read_database(const char *path, GError **error);

struct config *config_ref(const struct config *config);
void config_unref(struct config *config); /* accepts NULL */

typedef struct config Config;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)

/* The name of a setting that differs between the two and takes effect only at start; or NULL. */
const char *config_needs_restart(const struct config *running, const struct config *fresh);

/* Whether it says which fabric it is for, instead of taking the first that it finds. */
bool config_names_its_source(const struct config *config);

/* Each kind of fabric has its own defaults, beneath the limits that are set. */
static inline const struct thresholds *config_thresholds(const struct config *config,
                                                         enum fabric_kind kind)
{
    return kind == FABRIC_OMNI_PATH ? &config->omni_path_thresholds : &config->thresholds;
}

/* A transport for one of this host's ports, not yet opened. */
struct mad_transport *config_new_port_transport(const struct config *config,
                                                const struct local_port_request *request);

/* The same for the configured source. With none, it prefers that of `remembered`, if not NULL. */
struct mad_transport *config_new_transport(const struct config *config,
                                           const struct snapshot *remembered);
