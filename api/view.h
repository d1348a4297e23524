/* All that the API shows of the present. The daemon publishes one; it is counted and immutable. */
#pragma once

#include "api/baseline_view.h"
#include "api/route_view.h"
#include "checks/plan/audit.h"
#include "config/config.h"
#include "model/host.h"
#include "report/alert_json.h"

/* The monitor's account of itself. */
struct vitals {
    bool simulated;
    bool seeing; /* the last sweep worked, and the next is not overdue */
    uint64_t sweeps, failed_sweeps;
    double sweep_seconds; /* the last, through to publishing */
    struct sweep_stats sweep_stats;
    bool reload_failed;
    bool storage_failing;
    uint64_t sweeps_not_stored;
    int64_t stored_to_us; /* the newest stored sweep's time, or 0 */
};

struct receiver_status {
    const struct receiver *receiver; /* in the view's configuration */
    uint64_t waiting, delivered, failures, shed;
    char failure[128]; /* of the last attempt; empty if it worked */
};

struct view {
    struct config *config;
    const char *fabric;        /* its name; view_new() takes it from the configuration */
    const char *database_path; /* borrowed for as long as the server runs */
    /* NULL until there has been a sweep. Unless we are seeing, every state in it is unknown. */
    struct snapshot *snapshot;
    struct census census;
    uint64_t tag;            /* differs from view to view, even across restarts */
    struct fattree *fattree; /* NULL unless we are seeing, and the configured roots exist */
    GPtrArray *findings;     /* worst first */
    GPtrArray *alerts;       /* newest first */
    struct baseline_view baseline;
    struct audit *audit; /* NULL unless we are seeing, and have a cabling plan */
    struct route_view routes;
    GPtrArray *silences, *marks;
    GArray *receivers;     /* struct receiver_status */
    GArray *cables;        /* struct cable_record, worst first; NULL unless we are seeing */
    const char *alert_url; /* borrowed from the configuration, or the server */
    struct vitals vitals;

    /* Private. */
    struct hosts *hosts;
    struct ufm *ufm;
};

/* Takes over the references in `contents`. */
struct view *view_new(const struct view *contents);
struct view *view_ref(const struct view *view);
void view_unref(struct view *view); /* accepts NULL */

/* Made on first use, by any thread. The view must have a snapshot. */
const struct hosts *view_hosts(struct view *view);
const struct ufm *view_ufm(struct view *view);

void view_write_alert(struct writer *writer, const struct view *view, const struct alert *alert);

/* NAN if there has been no sweep. */
double view_age_seconds(const struct view *view);
