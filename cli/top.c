/* fabwatch top: the busiest and the most troubled links, over any range. */
#include "commands.h"
#include "output.h"
#include "usage_report.h"

#include <string.h>

static void print_top(struct client *client, const json_t *answer)
{
    const json_t *items = json_object_get(answer, "items");
    const char *by = client_text(client, answer, "by"),
               *metric = client_text(client, answer, "metric");
    bool is_cable = strcmp(by, "cable") == 0, is_set = !is_cable && strcmp(by, "port") != 0;
    g_autofree char *heading = g_ascii_strup(by, -1);
    usage_print_range(client, answer);
    if (!json_array_size(items)) {
        printf("No %s was seen to have any %s.\n", by, metric);
        return;
    }
    struct table *table = table_new(heading, is_set ? ">LINKS" : "FAR END", USAGE_HEADINGS, NULL);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        table_add(table, "%s", client_place(client, is_cable ? json_object_get(item, "a") : item));
        if (is_set)
            usage_add_figure(table, item, "links", 0, "");
        else
            table_add(table, "%s",
                      client_place(client, json_object_get(item, is_cable ? "b" : "peer")));
        usage_add_cells(table, item);
    }
    table_print(table);
}

enum exit_code command_top(int argc, char **argv)
{
    g_auto(RangeOptions) range = {0};
    g_autofree char *metric = NULL, *by = NULL;
    int limit = 20;
    const GOptionEntry entries[] = {
        {"metric", 0, 0, G_OPTION_ARG_STRING, &metric,
         "Rank by use, congestion, errors or flaps (use)", "NAME"},
        {"by", 0, 0, G_OPTION_ARG_STRING, &by, "List each port, cable, switch or tier (cable)",
         "KIND"},
        {"limit", 'n', 0, G_OPTION_ARG_INT, &limit, "List this many (20)", "COUNT"},
        RANGE_OPTION_ENTRIES(range),
        {0},
    };
    const struct command_syntax syntax = {
        "Rank the busiest or the most troubled parts of the fabric.", .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *answer = client ? usage_ask(client, "top", &range, limit,
                                             (const char *[]){"metric", metric, "by", by}, &error)
                                 : NULL;
    if (!answer)
        return output_failure("%s", error->message);
    if (options.json) {
        client_print(answer);
    } else {
        print_top(client, answer);
        usage_print_incomplete(answer);
    }
    return EXIT_CLEAN;
}
