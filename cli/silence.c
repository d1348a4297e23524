/* fabwatch silence: makes, lists and ends silences and acknowledgements. */
#include "commands.h"
#include "model/error.h"
#include "model/text.h"
#include "output.h"
#include "scope.h"
#include "table.h"

struct arguments {
    struct scope scope;
    char *rule, *alert, *duration, *reason, *owner, *end;
    gboolean acknowledge, all;
};

static void clear_arguments(struct arguments *arguments)
{
    char *texts[] = {arguments->rule,   arguments->alert, arguments->duration,
                     arguments->reason, arguments->owner, arguments->end};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    scope_clear(&arguments->scope);
}

typedef struct arguments Arguments;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, clear_arguments)

static json_t *create(struct client *client, const struct arguments *arguments, GError **error)
{
    double seconds = text_to_seconds(arguments->duration ? arguments->duration : "2h");
    if (!(seconds > 0) || !arguments->reason) {
        error_set(error, "%s",
                  arguments->reason ? "--for takes a time such as 90m, 4h or 2d"
                                    : "say why, with --reason");
        return NULL;
    }
    json_auto_t *body = scope_body(&arguments->scope);
    json_object_update_new(body,
                           json_pack("{s:s, s:s, s:s, s:f, s:s*, s:s*}", "kind",
                                     arguments->acknowledge ? "acknowledgement" : "silence",
                                     "owner", arguments->owner ? arguments->owner : scope_owner(),
                                     "reason", arguments->reason, "duration_seconds", seconds,
                                     "rule", arguments->rule, "alert", arguments->alert));
    json_t *answer = client_change(client, "POST", "silences", body, error);
    scope_warn_of_unknown_hosts(answer);
    return answer;
}

static void add_row(struct table *table, struct client *client, const json_t *silence)
{
    bool has_ended = json_is_string(json_object_get(silence, "ended_at"));
    g_autoptr(GString) covers = g_string_new(client_text(client, silence, "scope"));
    for (const char *const *key = (const char *[]){"rule", "alert", NULL}; *key; key++)
        if (*client_text(client, silence, *key))
            g_string_append_printf(covers, "%s%s %s", covers->len ? "; " : "", *key,
                                   client_text(client, silence, *key));
    table_add(table, "%.0f", client_number(silence, "id"));
    table_add(table, "%s", client_text(client, silence, "kind"));
    table_add(table, "%s %.19sZ", has_ended ? "ended" : "until",
              client_text(client, silence, has_ended ? "ended_at" : "expires_at"));
    table_add(table, "%s", client_text(client, silence, "owner"));
    table_add(table, "%s", covers->str);
    table_add(table, "%s%s%s", client_text(client, silence, "reason"), has_ended ? "; " : "",
              client_text(client, silence, "outcome"));
}

static void print_table(struct client *client, const json_t *answer)
{
    if (json_is_array(answer) && !json_array_size(answer)) {
        puts("No silences.");
        return;
    }
    struct table *table = table_new(">ID", "KIND", "TIME", "OWNER", "COVERS", "REASON", NULL);
    if (json_is_object(answer))
        add_row(table, client, answer);
    for (size_t i = 0; i < json_array_size(answer); i++)
        add_row(table, client, json_array_get(answer, i));
    table_print(table);
}

static json_t *carry_out(struct client *client, const struct arguments *arguments, GError **error)
{
    bool creates = scope_is_given(&arguments->scope) || arguments->rule || arguments->alert ||
                   arguments->reason || arguments->duration || arguments->acknowledge;
    if (creates && arguments->end) {
        error_set(error, "--end goes alone");
        return NULL;
    }
    if (creates)
        return create(client, arguments, error);
    g_autofree char *resource = arguments->end ? client_resource("silences", arguments->end) : NULL;
    return resource ? client_change(client, "DELETE", resource, NULL, error)
                    : client_get_all(client, "silences",
                                     (const char *[]){"state", arguments->all ? "all" : NULL, NULL},
                                     error);
}

enum exit_code command_silence(int argc, char **argv)
{
    g_auto(Arguments) arguments = {0};
    const GOptionEntry entries[] = {
        SCOPE_ENTRIES(arguments.scope),
        {"rule", 0, 0, G_OPTION_ARG_STRING, &arguments.rule, "Only this rule; * for all", "RULE"},
        {"alert", 0, 0, G_OPTION_ARG_STRING, &arguments.alert, "Only this alert", "ID"},
        {"ack", 0, 0, G_OPTION_ARG_NONE, &arguments.acknowledge,
         "Acknowledge: cover only what fires now", NULL},
        {"for", 0, 0, G_OPTION_ARG_STRING, &arguments.duration, "For this long (2h)", "TIME"},
        {"reason", 0, 0, G_OPTION_ARG_STRING, &arguments.reason, "Why; required", "TEXT"},
        {"owner", 0, 0, G_OPTION_ARG_STRING, &arguments.owner, "Who, if not you", "NAME"},
        {"end", 0, 0, G_OPTION_ARG_STRING, &arguments.end,
         "End this one, and say what did not come back", "ID"},
        {"all", 'a', 0, G_OPTION_ARG_NONE, &arguments.all, "List those that have ended too", NULL},
        {0},
    };
    const struct command_syntax syntax = {
        "Hold back notifications during maintenance. With no option, list the silences.",
        .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *answer = client ? carry_out(client, &arguments, &error) : NULL;
    if (!answer)
        return output_failure("%s", error->message);
    if (options.json)
        client_print(answer);
    else
        print_table(client, answer);
    return EXIT_CLEAN;
}
