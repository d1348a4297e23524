/* fabwatch mark: counts errors from a named moment, to prove a repair or a burn-in. */
#include "commands.h"
#include "output.h"
#include "scope.h"
#include "table.h"

#include <string.h>

static void print_list(struct client *client, const json_t *marks)
{
    struct table *table = table_new("NAME", "SINCE", "VERDICT", "OWNER", "COVERS", NULL);
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const json_t *mark = json_array_get(marks, i);
        const char *scope = client_text(client, mark, "scope");
        table_add(table, "%s", client_text(client, mark, "name"));
        table_add(table, "%.19sZ", client_text(client, mark, "created_at"));
        table_add(table, "%s", client_text(client, mark, "verdict"));
        table_add(table, "%s", client_text(client, mark, "owner"));
        table_add(table, "%s", *scope ? scope : "the whole fabric");
    }
    table_print(table);
}

static void print_verdict(struct client *client, const json_t *mark)
{
    const json_t *ports = json_object_get(mark, "ports"),
                 *findings = json_object_get(mark, "findings");
    printf("%s: %s, since %s\nPorts: %.0f pass, %.0f fail, %.0f with too little traffic, %.0f "
           "unknown\n",
           client_text(client, mark, "name"), client_text(client, mark, "verdict"),
           client_text(client, mark, "created_at"), client_number(ports, "pass"),
           client_number(ports, "fail"), client_number(ports, "too-little-traffic"),
           client_number(ports, "unknown"));
    for (size_t i = 0; i < json_array_size(findings); i++)
        printf("  %s: %s\n", client_text(client, json_array_get(findings, i), "rule"),
               client_text(client, json_array_get(findings, i), "message"));
}

static json_t *set(struct client *client, const char *name, const struct scope *scope,
                   double gigabytes, GError **error)
{
    json_auto_t *body = scope_body(scope);
    json_object_update_new(body, json_pack("{s:s, s:s}", "name", name, "owner", scope_owner()));
    if (gigabytes >= 0)
        json_object_set_new(body, "minimum_bytes", json_integer(MIN(gigabytes, 1e9) * 1e9));
    json_t *answer = client_change(client, "POST", "marks", body, error);
    scope_warn_of_unknown_hosts(answer);
    return answer;
}

static enum exit_code report(struct client *client, const json_t *answer, bool as_json)
{
    const char *verdict = client_text(client, answer, "verdict"),
               *name = client_text(client, answer, "name");
    if (as_json)
        client_print(answer);
    else if (json_is_array(answer))
        print_list(client, answer);
    else if (*verdict)
        print_verdict(client, answer);
    else if (*name)
        printf("Counting from %s. Run traffic, then: fabwatch mark %s\n",
               client_text(client, answer, "created_at"), name);
    if (!*verdict || strcmp(verdict, "pass") == 0)
        return EXIT_CLEAN;
    return strcmp(verdict, "fail") == 0 ? EXIT_FINDINGS : EXIT_UNKNOWN;
}

enum exit_code command_mark(int argc, char **argv)
{
    g_auto(Scope) scope = {0};
    gboolean sets = FALSE, deletes = FALSE;
    double gigabytes = -1;
    const GOptionEntry entries[] = {
        {"set", 0, 0, G_OPTION_ARG_NONE, &sets,
         "Start counting now; for the whole fabric, unless one of these:", NULL},
        SCOPE_ENTRIES(scope),
        {"gigabytes", 0, 0, G_OPTION_ARG_DOUBLE, &gigabytes,
         "What each port must receive to pass (375)", "GB"},
        {"delete", 0, 0, G_OPTION_ARG_NONE, &deletes, "Forget the mark", NULL},
        {0},
    };
    const struct command_syntax syntax = {"Count errors from a named moment, instead of clearing "
                                          "the counters. With a name alone, give\n"
                                          "the verdict: exit 0 for pass, 1 for fail, 3 for too "
                                          "little traffic or unknown. With none, list.",
                                          "[NAME]", .entries = entries, .optional_arguments = 1};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    if (!client)
        return output_failure("%s", error->message);
    const char *name = options.arguments[0];
    sets |= scope_is_given(&scope) || gigabytes >= 0;
    if ((sets && deletes) || ((sets || deletes) && !name))
        return output_failure("name one mark, to set or to delete");

    g_autofree char *resource = name ? client_resource("marks", name) : NULL;
    json_auto_t *answer = sets      ? set(client, name, &scope, gigabytes, &error)
                          : deletes ? client_change(client, "DELETE", resource, NULL, &error)
                          : name    ? client_get(client, resource, NULL, &error)
                                    : client_get_all(client, "marks", NULL, &error);
    if (!answer)
        return output_failure(
            "%s%s", error->message,
            !deletes && client_status(client) == HTTP_NOT_FOUND ? "; --set makes it" : "");
    return report(client, answer, options.json);
}
