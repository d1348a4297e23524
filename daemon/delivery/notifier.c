#include "daemon/delivery/notifier.h"

#include <string.h>

/* More new alerts than this in one sweep are one summary. */
enum { MAX_TOLD_ALONE = 3 };
/*
 * A receiver that has had this many messages of one severity within the span is in a storm. It gets
 * no more of them until there has been a lull, or the span has passed, and then one summary.
 */
enum { STORM_MESSAGES = 8 };
static const int64_t STORM_SPAN_US = 5 * G_TIME_SPAN_MINUTE, STORM_LULL_US = G_TIME_SPAN_MINUTE;
static const int64_t FAILING_TOO_LONG_US = 5 * G_TIME_SPAN_MINUTE;

struct pace {
    int64_t sent_at_us[STORM_MESSAGES]; /* a ring; 0 where there has been none */
    unsigned sent;
    int64_t held_since_us, grew_at_us;
    unsigned held;
};

struct paces {
    struct pace of[SEVERITY_COUNT];
    GHashTable *passed_over; /* the ids of alerts that it would have been told of, with room */
};

struct notifier {
    struct outboxes *outboxes;
    GHashTable *paces; /* by receiver */
};

/* One receiver's part of a round. */
struct errand {
    struct notifier *notifier;
    const struct notifier_round *round;
    const struct receiver *receiver;
    struct outbox *outbox;
};

static void free_paces(void *paces)
{
    g_hash_table_unref(((struct paces *)paces)->passed_over);
    g_free(paces);
}

struct notifier *notifier_new(struct outboxes *outboxes)
{
    struct notifier *notifier = g_new(struct notifier, 1);
    *notifier = (struct notifier){
        outboxes, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_paces)};
    return notifier;
}

void notifier_free(struct notifier *notifier)
{
    outboxes_free(notifier->outboxes);
    g_hash_table_unref(notifier->paces);
    g_free(notifier);
}

struct outbox *notifier_outbox(struct notifier *notifier, const char *receiver)
{
    return outboxes_get(notifier->outboxes, receiver);
}

static struct paces *paces_of(const struct errand *errand)
{
    struct paces *paces = g_hash_table_lookup(errand->notifier->paces, errand->receiver->name);
    if (!paces) {
        paces = g_new0(struct paces, 1);
        paces->passed_over = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(errand->notifier->paces, g_strdup(errand->receiver->name), paces);
    }
    return paces;
}

static bool is_full(const struct outbox *outbox)
{
    return outbox->posts.length >= OUTBOX_LIMIT;
}

static void send_message(const struct errand *errand, struct message message)
{
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func(g_free);
    message.at_us = errand->round->batch->at_us;
    message_spell(&message, errand->receiver->type, errand->round->origin, bodies);
    for (unsigned i = 0; i < bodies->len; i++)
        outbox_push(errand->notifier->outboxes, errand->outbox, bodies->pdata[i],
                    errand->round->batch);
}

static void send_alone(const struct errand *errand, struct alert *alert)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, alert);
    send_message(errand, (struct message){alone});
}

static void note_sent(struct pace *pace, int64_t now_us)
{
    pace->sent_at_us[pace->sent++ % STORM_MESSAGES] = now_us;
}

static bool holds_back(struct pace *pace, unsigned waiting, int64_t now_us)
{
    int64_t oldest_us = pace->sent_at_us[pace->sent % STORM_MESSAGES];
    if (!waiting || (!pace->held && (!oldest_us || now_us - oldest_us >= STORM_SPAN_US))) {
        pace->held = 0;
        return false;
    }
    if (!pace->held)
        pace->held_since_us = now_us;
    if (waiting > pace->held)
        pace->grew_at_us = now_us;
    pace->held = waiting;
    return now_us - pace->grew_at_us < STORM_LULL_US &&
           now_us - pace->held_since_us < STORM_SPAN_US;
}

static void tell_firing(const struct errand *errand, const GPtrArray *news, const char *occasion)
{
    struct store_batch *batch = errand->round->batch;
    struct pace *paces = paces_of(errand)->of;
    bool together = news->len > (occasion ? 1 : MAX_TOLD_ALONE) ||
                    (news->len > 1 && errand->receiver->type == RECEIVER_ALERTMANAGER);
    g_autofree char *summary_id =
        together ? g_strconcat("summary-", ((struct alert *)news->pdata[0])->id, NULL) : NULL;
    for (unsigned i = 0; i < news->len; i++) {
        struct alert *alert = news->pdata[i];
        outbox_note_told(errand->outbox, alert, summary_id, batch);
        if (!together)
            send_alone(errand, alert);
        if (!together || !i)
            note_sent(&paces[alert->finding->severity], errand->round->steady_us);
    }
    if (!together)
        return;
    g_autofree char *counts = message_count_rules(news);
    g_autofree char *headline = g_strdup_printf("%u alerts %s: %s", news->len,
                                                occasion ? occasion : "fired together", counts);
    send_message(errand, (struct message){news, summary_id, headline});
}

/* One that was told alone is told again if it grows graver. */
static bool is_news(const struct errand *errand, const struct alert *alert)
{
    const struct told *told = g_hash_table_lookup(errand->outbox->told, alert->id);
    return !alert->resolved_at_us && !alert->silenced_by && !alert->acknowledged_by &&
           (int)alert->finding->severity >= errand->receiver->severity &&
           (!told || (!told->summary_id && alert->finding->severity > told->severity));
}

static void tell_news(const struct errand *errand, const GPtrArray *alerts, bool is_first)
{
    g_autoptr(GPtrArray) news = g_ptr_array_new();
    const char *occasion = is_first ? "were there when monitoring began" : NULL;
    for (enum severity severity = SEVERITY_CRITICAL; severity > SEVERITY_INFO; severity--) {
        unsigned before = news->len;
        for (unsigned i = alerts->len; i-- > 0;) {
            const struct alert *alert = alerts->pdata[i];
            if (alert->finding->severity != severity || !is_news(errand, alert))
                continue;
            if (g_hash_table_contains(errand->outbox->told, alert->id)) {
                outbox_note_told(errand->outbox, alert, NULL, errand->round->batch);
                send_alone(errand, alerts->pdata[i]);
            } else {
                g_ptr_array_add(news, alerts->pdata[i]);
            }
        }
        /* An Alertmanager does its own grouping. */
        struct pace *pace = &paces_of(errand)->of[severity];
        if (errand->receiver->type != RECEIVER_ALERTMANAGER &&
            holds_back(pace, news->len - before, errand->round->steady_us)) {
            g_ptr_array_set_size(news, before);
        } else if (pace->held) {
            pace->held = 0;
            occasion = "were held back in a storm";
        }
    }
    tell_firing(errand, news, occasion);
}

static bool has_members(const struct outbox *outbox, const char *summary_id)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, outbox->told);
    for (void *told; g_hash_table_iter_next(&all, NULL, &told);)
        if (g_strcmp0(((struct told *)told)->summary_id, summary_id) == 0)
            return true;
    return false;
}

static void tell_summary_resolved(void *summary_id, void *alerts, void *context)
{
    const struct errand *errand = context;
    bool is_partial = has_members(errand->outbox, summary_id);
    g_autofree char *counts = message_count_rules(alerts);
    g_autofree char *headline = g_strdup_printf("%s of the alerts in a summary resolved: %s",
                                                is_partial ? "some" : "the last", counts);
    send_message(errand, (struct message){alerts, summary_id, headline, is_partial});
}

static void tell_resolved(const struct errand *errand)
{
    g_autoptr(GHashTable) by_summary =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GList) all = g_hash_table_get_values(errand->outbox->told);
    for (const GList *item = all; item; item = item->next) {
        const struct told *told = item->data;
        if (!told->alert->resolved_at_us)
            continue;
        if (told->summary_id && !g_hash_table_contains(by_summary, told->summary_id))
            g_hash_table_insert(by_summary, g_strdup(told->summary_id), alerts_new());
        if (told->summary_id)
            g_ptr_array_add(g_hash_table_lookup(by_summary, told->summary_id),
                            alert_ref(told->alert));
        else
            send_alone(errand, told->alert);
        g_autofree char *id = g_strdup(told->alert->id);
        outbox_forget_told(errand->outbox, id, errand->round->batch);
    }
    g_hash_table_foreach(by_summary, tell_summary_resolved, (void *)errand);
}

/* Keeps what was told up to date, and counts the alerts that came and went with no room to tell. */
static void follow(const struct errand *errand, const GPtrArray *alerts)
{
    GHashTable *passed_over = paces_of(errand)->passed_over;
    for (unsigned i = 0; i < alerts->len; i++) {
        const struct alert *alert = alerts->pdata[i];
        struct told *told = g_hash_table_lookup(errand->outbox->told, alert->id);
        if (told && told->alert != alert) {
            alert_unref(told->alert);
            told->alert = alert_ref(alert);
        }
        if (!told && is_full(errand->outbox) && is_news(errand, alert))
            g_hash_table_add(passed_over, g_strdup(alert->id));
        else if (g_hash_table_remove(passed_over, alert->id) && alert->resolved_at_us)
            errand->outbox->shed++;
    }
}

static struct errand errand_for(struct notifier *notifier, const struct notifier_round *round,
                                unsigned index)
{
    const struct receiver *receiver = round->receivers->pdata[index];
    return (struct errand){notifier, round, receiver, notifier_outbox(notifier, receiver->name)};
}

void notifier_reconcile(struct notifier *notifier, const struct notifier_round *round,
                        const GPtrArray *alerts, bool is_first)
{
    for (unsigned i = 0; round->receivers && i < round->receivers->len; i++) {
        struct errand errand = errand_for(notifier, round, i);
        if (errand.receiver->type == RECEIVER_HEARTBEAT)
            continue;
        follow(&errand, alerts);
        if (is_full(errand.outbox))
            continue;
        tell_resolved(&errand);
        tell_news(&errand, alerts, is_first);
    }
}

void notifier_announce(struct notifier *notifier, const struct notifier_round *round,
                       const struct message *message)
{
    for (unsigned i = 0; round->receivers && i < round->receivers->len; i++) {
        struct errand errand = errand_for(notifier, round, i);
        if (is_full(errand.outbox))
            errand.outbox->shed++;
        else if (message->alerts->len || errand.receiver->severity <= SEVERITY_WARNING)
            send_message(&errand, *message);
    }
}

void notifier_check(struct notifier *notifier, const GPtrArray *receivers, int64_t steady_us,
                    GPtrArray *findings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; receivers && i < receivers->len; i++) {
        const struct outbox *outbox =
            notifier_outbox(notifier, ((struct receiver *)receivers->pdata[i])->name);
        if (!is_full(outbox) && (!outbox->failing_since_us ||
                                 steady_us - outbox->failing_since_us < FAILING_TOO_LONG_US))
            continue;
        g_string_append_printf(text, "%sreceiver %s is not taking messages (%s)",
                               text->len ? "; " : "", outbox->receiver,
                               outbox->failure ? outbox->failure : "too slow");
        if (is_full(outbox))
            g_string_append_printf(
                text,
                ", and its outbox is full: alerts that end before there is room are shed, %" PRIu64
                " so far",
                outbox->shed);
    }
    if (text->len)
        findings_add(findings, RULE_DELIVERY_FAILING, SEVERITY_WARNING, "%s", text->str);
}

GArray *notifier_statuses(struct notifier *notifier, const GPtrArray *receivers)
{
    GArray *statuses = g_array_new(FALSE, FALSE, sizeof(struct receiver_status));
    for (unsigned i = 0; receivers && i < receivers->len; i++) {
        const struct receiver *receiver = receivers->pdata[i];
        const struct outbox *outbox = notifier_outbox(notifier, receiver->name);
        struct receiver_status status = {receiver, outbox->posts.length, outbox->delivered,
                                         outbox->failures, outbox->shed};
        g_strlcpy(status.failure, outbox->failure ? outbox->failure : "", sizeof status.failure);
        g_array_append_val(statuses, status);
    }
    return statuses;
}
