#include "daemon/alerts/tracker.h"

#include "checks/health/cables.h"
#include "checks/health/causes.h"
#include "checks/health/counters.h"
#include "checks/health/coverage.h"
#include "checks/health/links.h"
#include "checks/health/outages.h"
#include "checks/health/silence.h"
#include "checks/subnet/settling.h"
#include "model/host.h"

#include <string.h>

enum { MAX_EVIDENCE = 200 };

struct fault {
    struct alert *alert; /* NULL until it has first fired */
    unsigned sightings;  /* in a row */
    unsigned round;      /* in which it was last seen */
    int64_t since_us;    /* the first of those sightings */
    int64_t seen_at_us;  /* last seen, or last hidden from view */
    bool quiet;
};

struct tracker {
    GHashTable *faults; /* by id */
    /* Ports whose host went off whole. It keeps its grace while its adapters come back one by one.
     */
    GHashTable *rebooting;
    unsigned round;

    /* The present observation. */
    const struct observation *now;
    struct store_batch *batch;
};

static void free_fault(void *fault)
{
    alert_unref(((struct fault *)fault)->alert);
    g_free(fault);
}

static struct fault *fault_for(struct tracker *tracker, const char *id)
{
    struct fault *fault = g_hash_table_lookup(tracker->faults, id);
    if (!fault) {
        fault = g_new0(struct fault, 1);
        g_hash_table_insert(tracker->faults, g_strdup(id), fault);
    }
    return fault;
}

struct tracker *tracker_new(const GPtrArray *alerts, int64_t steady_us)
{
    struct tracker *tracker = g_new0(struct tracker, 1);
    tracker->faults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_fault);
    tracker->rebooting = port_key_table_new(g_free);
    for (unsigned i = 0; i < alerts->len; i++) {
        const struct alert *alert = alerts->pdata[i];
        *fault_for(tracker, alert->id) = (struct fault){alert_ref(alert), .seen_at_us = steady_us};
    }
    return tracker;
}

void tracker_free(struct tracker *tracker)
{
    g_hash_table_unref(tracker->faults);
    g_hash_table_unref(tracker->rebooting);
    g_free(tracker);
}

static bool is_firing(const struct fault *fault)
{
    return fault && fault->alert && !fault->alert->resolved_at_us;
}

static bool is_rule(const struct finding *finding, const char *rule)
{
    return strcmp(finding->rule, rule) == 0;
}

static const struct subject *subject_at(const struct finding *finding, unsigned position)
{
    return &g_array_index(finding->subjects, struct subject, position);
}

static void add_event(struct tracker *tracker, const struct finding *about, const char *type,
                      enum severity severity, char *message)
{
    g_autoptr(GPtrArray) bodies = findings_new();
    struct finding *body = findings_add_copy(bodies, about);
    g_free(body->message);
    *body = (struct finding){type, severity, message, body->subjects};
    events_add(tracker->batch->events, tracker->batch->at_us, bodies);
}

static void replace_alert(struct tracker *tracker, struct fault *fault,
                          const struct alert *contents)
{
    struct alert *alert = alert_new(contents);
    alert_unref(fault->alert);
    fault->alert = alert;
    g_ptr_array_add(tracker->batch->alerts, alert_ref(alert));
}

/* Returns whether it is news. */
static bool note_reboot(struct tracker *tracker, const struct finding *finding)
{
    struct port_key key = {subject_at(finding, 0)->guid, subject_at(finding, 0)->port};
    struct port_key *copy = g_memdup2(&key, sizeof key);
    return g_hash_table_replace(tracker->rebooting, copy, copy);
}

static void note_host_off(struct tracker *tracker, const struct cause *cause)
{
    bool is_news = note_reboot(tracker, cause->finding);
    for (unsigned i = 0; i < cause->evidence->len; i++)
        if (is_rule(cause->evidence->pdata[i], RULE_LINK_DOWN))
            note_reboot(tracker, cause->evidence->pdata[i]);
    /* In the first round after our restart, it may only have been forgotten. */
    if (!is_news || (tracker->round == 1 && cause->lost_at_us != tracker->batch->at_us))
        return;
    g_autoptr(GPtrArray) hosts = host_names_in(tracker->now->book->fabric, cause->finding);
    add_event(tracker, cause->finding, "host-down", SEVERITY_INFO,
              g_strdup_printf("%s has lost all its links, and is probably rebooting",
                              (char *)hosts->pdata[0]));
}

static gboolean is_back(void *key, void *value, void *fabric)
{
    uint32_t port = snapshot_recall_port(fabric, *(struct port_key *)key);
    return port == NO_INDEX || ((const struct snapshot *)fabric)->ports[port].lost_peer == NO_INDEX;
}

static bool is_link_believed_down(const struct tracker *tracker, const struct cause *cause,
                                  unsigned sightings)
{
    const struct snapshot *fabric = tracker->now->book->fabric;
    g_assert(fabric); /* no link is found down in a fabric that was never seen */
    uint32_t port = finding_subject_port(fabric, subject_at(cause->finding, 0));
    struct port_key key = snapshot_port_key(fabric, port);
    if (g_hash_table_contains(tracker->rebooting, &key))
        return tracker->batch->at_us - cause->lost_at_us >= tracker->now->reboot_grace_us;
    /* The host's other adapters, or the silent switch's other links, may be about to follow. */
    const struct node *beyond = snapshot_node_of(fabric, fabric->ports[port].lost_peer);
    bool may_be_more =
        beyond->type == NODE_ADAPTER || beyond->silent || snapshot_node_of(fabric, port)->silent;
    return !may_be_more || sightings >= 2;
}

/* Counter queries go by LID, and can be lost until the subnet manager has answered a change. */
static bool may_await_routes(const struct observation *now, const struct fault *fault)
{
    const struct snapshot *fabric = now->book->fabric;
    g_assert(fabric); /* no counter is found unread in a fabric that is not seen */
    int64_t deadline_us = settling_deadline_us(fabric, now->converge_time_us);
    return now->steady_us - MIN(now->changed_at_us, fault->since_us) < deadline_us;
}

static bool is_believed(const struct tracker *tracker, const struct cause *cause,
                        const struct fault *fault)
{
    const struct finding *finding = cause->finding;
    /* For these two, the window is what they count in. */
    if (is_rule(finding, RULE_COUNTER_THRESHOLD) || is_rule(finding, RULE_LINK_FLAPPING))
        return true;
    if (tracker->now->steady_us - fault->since_us <
        rulebook_terms(tracker->now->book, finding).window_us)
        return false;
    if (is_rule(finding, RULE_LINK_DOWN))
        return is_link_believed_down(tracker, cause, fault->sightings);
    /* Silence may be one lost packet, or a host that the subnet manager has yet to reach. */
    if (is_rule(finding, RULE_COUNTERS_UNREACHABLE))
        return fault->sightings >= 3 && !may_await_routes(tracker->now, fault);
    return !is_rule(finding, RULE_MONITOR_BLIND) || fault->sightings >= 2;
}

static bool say_the_same(const struct finding *a, const struct finding *b)
{
    return a->severity == b->severity && strcmp(a->message, b->message) == 0;
}

static bool is_up_to_date(const struct alert *alert, const struct alert *fresh)
{
    bool same = say_the_same(alert->finding, fresh->finding) &&
                alert->evidence->len == fresh->evidence->len;
    for (unsigned i = 0; same && i < alert->evidence->len; i++)
        same = say_the_same(alert->evidence->pdata[i], fresh->evidence->pdata[i]);
    return same;
}

static void fire_or_refresh(struct tracker *tracker, struct fault *fault, const struct cause *cause,
                            char *id)
{
    const struct snapshot *fabric = tracker->now->book->fabric;
    bool was_firing = is_firing(fault);
    g_autoptr(GPtrArray) evidence = findings_new(), own = findings_new();
    findings_extend(evidence, cause->evidence);
    findings_sort(evidence);
    g_ptr_array_set_size(evidence, MIN(evidence->len, MAX_EVIDENCE));
    /* An alert is as grave as the worst that it explains. */
    struct finding *finding = findings_add_copy(own, cause->finding);
    finding->severity = MAX(finding->severity, findings_worst(evidence));
    g_autoptr(GPtrArray) hosts = fabric ? host_names_in(fabric, finding) : NULL;
    struct alert fresh = {id, finding, evidence, hosts,
                          was_firing ? fault->alert->started_at_us : tracker->batch->at_us};
    if (!was_firing || !is_up_to_date(fault->alert, &fresh))
        replace_alert(tracker, fault, &fresh);
    if (!was_firing)
        add_event(tracker, finding, "alert-firing", finding->severity,
                  g_strconcat(finding->rule, ": ", finding->message, NULL));
}

static void see(struct tracker *tracker, const struct cause *cause)
{
    g_autofree char *id = finding_identity(cause->finding);
    struct fault *fault = fault_for(tracker, id);
    if (fault->round == tracker->round)
        return;
    if (cause->whole_host)
        note_host_off(tracker, cause);
    if (!fault->sightings++)
        fault->since_us = tracker->now->steady_us;
    fault->round = tracker->round;
    fault->seen_at_us = tracker->now->steady_us;
    fault->quiet = false;
    if (is_firing(fault) || is_believed(tracker, cause, fault))
        fire_or_refresh(tracker, fault, cause, id);
}

static bool has_lost_link(const struct snapshot *fabric, const struct node *node)
{
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (fabric->ports[port].lost_peer != NO_INDEX)
            return true;
    return false;
}

/* Forgotten, replaced, moved away or no longer polled: the fault can never be seen to end. */
static bool is_about_a_retired_device(const struct snapshot *fabric, const struct finding *finding)
{
    for (unsigned i = 0; i < MIN(finding->subjects->len, finding->identifying_subjects); i++) {
        uint32_t index = snapshot_recall_node(fabric, subject_at(finding, i)->guid);
        uint32_t port = finding_subject_port(fabric, subject_at(finding, i));
        if (index == NO_INDEX)
            return true;
        const struct node *node = &fabric->nodes[index];
        if ((node->absent_at_us && !has_lost_link(fabric, node)) ||
            (node->excluded && g_str_has_prefix(finding->rule, "counter")) ||
            (is_rule(finding, RULE_LINK_DOWN) && port != NO_INDEX &&
             port_far_end(&fabric->ports[port]) == NO_INDEX))
            return true;
    }
    return false;
}

/* For a firing alert that is not among this sweep's causes. */
static enum alert_ending decide_ending(struct tracker *tracker, struct fault *fault,
                                       const struct causes *causes)
{
    const struct observation *now = tracker->now;
    const struct snapshot *fabric = now->book->fabric;
    const struct finding *finding = fault->alert->finding;
    int severity = rulebook_terms(now->book, finding).severity;
    if (severity == RULE_OFF || severity == SEVERITY_INFO)
        return ALERT_RULE_RETIRED;
    /* That we can see again is beyond doubt at once. */
    if (fabric && is_rule(finding, RULE_MONITOR_BLIND))
        return ALERT_RECOVERED;

    const struct cause *cause = causes_explain(causes, finding);
    g_autofree char *cause_id =
        cause && !cause->lingering ? finding_identity(cause->finding) : NULL;
    if (cause_id && is_firing(g_hash_table_lookup(tracker->faults, cause_id)))
        return ALERT_SUPERSEDED;
    if (fabric && is_about_a_retired_device(fabric, finding))
        return ALERT_DEVICE_RETIRED;
    fault->quiet = fabric && !cause_id && !coverage_hides(fabric, finding);
    if (!fault->quiet)
        fault->seen_at_us = now->steady_us;
    return fault->quiet && now->steady_us - fault->seen_at_us >= now->resolve_after_us
               ? ALERT_RECOVERED
               : ALERT_FIRING;
}

static void miss(struct tracker *tracker, struct fault *fault, const struct causes *causes)
{
    fault->sightings = 0;
    if (!is_firing(fault))
        return;
    struct alert ended = *fault->alert;
    ended.ending = decide_ending(tracker, fault, causes);
    if (ended.ending == ALERT_FIRING)
        return;
    ended.resolved_at_us = tracker->batch->at_us;
    fault->quiet = false;
    replace_alert(tracker, fault, &ended);
    const struct finding *finding = fault->alert->finding;
    add_event(tracker, finding, "alert-resolved", SEVERITY_INFO,
              g_strdup_printf("%s, %s: %s", finding->rule, alert_ending_names[ended.ending],
                              finding->message));
}

static int compare_resolved_last_first(const void *left, const void *right)
{
    const struct alert *a = *(struct alert *const *)left, *b = *(struct alert *const *)right;
    return (a->resolved_at_us < b->resolved_at_us) - (a->resolved_at_us > b->resolved_at_us);
}

/* Forgets old alerts, and returns the findings of the switch-down alerts that fire. */
static GPtrArray *take_stock(struct tracker *tracker)
{
    GPtrArray *switches = findings_new();
    g_autoptr(GPtrArray) resolved = alerts_new();
    GHashTableIter faults;
    g_hash_table_iter_init(&faults, tracker->faults);
    for (void *value; g_hash_table_iter_next(&faults, NULL, &value);) {
        const struct fault *fault = value;
        if (is_firing(fault) && is_rule(fault->alert->finding, RULE_SWITCH_DOWN))
            g_ptr_array_add(switches, finding_ref(fault->alert->finding));
        else if (!is_firing(fault) && fault->alert && !fault->sightings)
            g_ptr_array_add(resolved, alert_ref(fault->alert));
        else if (!fault->alert && !fault->sightings)
            g_hash_table_iter_remove(&faults);
    }
    g_ptr_array_sort(resolved, compare_resolved_last_first);
    for (unsigned i = TRACKER_MAX_RESOLVED; i < resolved->len; i++)
        g_hash_table_remove(tracker->faults, ((struct alert *)resolved->pdata[i])->id);
    return switches;
}

void tracker_observe(struct tracker *tracker, const struct observation *observation,
                     struct store_batch *batch)
{
    const struct snapshot *fabric = observation->book->fabric;
    tracker->round++;
    tracker->now = observation;
    tracker->batch = batch;
    if (fabric)
        g_hash_table_foreach_remove(tracker->rebooting, is_back, (void *)fabric);

    g_autoptr(GPtrArray) switches = take_stock(tracker);
    g_autoptr(Causes) causes = causes_find(fabric, observation->findings, switches);
    const GPtrArray *list = causes_list(causes);
    for (unsigned i = 0; i < list->len; i++) {
        const struct cause *cause = list->pdata[i];
        if (!cause->lingering && cause->finding->severity > SEVERITY_INFO)
            see(tracker, cause);
    }
    GHashTableIter faults;
    g_hash_table_iter_init(&faults, tracker->faults);
    for (void *fault; g_hash_table_iter_next(&faults, NULL, &fault);)
        if (((struct fault *)fault)->round != tracker->round)
            miss(tracker, fault, causes);
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct alert *a = *(struct alert *const *)left, *b = *(struct alert *const *)right;
    if (a->started_at_us != b->started_at_us)
        return a->started_at_us > b->started_at_us ? -1 : 1;
    return strcmp(a->id, b->id);
}

static struct alert *annotate(const struct fault *fault, const GPtrArray *silences)
{
    struct alert shown = *fault->alert;
    shown.quiet = fault->quiet;
    for (unsigned i = 0; is_firing(fault) && i < silences->len; i++) {
        const struct silence *silence = silences->pdata[i];
        if (silence_applies(silence, &shown))
            *(silence->is_acknowledgement ? &shown.acknowledged_by : &shown.silenced_by) =
                silence->id;
    }
    return shown.quiet || shown.silenced_by || shown.acknowledged_by ? alert_new(&shown)
                                                                     : alert_ref(fault->alert);
}

GPtrArray *tracker_list(const struct tracker *tracker, const GPtrArray *silences)
{
    GPtrArray *alerts = alerts_new();
    GHashTableIter faults;
    g_hash_table_iter_init(&faults, tracker->faults);
    for (void *fault; g_hash_table_iter_next(&faults, NULL, &fault);)
        if (((struct fault *)fault)->alert)
            g_ptr_array_add(alerts, annotate(fault, silences));
    g_ptr_array_sort(alerts, compare_newest_first);
    return alerts;
}

const struct alert *tracker_find(const struct tracker *tracker, const char *id)
{
    const struct fault *fault = g_hash_table_lookup(tracker->faults, id);
    return fault ? fault->alert : NULL;
}
