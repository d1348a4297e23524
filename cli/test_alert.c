/* fabwatch test-alert: sends every receiver an alert and its resolution, and reports how it went.
 */
#include "client.h"
#include "commands.h"
#include "output.h"
#include "table.h"

enum { PATIENCE_SECONDS = 20, POLLS_PER_SECOND = 10 };

static bool is_failing(const json_t *receiver)
{
    return json_is_string(json_object_get(receiver, "failure"));
}

static bool is_undecided(const json_t *receivers)
{
    for (size_t i = 0; i < json_array_size(receivers); i++)
        if (client_number(json_array_get(receivers, i), "waiting") > 0 &&
            !is_failing(json_array_get(receivers, i)))
            return true;
    return false;
}

static json_t *await_outcome(struct client *client, GError **error)
{
    for (int polls = 1;; polls++) {
        json_auto_t *receivers = client_get_all(client, "receivers", NULL, error);
        if (!is_undecided(receivers) || polls == PATIENCE_SECONDS * POLLS_PER_SECOND)
            return json_incref(receivers);
        g_usleep(G_USEC_PER_SEC / POLLS_PER_SECOND);
    }
}

static void print_table(struct client *client, const json_t *receivers)
{
    struct table *table = table_new("RECEIVER", "TYPE", "RESULT", NULL);
    for (size_t i = 0; i < json_array_size(receivers); i++) {
        const json_t *receiver = json_array_get(receivers, i);
        table_add(table, "%s", client_text(client, receiver, "name"));
        table_add(table, "%s", client_text(client, receiver, "type"));
        if (is_failing(receiver))
            table_add(table, "failing, and will be tried again: %s",
                      client_text(client, receiver, "failure"));
        else
            table_add(table, "%s",
                      client_number(receiver, "waiting") > 0 ? "no answer yet" : "delivered");
    }
    table_print(table);
}

enum exit_code command_test_alert(int argc, char **argv)
{
    const struct command_syntax syntax = {
        "Send each receiver a test alert that resolves at once. Exits 1 unless all take it."};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *accepted =
        client ? client_change(client, "POST", "receivers/test", NULL, &error) : NULL;
    json_auto_t *receivers = accepted ? await_outcome(client, &error) : NULL;
    if (!receivers)
        return output_failure("%s", error->message);
    if (options.json)
        client_print(receivers);
    else
        print_table(client, receivers);
    for (size_t i = 0; i < json_array_size(receivers); i++)
        if (is_failing(json_array_get(receivers, i)) ||
            client_number(json_array_get(receivers, i), "waiting") > 0)
            return EXIT_FINDINGS;
    return EXIT_CLEAN;
}
