/* fabwatch status: the daemon's verdict on one screen. */
#include "client.h"
#include "commands.h"
#include "output.h"

#include <string.h>

static void print_status(struct client *client, const json_t *summary)
{
    printf("Status:    %s%s\n", client_text(client, summary, "status"),
           json_is_true(json_object_get(summary, "simulated")) ? " (simulated)" : "");
    printf("Alerts:    %.0f firing, from %.0f findings\n", client_number(summary, "alerts_firing"),
           client_number(summary, "findings"));
    if (!json_is_string(json_object_get(summary, "swept_at"))) {
        puts("Sweeps:    none yet; 'fabwatch doctor' says why");
        return;
    }
    printf("Fabric:    %.0f switches, %.0f adapters, %.0f links\n",
           client_number(summary, "switches"), client_number(summary, "adapters"),
           client_number(summary, "links"));
    printf("Coverage:  counters read on %.0f of %.0f ports\n", client_number(summary, "ports_read"),
           client_number(summary, "ports_polled"));
    printf("Sweeps:    %.0f; the last began %.1f s ago and took %.2f s\n",
           client_number(summary, "sweeps"), client_number(summary, "age_seconds"),
           client_number(summary, "sweep_seconds"));
}

enum exit_code command_status(int argc, char **argv)
{
    const struct command_syntax syntax = {"Show the daemon's verdict. Exits 1 unless it is ok."};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *summary = client ? client_get(client, "summary", NULL, &error) : NULL;
    if (!summary)
        return output_failure("%s", error->message);
    if (options.json)
        client_print(summary);
    else
        print_status(client, summary);
    return strcmp(client_text(client, summary, "status"), "ok") == 0 ? EXIT_CLEAN : EXIT_FINDINGS;
}
