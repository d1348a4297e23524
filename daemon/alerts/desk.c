#include "daemon/alerts/desk.h"

#include "store/undertakings.h"

#include <string.h>

struct desk *desk_new(struct database *database, const GPtrArray *alerts, int64_t steady_us)
{
    struct desk *desk = g_new(struct desk, 1);
    *desk = (struct desk){
        .tracker = tracker_new(alerts, steady_us),
        .notifier = notifier_new(outboxes_new(database, alerts)),
        .silences = database ? undertakings_read_silences(database) : silences_list_new(),
        .marks = database ? undertakings_read_marks(database) : marks_list_new(),
        .origin = {"", ""},
        .steady_us = steady_us,
    };
    desk->alerts = tracker_list(desk->tracker, desk->silences);
    return desk;
}

void desk_free(struct desk *desk)
{
    tracker_free(desk->tracker);
    notifier_free(desk->notifier);
    g_ptr_array_unref(desk->silences);
    g_ptr_array_unref(desk->marks);
    g_ptr_array_unref(desk->alerts);
    g_free(desk);
}

static struct notifier_round round_of(const struct desk *desk, const struct config *config,
                                      struct store_batch *batch)
{
    return (struct notifier_round){config->receivers, &desk->origin, batch, desk->steady_us};
}

static void settle(struct desk *desk, const struct config *config, bool is_first,
                   struct store_batch *batch)
{
    struct notifier_round round = round_of(desk, config, batch);
    g_ptr_array_unref(desk->alerts);
    desk->alerts = tracker_list(desk->tracker, desk->silences);
    notifier_reconcile(desk->notifier, &round, desk->alerts, is_first);
}

/* Puts the silence in the place of the one with its id, or else last, and drops the oldest ended.
 */
static void store_silence(struct desk *desk, struct silence *silence, struct store_batch *batch)
{
    GPtrArray *silences = silences_list_new();
    undertakings_save_silence(batch, silence);
    for (unsigned i = 0; i < desk->silences->len; i++) {
        const struct silence *old = desk->silences->pdata[i];
        if (silence && old->id == silence->id)
            g_ptr_array_add(silences, g_steal_pointer(&silence));
        else if (!old->ended_at_us || desk->silences->len - i <= UNDERTAKINGS_MAX_ENDED_SILENCES)
            g_ptr_array_add(silences, silence_ref(old));
    }
    if (silence)
        g_ptr_array_add(silences, silence);
    g_ptr_array_unref(desk->silences);
    desk->silences = silences;
}

static const struct silence *end_silence(struct desk *desk, const struct config *config,
                                         const struct silence *silence,
                                         const struct snapshot *fabric, struct store_batch *batch)
{
    g_autoptr(GPtrArray) bodies = findings_new(), none = g_ptr_array_new();
    struct silence *ended = silence_end(silence, fabric, batch->at_us, bodies);
    const struct finding *outcome = bodies->pdata[0];
    struct notifier_round round = round_of(desk, config, batch);
    store_silence(desk, ended, batch);
    events_add(batch->events, batch->at_us, bodies);
    if (outcome->severity > SEVERITY_INFO)
        notifier_announce(desk->notifier, &round,
                          &(struct message){none, .headline = outcome->message});
    return ended;
}

void desk_observe(struct desk *desk, const struct config *config,
                  const struct observation *observation, bool is_first, struct store_batch *batch)
{
    desk->steady_us = observation->steady_us;
    tracker_observe(desk->tracker, observation, batch);
    g_autoptr(GPtrArray) silences = g_ptr_array_ref(desk->silences);
    for (unsigned i = 0; i < silences->len; i++) {
        const struct silence *silence = silences->pdata[i];
        if (!silence->ended_at_us && silence->expires_at_us <= batch->at_us)
            end_silence(desk, config, silence, observation->book->fabric, batch);
    }
    settle(desk, config, is_first, batch);
}

void desk_add_silence(struct desk *desk, const struct config *config, struct silence *silence,
                      struct store_batch *batch)
{
    g_autoptr(GPtrArray) bodies = findings_new();
    unsigned count = desk->silences->len;
    silence->id = count ? ((struct silence *)desk->silences->pdata[count - 1])->id + 1 : 1;
    findings_add(bodies, "silence-started", SEVERITY_INFO, "%s %" PRIu64 " by %s: %s",
                 silence->is_acknowledgement ? "acknowledgement" : "silence", silence->id,
                 silence->owner, silence->reason);
    events_add(batch->events, batch->at_us, bodies);
    store_silence(desk, silence, batch);
    settle(desk, config, false, batch);
}

const struct silence *desk_end_silence(struct desk *desk, const struct config *config,
                                       unsigned index, const struct snapshot *fabric,
                                       struct store_batch *batch)
{
    const struct silence *ended =
        end_silence(desk, config, desk->silences->pdata[index], fabric, batch);
    settle(desk, config, false, batch);
    return ended;
}

/* Makes a list that no view shares. Returns whether the mark was in the old one. */
static bool leave_out_mark(struct desk *desk, const char *name)
{
    g_autoptr(GPtrArray) old = desk->marks;
    desk->marks = marks_list_new();
    for (unsigned i = 0; i < old->len; i++)
        if (strcmp(((struct mark *)old->pdata[i])->name, name) != 0)
            g_ptr_array_add(desk->marks, mark_ref(old->pdata[i]));
    return desk->marks->len < old->len;
}

void desk_set_mark(struct desk *desk, struct mark *mark, struct store_batch *batch)
{
    leave_out_mark(desk, mark->name);
    g_ptr_array_add(desk->marks, mark);
    undertakings_save_mark(batch, mark);
}

bool desk_delete_mark(struct desk *desk, const char *name, struct store_batch *batch)
{
    undertakings_delete_mark(batch, name);
    return leave_out_mark(desk, name);
}

void desk_send_test(struct desk *desk, const struct config *config, struct store_batch *batch)
{
    g_autoptr(GPtrArray) findings = findings_new();
    struct finding *finding = findings_add(findings, "test", SEVERITY_WARNING,
                                           "this is a test of delivery; nothing is wrong");
    g_autofree char *id = finding_identity(finding);
    struct notifier_round round = round_of(desk, config, batch);
    for (enum alert_ending ending = ALERT_FIRING; ending <= ALERT_RECOVERED; ending++) {
        g_autoptr(GPtrArray) alone = alerts_new();
        g_ptr_array_add(alone, alert_new(&(struct alert){
                                   id, finding, .started_at_us = batch->at_us,
                                   .resolved_at_us = ending ? batch->at_us : 0, .ending = ending}));
        notifier_announce(desk->notifier, &round, &(struct message){alone});
    }
}

void desk_fill_view(const struct desk *desk, struct view *view)
{
    view->alerts = g_ptr_array_ref(desk->alerts);
    view->alert_url = desk->origin.url;
    view->silences = g_ptr_array_ref(desk->silences);
    view->marks = g_ptr_array_ref(desk->marks);
    view->receivers = notifier_statuses(desk->notifier, view->config->receivers);
}
