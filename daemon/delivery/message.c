#include "daemon/delivery/message.h"

#include "model/hostlist.h"

#include <string.h>

enum { ALERTS_PER_BODY = 500, ALERTS_LISTED = 10, HOSTS_NAMED = 20 };
/* From Slack's and PagerDuty's documentation, in characters. */
enum { SLACK_HEADER = 150, SLACK_SECTION = 3000, PAGERDUTY_SUMMARY = 1024, LINE_LENGTH = 280 };

/* What a person reads, whichever service carries it. */
struct wording {
    char *title, *body, *affected, *link;
    const char *next_step; /* NULL unless it fires */
    enum severity severity;
    bool resolved;
};

static char *shorten(const char *text, unsigned characters)
{
    if (g_utf8_strlen(text, -1) <= characters)
        return g_strdup(text);
    g_autofree char *start = g_utf8_substring(text, 0, characters - 3);
    return g_strconcat(start, "...", NULL);
}

static void write_shortened(struct writer *writer, const char *key, const char *text,
                            unsigned characters)
{
    g_autofree char *shorter = shorten(text, characters);
    writer_string(writer, key, shorter);
}

char *message_count_rules(const GPtrArray *alerts)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    for (unsigned i = 0; i < alerts->len; i++) {
        void *rule = (void *)((const struct alert *)alerts->pdata[i])->finding->rule;
        if (g_hash_table_insert(
                counts, rule,
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, rule)) + 1)))
            g_ptr_array_add(rules, rule);
    }
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < rules->len; i++)
        g_string_append_printf(text, "%s%u %s", i ? ", " : "",
                               GPOINTER_TO_UINT(g_hash_table_lookup(counts, rules->pdata[i])),
                               (char *)rules->pdata[i]);
    return g_string_free(text, FALSE);
}

static char *describe_affected(const GPtrArray *alerts)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (unsigned i = 0; i < alerts->len; i++) {
        const GPtrArray *own = ((const struct alert *)alerts->pdata[i])->hosts;
        for (unsigned host = 0; host < own->len; host++)
            if (g_hash_table_add(seen, own->pdata[host]))
                g_ptr_array_add(hosts, own->pdata[host]);
    }
    return hosts->len ? hostlist_abridge(hosts, HOSTS_NAMED) : g_strdup("no host directly");
}

static char *list_alerts(const struct message *message)
{
    GString *text = g_string_new(message->headline);
    for (unsigned i = 0; i < MIN(message->alerts->len, ALERTS_LISTED); i++) {
        const struct alert *alert = message->alerts->pdata[i];
        g_assert(alert);
        const struct finding *finding = alert->finding;
        g_autofree char *line = shorten(finding->message, LINE_LENGTH - 40);
        g_string_append_printf(text, "\n- %s: %s", finding->rule, line);
    }
    if (message->alerts->len > ALERTS_LISTED)
        g_string_append_printf(text, "\n- and %u more", message->alerts->len - ALERTS_LISTED);
    return g_string_free(text, FALSE);
}

static struct wording word(const struct message *message, const struct alert_origin *origin)
{
    /* The worst comes first. */
    const struct alert *first = message->alerts->len ? message->alerts->pdata[0] : NULL;
    bool is_single = first && !message->headline, resolved = first && first->resolved_at_us;
    enum severity severity = first ? first->finding->severity : SEVERITY_WARNING;
    g_autofree char *state =
        resolved && is_single ? g_strdup_printf("resolved (%s)", alert_ending_names[first->ending])
                              : g_strdup(resolved ? "resolved"
                                         : first  ? severity_names[severity]
                                                  : "notice");
    return (struct wording){
        g_strdup_printf("%s%s: %s on fabric %s", origin->simulated ? "[simulated] " : "", state,
                        is_single ? first->finding->rule
                        : first   ? "several alerts"
                                  : "maintenance",
                        origin->fabric),
        is_single ? g_strdup(first->finding->message) : list_alerts(message),
        describe_affected(message->alerts),
        alert_link(origin, is_single ? first->id : NULL),
        first && !resolved ? rulebook_next_step(first->finding->rule) : NULL,
        severity,
        resolved,
    };
}

static void clear_wording(struct wording *wording)
{
    g_free(wording->title);
    g_free(wording->body);
    g_free(wording->affected);
    g_free(wording->link);
}

typedef struct wording Wording;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wording, clear_wording)

static void write_webhook(struct writer *writer, const struct message *message,
                          const struct alert_origin *origin, unsigned first, unsigned end)
{
    g_autofree char *id = g_uuid_string_random();
    writer_open_object(writer, NULL);
    writer_integer(writer, "version", 1);
    writer_string(writer, "id", id);
    writer_time(writer, "created_at", message->at_us);
    writer_string(writer, "fabric", origin->fabric);
    writer_boolean(writer, "simulated", origin->simulated);
    writer_string(writer, "summary", message->headline);
    writer_open_array(writer, "alerts");
    for (unsigned i = first; i < end; i++)
        alert_json(writer, message->alerts->pdata[i], origin);
    writer_close_array(writer);
    writer_close_object(writer);
}

/* Faults of the monitor itself are each daemon's own. Any other is the same to two daemons. */
static const char *monitor_of(const struct alert *alert)
{
    static const char *const own_rules[] = {"monitor-blind", "storage-failing", "delivery-failing",
                                            NULL};
    return g_strv_contains(own_rules, alert->finding->rule) ? g_get_host_name() : NULL;
}

static void write_for_alertmanager(struct writer *writer, struct alert *alert,
                                   const struct alert_origin *origin)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, alert);
    g_auto(Wording) wording = word(&(struct message){alone}, origin);
    writer_open_object(writer, NULL);
    /* No name is a label: a rename would make a new alert. */
    writer_open_object(writer, "labels");
    writer_string(writer, "alertname", alert->finding->rule);
    writer_string(writer, "severity", severity_names[alert->finding->severity]);
    writer_string(writer, "fabric", origin->fabric);
    writer_string(writer, "alert_id", alert->id);
    if (monitor_of(alert))
        writer_string(writer, "monitor", monitor_of(alert));
    if (origin->simulated)
        writer_string(writer, "simulated", "true");
    writer_close_object(writer);
    writer_open_object(writer, "annotations");
    writer_string(writer, "summary", wording.body);
    writer_string(writer, "affected", wording.affected);
    writer_string(writer, "next_step", rulebook_next_step(alert->finding->rule));
    writer_close_object(writer);
    writer_time(writer, "startsAt", alert->started_at_us);
    /* With no end, it holds an alert for its resolve_timeout from each repeat. */
    if (alert->resolved_at_us)
        writer_time(writer, "endsAt", MAX(alert->resolved_at_us, alert->started_at_us));
    writer_string(writer, "generatorURL", wording.link);
    writer_close_object(writer);
}

static void write_slack_block(struct writer *writer, const char *type, const char *markup,
                              const char *text, unsigned characters)
{
    writer_open_object(writer, NULL);
    writer_string(writer, "type", type);
    writer_open_object(writer, "text");
    writer_string(writer, "type", markup);
    write_shortened(writer, "text", text, characters);
    writer_close_object(writer);
    writer_close_object(writer);
}

static char *escape_for_slack(const char *text)
{
    GString *escaped = g_string_new(text);
    g_string_replace(escaped, "&", "&amp;", 0);
    g_string_replace(escaped, "<", "&lt;", 0);
    g_string_replace(escaped, ">", "&gt;", 0);
    return g_string_free(escaped, FALSE);
}

/* Names from the fabric go only into plain text, where they can mention nobody and link nowhere. */
static void write_slack(struct writer *writer, const struct wording *wording)
{
    g_autofree char *body = escape_for_slack(wording->body),
                    *affected = escape_for_slack(wording->affected);
    g_autofree char *details = g_strconcat(
        "Affected: ", affected, wording->next_step ? "\nNext: " : NULL, wording->next_step, NULL);
    g_autofree char *url = escape_for_slack(wording->link),
                    *link = g_strdup_printf("<%s|Open in fabwatch>", url);
    writer_open_object(writer, NULL);
    writer_string(writer, "text", wording->title);
    writer_open_array(writer, "blocks");
    write_slack_block(writer, "header", "plain_text", wording->title, SLACK_HEADER);
    write_slack_block(writer, "section", "plain_text", body, SLACK_SECTION);
    write_slack_block(writer, "section", "plain_text", details, SLACK_SECTION);
    write_slack_block(writer, "section", "mrkdwn", link, SLACK_SECTION);
    writer_close_array(writer);
    writer_close_object(writer);
}

static void write_pagerduty_payload(struct writer *writer, const struct message *message,
                                    const struct wording *wording,
                                    const struct alert_origin *origin)
{
    const struct alert *first = message->alerts->pdata[0];
    g_autofree char *summary = g_strconcat(
        wording->title, ": ", message->headline ? message->headline : wording->body, NULL);
    writer_open_object(writer, "payload");
    write_shortened(writer, "summary", summary, PAGERDUTY_SUMMARY);
    writer_string(writer, "source", origin->fabric);
    writer_string(writer, "severity", severity_names[wording->severity]);
    writer_time(writer, "timestamp", first->started_at_us);
    writer_string(writer, "class", first->finding->rule);
    writer_open_object(writer, "custom_details");
    write_shortened(writer, "what", wording->body, SLACK_SECTION);
    writer_string(writer, "affected", wording->affected);
    writer_string(writer, "next_step", wording->next_step);
    writer_close_object(writer);
    writer_close_object(writer);
    writer_string(writer, "client", "fabwatch");
    writer_string(writer, "client_url", wording->link);
}

/* The routing key is added when it is sent. */
static void write_pagerduty(struct writer *writer, const struct message *message,
                            const struct wording *wording, const struct alert_origin *origin)
{
    const struct alert *first = message->alerts->pdata[0];
    g_autofree char *key = g_strjoin("/", "fabwatch", origin->fabric,
                                     message->summary_id ? message->summary_id : first->id,
                                     message->summary_id ? NULL : monitor_of(first), NULL);
    writer_open_object(writer, NULL);
    writer_string(writer, "event_action", wording->resolved ? "resolve" : "trigger");
    writer_string(writer, "dedup_key", key);
    if (!wording->resolved)
        write_pagerduty_payload(writer, message, wording, origin);
    writer_close_object(writer);
}

static void spell_for_program(const struct message *message, enum receiver_type type,
                              const struct alert_origin *origin, GPtrArray *bodies)
{
    unsigned first = 0;
    do {
        struct writer writer = {g_string_new(NULL)};
        unsigned end = MIN(first + ALERTS_PER_BODY, message->alerts->len);
        if (type == RECEIVER_WEBHOOK) {
            write_webhook(&writer, message, origin, first, end);
        } else {
            writer_open_array(&writer, NULL);
            for (unsigned i = first; i < end; i++)
                write_for_alertmanager(&writer, message->alerts->pdata[i], origin);
            writer_close_array(&writer);
        }
        g_ptr_array_add(bodies, g_string_free(writer.out, FALSE));
        first = end;
    } while (first < message->alerts->len);
}

void message_spell(const struct message *message, enum receiver_type type,
                   const struct alert_origin *origin, GPtrArray *bodies)
{
    bool takes_notices = type == RECEIVER_WEBHOOK || type == RECEIVER_SLACK;
    if (type == RECEIVER_HEARTBEAT || (!message->alerts->len && !takes_notices))
        return;
    if (type == RECEIVER_WEBHOOK || type == RECEIVER_ALERTMANAGER) {
        spell_for_program(message, type, origin, bodies);
    } else if (!message->is_partial) {
        g_auto(Wording) wording = word(message, origin);
        struct writer writer = {g_string_new(NULL)};
        if (type == RECEIVER_SLACK)
            write_slack(&writer, &wording);
        else
            write_pagerduty(&writer, message, &wording, origin);
        g_ptr_array_add(bodies, g_string_free(writer.out, FALSE));
    }
}

char *message_heartbeat(const struct alert_origin *origin, int64_t at_us)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    struct writer writer = {g_string_new(NULL)};
    write_webhook(&writer, &(struct message){none, .headline = "heartbeat", .at_us = at_us}, origin,
                  0, 0);
    return g_string_free(writer.out, FALSE);
}
