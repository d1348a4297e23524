/* fabwatch cables: the worst cables of the last day. */
#include "client.h"
#include "commands.h"
#include "output.h"
#include "table.h"

static void add_rate(struct table *table, const json_t *cable, const char *key)
{
    if (client_number(cable, key) > 0)
        table_add(table, "%.1e", client_number(cable, key));
    else
        table_add(table, "%s", json_is_number(json_object_get(cable, key)) ? "0" : "?");
}

static void print_table(struct client *client, const json_t *cables)
{
    struct table *table = table_new("RECEIVING END", "FAR END", "LINK", ">FLAPS", ">RECOVERIES",
                                    ">ERRORS", ">BER 5 MIN", ">BER 24 H", NULL);
    for (size_t i = 0; i < json_array_size(cables); i++) {
        const json_t *cable = json_array_get(cables, i);
        table_add(table, "%s", client_place(client, json_object_get(cable, "a")));
        table_add(table, "%s", client_place(client, json_object_get(cable, "b")));
        table_add(table, "%s", json_is_true(json_object_get(cable, "up")) ? "up" : "down");
        table_add(table, "%.0f", client_number(cable, "flaps"));
        table_add(table, "%.0f", client_number(cable, "recoveries"));
        table_add(table, "%.0f", client_number(cable, "errors"));
        add_rate(table, cable, "bit_error_rate_5m");
        add_rate(table, cable, "bit_error_rate_24h");
    }
    table_print(table);
}

enum exit_code command_cables(int argc, char **argv)
{
    g_autofree char *limit = NULL;
    const GOptionEntry entries[] = {
        {"limit", 'n', 0, G_OPTION_ARG_STRING, &limit, "Show this many (20)", "COUNT"}, {0}};
    const struct command_syntax syntax = {
        "Rank the cables by their flaps and errors in the last day.", .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *page =
        client ? client_get(client, "cables", (const char *[]){"limit", limit ? limit : "20", NULL},
                            &error)
               : NULL;
    if (!page)
        return output_failure("%s", error->message);
    const json_t *cables = json_object_get(page, "items");
    if (options.json)
        client_print(cables);
    else if (json_array_size(cables))
        print_table(client, cables);
    else
        puts("No cable has flapped or had errors in the last day.");
    return EXIT_CLEAN;
}
