#include "daemon/subnet_judge.h"

#include "checks/subnet/fold.h"
#include "checks/subnet/managers.h"
#include "checks/subnet/settling.h"
#include "checks/subnet/subnet.h"
#include "checks/subnet/transitions.h"
#include "model/text.h"

#include <string.h>

/* With no SM at all there is no takeover to wait for, only a restart. */
enum { UNMANAGED_DEADLINE_DIVISOR = 4 };

/* What happened that the routes have yet to answer. */
struct cause {
    struct finding *first; /* NULL if nothing has */
    bool is_trunk;
    int64_t wall_us, steady_us;
    unsigned others;
};

struct subnet_judge {
    struct settling *settling;
    struct last_master master;
    int64_t master_since_us, deadline_us;
    struct route_view routes;
    struct cause cause;
    bool routes_were_broken;
};

struct subnet_judge *subnet_judge_new(void)
{
    struct subnet_judge *judge = g_new0(struct subnet_judge, 1);
    judge->settling = settling_new();
    return judge;
}

static void forget_cause(struct cause *cause)
{
    finding_unref(cause->first);
    *cause = (struct cause){0};
}

void subnet_judge_free(struct subnet_judge *judge)
{
    settling_free(judge->settling);
    last_master_clear(&judge->master);
    route_view_clear(&judge->routes);
    forget_cause(&judge->cause);
    g_free(judge);
}

/* ---- The timeline ---- */

static bool joins_switches(const struct snapshot *fabric, const struct finding *event)
{
    for (unsigned i = 0; i < event->subjects->len; i++) {
        uint32_t node =
            snapshot_recall_node(fabric, g_array_index(event->subjects, struct subject, i).guid);
        if (node == NO_INDEX || fabric->nodes[node].type != NODE_SWITCH)
            return false;
    }
    return event->subjects->len;
}

/* Hosts come and go all day, so a link between switches or a new master takes their place. */
static void note_causes(struct cause *cause, const struct snapshot *now, const GArray *events)
{
    for (unsigned i = 0; i < events->len; i++) {
        const struct finding *body = g_array_index(events, struct fabric_event, i).body;
        bool is_manager = strcmp(body->rule, RULE_SM_CHANGED) == 0;
        if (!is_manager && strcmp(body->rule, "link-down") != 0 &&
            strcmp(body->rule, "link-up") != 0)
            continue;
        bool is_trunk = is_manager || joins_switches(now, body);
        if (cause->first && cause->is_trunk >= is_trunk) {
            cause->others += cause->is_trunk == is_trunk;
            continue;
        }
        forget_cause(cause);
        *cause = (struct cause){finding_ref(body), is_trunk, now->taken_at_us, now->steady_us};
    }
}

static void append_cause(GString *text, const struct cause *cause)
{
    g_autofree char *at = text_from_time(cause->wall_us);
    g_string_append_printf(text, "%s at %s", cause->first->message, at);
    if (cause->others)
        g_string_append_printf(text, ", with %u more change%s", cause->others,
                               text_plural(cause->others));
    g_string_append(text, "; ");
}

static void append_effect(GString *text, const struct round *round, bool again)
{
    const struct path_counts *paths = &round->view.routes->paths;
    const struct table_changes *changes = &round->changes;
    g_autofree char *at = text_from_time(round->view.read_at_us);
    if (changes->moved_routes)
        g_string_append_printf(text, "%" PRIu64 " route%s moved on %u switch%s; ",
                               changes->moved_routes, text_plural(changes->moved_routes),
                               changes->switches, changes->switches == 1 ? "" : "es");
    if (paths->broken)
        g_string_append_printf(text, "%" PRIu64 " paths between hosts were broken at %s",
                               paths->broken, at);
    else if (paths->unknown)
        g_string_append_printf(text, "no path that could be followed was broken at %s", at);
    else
        g_string_append_printf(text, "all hosts were reachable%s by %s", again ? " again" : "", at);
}

static void record_round(struct subnet_judge *judge, const struct round *round, GArray *events)
{
    const struct cause *cause = &judge->cause;
    bool broken = round->view.routes->paths.broken;
    g_autoptr(GString) text = g_string_new(NULL);
    if (cause->first)
        append_cause(text, cause);
    append_effect(text, round,
                  judge->routes_were_broken ||
                      (cause->first && strcmp(cause->first->rule, "link-down") == 0));
    g_autoptr(GPtrArray) bodies = findings_new();
    struct finding *body = findings_add(bodies, broken ? "routes-broken" : "routes-changed",
                                        broken ? SEVERITY_WARNING : SEVERITY_INFO, "%s", text->str);
    if (cause->first)
        fold_subjects(body, cause->first);
    events_add(events, round->view.read_at_us, bodies);
}

void subnet_judge_round(struct subnet_judge *judge, const struct round *round, GArray *events)
{
    const struct path_counts *paths = &round->view.routes->paths;
    bool broken = paths->broken || (paths->unknown && judge->routes_were_broken);
    bool is_news = round->changes.moved_routes || broken != judge->routes_were_broken;
    if (is_news)
        record_round(judge, round, events);
    int64_t since_cause_us = round->began_us - judge->cause.steady_us;
    if (!broken && since_cause_us >= (is_news ? 0 : judge->deadline_us))
        forget_cause(&judge->cause);
    judge->routes_were_broken = broken;
    route_view_clear(&judge->routes);
    judge->routes = route_view_copy(&round->view);
}

/* ---- The rules ---- */

static void note_transitions(struct subnet_judge *judge, const struct snapshot *before,
                             const struct snapshot *now, GArray *events, GPtrArray *findings)
{
    g_autoptr(GPtrArray) bodies = findings_new();
    if (before)
        transitions_check_lids(before, now, bodies);
    findings_extend(findings, bodies);
    unsigned count = bodies->len;
    transitions_note_master(&judge->master, now, bodies);
    if (bodies->len > count || managers_master(now) == NO_INDEX || !judge->master_since_us)
        judge->master_since_us = now->steady_us;
    events_add(events, now->taken_at_us, bodies);
}

void subnet_judge_sweep(struct subnet_judge *judge, const struct snapshot *before,
                        const struct snapshot *now, const struct config *config, GArray *events,
                        GPtrArray *findings)
{
    note_transitions(judge, before, now, events, findings);
    note_causes(&judge->cause, now, events);
    if (!config->table_interval_us)
        route_view_clear(&judge->routes);

    judge->deadline_us = settling_deadline_us(now, config->converge_time_us);
    int64_t deadline_us =
        judge->deadline_us / (now->manager_count ? 1 : UNMANAGED_DEADLINE_DIVISOR);
    g_autoptr(GPtrArray) seen = findings_new(), settled = findings_new();
    subnet_check(now, seen);
    settling_apply(judge->settling, seen,
                   (struct settling_round){now->links_read_us, now->links_read_us, deadline_us},
                   settled);
    const struct route_view *routes = &judge->routes;
    if (now->steady_us - judge->master_since_us >= judge->deadline_us)
        subnet_check_stalled(
            now, routes->routes && routes_are_stale(routes->routes, routes->findings), settled);
    fold_findings(settled, findings);
    if (routes->routes)
        findings_extend(findings, routes->findings);
}

void subnet_judge_fill_view(const struct subnet_judge *judge, struct view *view)
{
    view->routes = route_view_copy(&judge->routes);
}
