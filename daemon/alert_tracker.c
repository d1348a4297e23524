#include "daemon/alert_tracker.h"

#include "checks/health/coverage.h"

#include <string.h>

struct fault {
    struct alert *alert; /* NULL until it has been seen often enough to fire */
    unsigned sightings;  /* in a row */
    unsigned round;      /* in which it was last seen */
    int64_t seen_at_us;  /* last seen, or last hidden from view; steady */
};

struct alert_tracker {
    GHashTable *faults; /* by id */
    unsigned round;
};

static void free_fault(void *fault)
{
    alert_unref(((struct fault *)fault)->alert);
    g_free(fault);
}

static struct fault *add_fault(struct alert_tracker *tracker, const char *id)
{
    struct fault *fault = g_new0(struct fault, 1);
    g_hash_table_insert(tracker->faults, g_strdup(id), fault);
    return fault;
}

struct alert_tracker *alert_tracker_new(const GPtrArray *alerts, int64_t steady_us)
{
    struct alert_tracker *tracker = g_new0(struct alert_tracker, 1);
    tracker->faults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_fault);
    for (unsigned i = 0; i < alerts->len; i++) {
        const struct alert *alert = alerts->pdata[i];
        *add_fault(tracker, alert->id) = (struct fault){alert_ref(alert), .seen_at_us = steady_us};
    }
    return tracker;
}

void alert_tracker_free(struct alert_tracker *tracker)
{
    g_hash_table_unref(tracker->faults);
    g_free(tracker);
}

static bool is_firing(const struct fault *fault)
{
    return fault->alert && !fault->alert->resolved_at_us;
}

/* Silence may be one lost packet, or a host that the subnet manager has yet to reach. */
static unsigned sightings_to_fire(const struct finding *finding)
{
    if (strcmp(finding->rule, RULE_COUNTERS_UNREACHABLE) == 0)
        return 3;
    return strcmp(finding->rule, RULE_MONITOR_BLIND) == 0 ? 2 : 1;
}

static void replace_alert(struct fault *fault, struct alert *alert, struct store_batch *batch)
{
    alert_unref(fault->alert);
    fault->alert = alert;
    g_ptr_array_add(batch->alerts, alert_ref(alert));
}

static void record_transition(const struct alert *alert, struct store_batch *batch)
{
    const struct finding *cause = alert->finding;
    g_autoptr(GPtrArray) bodies = findings_new();
    struct finding *body =
        findings_add(bodies, alert->resolved_at_us ? "alert-resolved" : "alert-firing",
                     alert->resolved_at_us ? SEVERITY_INFO : cause->severity, "%s: %s", cause->rule,
                     cause->message);
    for (unsigned i = 0; i < cause->subjects->len; i++) {
        const struct subject *subject = &g_array_index(cause->subjects, struct subject, i);
        finding_add_subject(body, subject->guid, subject->port, subject->name);
    }
    events_add(batch->events, batch->at_us, bodies);
}

static void see(struct alert_tracker *tracker, const struct finding *finding, int64_t steady_us,
                struct store_batch *batch)
{
    g_autofree char *id = finding_identity(finding);
    struct fault *fault = g_hash_table_lookup(tracker->faults, id);
    if (!fault)
        fault = add_fault(tracker, id);
    if (fault->round == tracker->round)
        return;
    fault->round = tracker->round;
    fault->seen_at_us = steady_us;
    if (is_firing(fault)) {
        const struct finding *old = fault->alert->finding;
        if (old->severity != finding->severity || strcmp(old->message, finding->message) != 0)
            replace_alert(fault, alert_new(id, finding, fault->alert->started_at_us, 0), batch);
    } else if (++fault->sightings >= sightings_to_fire(finding)) {
        replace_alert(fault, alert_new(id, finding, batch->at_us, 0), batch);
        record_transition(fault->alert, batch);
    }
}

static void miss(struct fault *fault, const struct alert_observation *observation,
                 struct store_batch *batch)
{
    fault->sightings = 0;
    if (!is_firing(fault))
        return;
    const struct alert *alert = fault->alert;
    /* That we can see again is beyond doubt at once. */
    bool at_once = strcmp(alert->finding->rule, RULE_MONITOR_BLIND) == 0;
    if (!observation->snapshot || coverage_hides(observation->snapshot, alert->finding)) {
        fault->seen_at_us = observation->steady_us;
    } else if (at_once ||
               observation->steady_us - fault->seen_at_us >= observation->resolve_after_us) {
        replace_alert(
            fault, alert_new(alert->id, alert->finding, alert->started_at_us, batch->at_us), batch);
        record_transition(fault->alert, batch);
    }
}

static int compare_resolved_last_first(const void *left, const void *right)
{
    const struct alert *a = *(struct alert *const *)left, *b = *(struct alert *const *)right;
    return (a->resolved_at_us < b->resolved_at_us) - (a->resolved_at_us > b->resolved_at_us);
}

void alert_tracker_observe(struct alert_tracker *tracker,
                           const struct alert_observation *observation, struct store_batch *batch)
{
    tracker->round++;
    for (unsigned i = 0; i < observation->findings->len; i++) {
        const struct finding *finding = observation->findings->pdata[i];
        if (finding->severity > SEVERITY_INFO)
            see(tracker, finding, observation->steady_us, batch);
    }

    g_autoptr(GPtrArray) resolved = alerts_new();
    GHashTableIter faults;
    g_hash_table_iter_init(&faults, tracker->faults);
    for (void *value; g_hash_table_iter_next(&faults, NULL, &value);) {
        struct fault *fault = value;
        if (fault->round == tracker->round)
            continue;
        miss(fault, observation, batch);
        if (!fault->alert)
            g_hash_table_iter_remove(&faults);
        else if (fault->alert->resolved_at_us)
            g_ptr_array_add(resolved, alert_ref(fault->alert));
    }
    g_ptr_array_sort(resolved, compare_resolved_last_first);
    for (unsigned i = ALERT_TRACKER_MAX_RESOLVED; i < resolved->len; i++)
        g_hash_table_remove(tracker->faults, ((struct alert *)resolved->pdata[i])->id);
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct alert *a = *(struct alert *const *)left, *b = *(struct alert *const *)right;
    if (a->started_at_us != b->started_at_us)
        return a->started_at_us > b->started_at_us ? -1 : 1;
    return strcmp(a->id, b->id);
}

GPtrArray *alert_tracker_list(const struct alert_tracker *tracker)
{
    GPtrArray *alerts = alerts_new();
    GHashTableIter faults;
    g_hash_table_iter_init(&faults, tracker->faults);
    for (void *fault; g_hash_table_iter_next(&faults, NULL, &fault);)
        if (((struct fault *)fault)->alert)
            g_ptr_array_add(alerts, alert_ref(((struct fault *)fault)->alert));
    g_ptr_array_sort(alerts, compare_newest_first);
    return alerts;
}
