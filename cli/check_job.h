/* What `fabwatch check` is to do, from its options, the environment and FastFabric's files. */
#pragma once

#include "analysis/port_spec.h"
#include "analysis/preload.h"
#include "analysis/selection.h"
#include "source.h"

enum check_mode { CHECK_COMPARE, CHECK_BASELINE, CHECK_HEALTH };

struct check_limits {
    char *path; /* NULL if they come from no file */
    struct thresholds thresholds;
};

struct check_job {
    enum check_mode mode;
    struct source source; /* for port 0:0, or where no port is named */
    bool is_live;
    GArray *ports;    /* of struct port_spec, one a fabric */
    bool ports_named; /* if not, the one port is only a name for `source` */
    char *directory;
    struct preload *preload; /* may be NULL */
    char *history;           /* the folder in it for failures; NULL to keep none */
    int wait_seconds;
    struct report_selection selection;
    struct check_limits limits[FABRIC_KIND_COUNT];
    char **plans; /* paths in which %P stands for the port; NULL for none */
    bool needs_plan;
    bool plans_named; /* if not, a plan that is absent is no error */
};

/* As typed. */
struct check_options {
    gboolean baseline, health, save, csv;
    int wait_seconds;
    char *directory, *thresholds, *ports_file, *ports;
    char **plans;
};

void check_options_clear(struct check_options *options);

typedef struct check_options CheckOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckOptions, check_options_clear)

/* Reads every file that all fabrics share, and sends nothing. */
bool check_job_prepare(struct check_job *job, const struct options *common,
                       const struct check_options *own, GError **error);
void check_job_clear(struct check_job *job);

typedef struct check_job CheckJob;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckJob, check_job_clear)
