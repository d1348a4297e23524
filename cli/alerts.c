/* fabwatch alerts: what is firing, and the evidence for one alert. */
#include "client.h"
#include "commands.h"
#include "output.h"
#include "table.h"

#include <string.h>

static const char *state_of(struct client *client, const json_t *alert)
{
    if (json_is_string(json_object_get(alert, "reason")))
        return client_text(client, alert, "reason");
    if (client_number(alert, "silenced_by") > 0)
        return "silenced";
    if (client_number(alert, "acknowledged_by") > 0)
        return "acknowledged";
    return json_is_true(json_object_get(alert, "quiet")) ? "clearing" : "firing";
}

static void print_list(struct client *client, const json_t *alerts)
{
    if (!json_array_size(alerts)) {
        puts("No alerts.");
        return;
    }
    struct table *table = table_new("ID", "SINCE", "SEVERITY", "STATE", "RULE", "MESSAGE", NULL);
    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);
        table_add(table, "%s", client_text(client, alert, "id"));
        table_add(table, "%.19sZ", client_text(client, alert, "started_at"));
        table_add(table, "%s", client_text(client, alert, "severity"));
        table_add(table, "%s", state_of(client, alert));
        table_add(table, "%s", client_text(client, alert, "rule"));
        table_add(table, "%s%s",
                  json_is_true(json_object_get(alert, "simulated")) ? "[simulated] " : "",
                  client_text(client, alert, "message"));
    }
    table_print(table);
}

static void print_one(struct client *client, const json_t *alert)
{
    printf("%s %s, %s, since %s\n\n%s\n\nNext: %s\n%s\n", client_text(client, alert, "severity"),
           client_text(client, alert, "rule"), state_of(client, alert),
           client_text(client, alert, "started_at"), client_text(client, alert, "message"),
           client_text(client, alert, "next_step"), client_text(client, alert, "url"));
    const json_t *evidence = json_object_get(alert, "evidence");
    for (size_t i = 0; i < json_array_size(evidence); i++)
        printf("%s  %s: %s\n", i ? "" : "\nIt explains:\n",
               client_text(client, json_array_get(evidence, i), "rule"),
               client_text(client, json_array_get(evidence, i), "message"));
}

static bool is_firing(struct client *client, const json_t *alert)
{
    return strcmp(client_text(client, alert, "state"), "firing") == 0;
}

enum exit_code command_alerts(int argc, char **argv)
{
    gboolean all = FALSE;
    g_autofree char *rule = NULL;
    const GOptionEntry entries[] = {
        {"all", 'a', 0, G_OPTION_ARG_NONE, &all, "Include those that have resolved", NULL},
        {"rule", 0, 0, G_OPTION_ARG_STRING, &rule, "Only those of this rule", "RULE"},
        {0},
    };
    const struct command_syntax syntax = {
        "List the alerts that fire, or show one in full. Exits 1 if any fires.", "[ID]",
        .entries = entries, .optional_arguments = 1};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    if (!client)
        return output_failure("%s", error->message);
    g_autofree char *one =
        options.arguments[0] ? client_resource("alerts", options.arguments[0]) : NULL;
    const char *query[] = {"state", all ? "all" : NULL, "rule", rule, "sort", "-severity", NULL};
    json_auto_t *answer = one ? client_get(client, one, NULL, &error)
                              : client_get_all(client, "alerts", query, &error);
    if (!answer)
        return output_failure("%s", error->message);
    if (options.json)
        client_print(answer);
    else
        (one ? print_one : print_list)(client, answer);

    bool any_firing = is_firing(client, answer);
    for (size_t i = 0; i < json_array_size(answer); i++)
        any_firing |= is_firing(client, json_array_get(answer, i));
    return any_firing ? EXIT_FINDINGS : EXIT_CLEAN;
}
