/* fabwatch host: whether a host's links are fit for a job. */
#include "client.h"
#include "commands.h"
#include "output.h"

#include <string.h>

enum exit_code command_host(int argc, char **argv)
{
    const struct command_syntax syntax = {
        "Say whether a host is good, bad or unknown: exit 0, 1 or 3.", "NAME", 1};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    if (!client)
        return output_failure("%s", error->message);
    g_autofree char *resource = client_resource("hosts", options.arguments[0]);
    g_autofree char *asked = g_utf8_make_valid(options.arguments[0], -1);
    json_auto_t *host = client_get(client, resource, NULL, &error);
    if (!host &&
        (client_status(client) == HTTP_NOT_FOUND || client_status(client) == HTTP_UNAVAILABLE))
        host = json_pack("{s:s, s:s, s:s}", "name", asked, "verdict", "unknown", "reason",
                         error->message);
    if (!host)
        return output_failure("%s", error->message);

    const char *verdict = client_text(client, host, "verdict");
    if (options.json)
        client_print(host);
    else
        printf("%s %s: %s\n", client_text(client, host, "name"), verdict,
               client_text(client, host, "reason"));
    return strcmp(verdict, "good") == 0  ? EXIT_CLEAN
           : strcmp(verdict, "bad") == 0 ? EXIT_FINDINGS
                                         : EXIT_UNKNOWN;
}
