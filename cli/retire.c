/* fabwatch retire: says that links which are down were taken out on purpose. */
#include "commands.h"
#include "output.h"
#include "scope.h"

enum exit_code command_retire(int argc, char **argv)
{
    g_auto(Scope) scope = {0};
    const GOptionEntry entries[] = {SCOPE_ENTRIES(scope), {0}};
    const struct command_syntax syntax = {
        "Forget links that are down for good, and close their alerts. History is kept.",
        .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *body = scope_body(&scope);
    json_auto_t *answer =
        client ? client_change(client, "POST", "retirements", body, &error) : NULL;
    if (!answer)
        return output_failure("%s", error->message);
    scope_warn_of_unknown_hosts(answer);
    if (options.json)
        client_print(answer);
    else
        printf("Lost links to be forgotten at the next sweep: %.0f\n",
               client_number(answer, "links"));
    return EXIT_CLEAN;
}
