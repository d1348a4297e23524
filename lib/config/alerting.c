#include "config/alerting.h"

#include "checks/health/cables.h"
#include "checks/health/counters.h"
#include "config/settings.h"
#include "config/token.h"
#include "model/error.h"
#include "model/text.h"

#include <string.h>
#include <unistd.h>

#define PAGERDUTY_URL "https://events.pagerduty.com/v2/enqueue"

enum { MAX_RECEIVERS = 32, DAY = 86400 };

const char *const receiver_type_names[RECEIVER_TYPE_COUNT + 1] = {
    "webhook", "alertmanager", "slack", "pagerduty", "heartbeat"};

static const char *const link_kind_names[] = {"access", "switch", NULL};
static const char *const rule_severity_names[] = {"info", "warning", "critical", "off", NULL};
static const char *const receiver_severity_names[] = {"", "warning", "critical", NULL};

static bool parse_counter(const char *text, void *field, GError **error)
{
    enum counter counter = counter_named(text);
    *(int *)field = counter;
    return (counter < COUNTER_COUNT && counter_is_error(counter)) ||
           error_set(error, "must name an error counter, such as symbol_error, not '%s'", text);
}

static bool check_rule(const void *item, GError **error)
{
    const struct rule_override *rule = item;
    if (!rule->name)
        return error_set(error, "this rule has no name");
    if (!rulebook_knows(rule->name))
        return error_set(error, "there is no rule named '%s'", rule->name);
    bool counts = strcmp(rule->name, RULE_COUNTER_THRESHOLD) == 0;
    if (rule->counter != RULE_UNSET && !counts)
        return error_set(error, "counter is only for " RULE_COUNTER_THRESHOLD);
    if (rule->limit != RULE_UNSET && !counts && strcmp(rule->name, RULE_LINK_FLAPPING) != 0)
        return error_set(error,
                         "limit is only for " RULE_COUNTER_THRESHOLD " and " RULE_LINK_FLAPPING);
    if (rule->limit != RULE_UNSET && counts && rule->counter == RULE_UNSET)
        return error_set(error, "a limit needs the counter that it is for");
    return true;
}

static bool check_receiver(const void *item, GError **error)
{
    const struct receiver *receiver = item;
    if (receiver->type < 0)
        return error_set(error, "this receiver has no type");
    if (receiver->url && receiver->url_file)
        return error_set(error, "give url or url_file, not both");
    if (receiver->type == RECEIVER_PAGERDUTY)
        return receiver->secret_file ||
               error_set(error, "pagerduty needs secret_file, with its routing key");
    return receiver->url || receiver->url_file ||
           error_set(error, "this receiver has no url or url_file");
}

static void free_rule(void *item)
{
    g_free(((struct rule_override *)item)->name);
    g_free(((struct rule_override *)item)->match);
    g_free(item);
}

static void free_receiver(void *item)
{
    struct receiver *receiver = item;
    char *texts[] = {receiver->name,        receiver->url,     receiver->url_file,
                     receiver->secret_file, receiver->ca_file, receiver->secret};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(receiver);
}

static const struct rule_override blank_rule = {NULL, RULE_UNSET, RULE_UNSET, RULE_UNSET,
                                                NULL, RULE_UNSET, RULE_UNSET, RULE_UNSET};
static const struct receiver blank_receiver = {
    .type = -1, .severity = SEVERITY_WARNING, .interval_us = 30 * G_TIME_SPAN_SECOND};
static const struct setting_repeat rule_section = {&blank_rule, sizeof blank_rule, check_rule,
                                                   free_rule};
static const struct setting_repeat receiver_section = {&blank_receiver, sizeof blank_receiver,
                                                       check_receiver, free_receiver};

#define IN_RULE(member) offsetof(struct rule_override, member)
#define IN_RECEIVER(member) offsetof(struct receiver, member)

static const struct setting rule_settings[] = {
    {"rule", "name", SETTING_TEXT, IN_RULE(name)},
    {"rule", "counter", SETTING_CUSTOM, IN_RULE(counter), .parse = parse_counter},
    {"rule", "links", SETTING_CHOICE, IN_RULE(links), .choices = link_kind_names},
    {"rule", "rank", SETTING_INTEGER, IN_RULE(rank), 0, FATTREE_MAX_RANKS},
    {"rule", "match", SETTING_TEXT, IN_RULE(match)},
    {"rule", "severity", SETTING_CHOICE, IN_RULE(severity), .choices = rule_severity_names},
    {"rule", "limit", SETTING_LIMIT, IN_RULE(limit)},
    {"rule", "window", SETTING_DURATION, IN_RULE(window_us), 1, DAY},
};

static const struct setting receiver_settings[] = {
    {"receiver", "name", SETTING_TEXT, IN_RECEIVER(name)},
    {"receiver", "type", SETTING_CHOICE, IN_RECEIVER(type), .choices = receiver_type_names},
    {"receiver", "severity", SETTING_CHOICE, IN_RECEIVER(severity),
     .choices = receiver_severity_names},
    {"receiver", "url", SETTING_TEXT, IN_RECEIVER(url)},
    {"receiver", "url_file", SETTING_PATH, IN_RECEIVER(url_file)},
    {"receiver", "secret_file", SETTING_PATH, IN_RECEIVER(secret_file)},
    {"receiver", "ca_file", SETTING_PATH, IN_RECEIVER(ca_file)},
    {"receiver", "interval", SETTING_DURATION, IN_RECEIVER(interval_us), 1, DAY},
};

static void add_section(GArray *settings, const struct setting *section, size_t count,
                        const struct setting_repeat *repeat, size_t list_offset)
{
    for (size_t i = 0; i < count; i++) {
        struct setting setting = section[i];
        setting.repeat = repeat;
        setting.list_offset = list_offset;
        g_array_append_val(settings, setting);
    }
}

void alerting_add_settings(GArray *settings, size_t rules_offset, size_t receivers_offset)
{
    add_section(settings, rule_settings, G_N_ELEMENTS(rule_settings), &rule_section, rules_offset);
    add_section(settings, receiver_settings, G_N_ELEMENTS(receiver_settings), &receiver_section,
                receivers_offset);
}

void alerting_add_receiver(GPtrArray **receivers, enum receiver_type type, const char *url)
{
    struct receiver *receiver = settings_add_item(&receiver_section, receivers);
    receiver->type = type;
    receiver->url = g_strdup(url);
}

/* People give an Alertmanager's address with or without the path. */
static void complete_alertmanager_url(struct receiver *receiver)
{
    static const char path[] = "/api/v2/alerts";
    g_autofree char *base = g_steal_pointer(&receiver->url);
    while (g_str_has_suffix(base, "/"))
        base[strlen(base) - 1] = '\0';
    receiver->url = g_strconcat(base, g_str_has_suffix(base, path) ? "" : path, NULL);
}

static bool finish_receiver(struct receiver *receiver, GError **error)
{
    if ((receiver->url_file && !(receiver->url = token_read(receiver->url_file, error))) ||
        (receiver->secret_file && !(receiver->secret = token_read(receiver->secret_file, error))))
        return false;
    if (receiver->ca_file && access(receiver->ca_file, R_OK) != 0)
        return error_set(error, "cannot read %s", receiver->ca_file);
    if (receiver->secret && !g_str_is_ascii(receiver->secret))
        return error_set(error, "the secret in %s is not plain ASCII", receiver->secret_file);
    if (!receiver->url)
        receiver->url = g_strdup(PAGERDUTY_URL);
    if (receiver->type == RECEIVER_ALERTMANAGER)
        complete_alertmanager_url(receiver);
    g_autofree char *scheme = NULL, *host = NULL;
    if (!g_uri_split_network(receiver->url, G_URI_FLAGS_ENCODED, &scheme, &host, NULL, NULL) ||
        !*host || (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
        return error_set(error, "its URL must start with http:// or https://, and name a host");
    return true;
}

bool alerting_finish_receivers(GPtrArray *receivers, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    if (receivers && receivers->len > MAX_RECEIVERS)
        return error_set(error, "there may be at most %d receivers", MAX_RECEIVERS);
    for (unsigned i = 0; receivers && i < receivers->len; i++) {
        struct receiver *receiver = receivers->pdata[i];
        g_autofree char *given = g_steal_pointer(&receiver->name);
        receiver->name =
            text_clean(given ? given : receiver_type_names[receiver->type], G_MAXSSIZE);
        if (!g_hash_table_add(names, receiver->name))
            return error_set(error, "two receivers are named '%s'; give each a name",
                             receiver->name);
        if (!finish_receiver(receiver, error)) {
            g_prefix_error(error, "receiver '%s': ", receiver->name);
            return false;
        }
    }
    return true;
}
