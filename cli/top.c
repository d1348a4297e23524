/* fabwatch top and fabwatch job: the busiest and the most troubled links, over any range. */
#include "client.h"
#include "commands.h"
#include "model/hostlist.h"
#include "model/text.h"
#include "output.h"
#include "range.h"
#include "table.h"

#include <stdio.h>
#include <string.h>

enum { MOST_HOSTS_NAMED = 8 };

/* `more` is two further pairs of name and value. */
static json_t *ask(struct client *client, const char *resource, const struct range_options *range,
                   int limit, const char *const more[4], GError **error)
{
    struct range_times times;
    if (!range_parse(range, &times, error))
        return NULL;
    g_autofree char *from = times.from_us ? text_from_time(times.from_us) : NULL;
    g_autofree char *to = times.to_us ? text_from_time(times.to_us) : NULL;
    g_autofree char *last =
        times.last_us ? g_strdup_printf("%" G_GINT64_FORMAT, times.last_us / G_USEC_PER_SEC) : NULL;
    g_autofree char *most = g_strdup_printf("%d", limit);
    return client_get(client, resource,
                      (const char *[]){"from", from, "to", to, "last", last, "limit", most, more[0],
                                       more[1], more[2], more[3], NULL},
                      error);
}

static void print_range(struct client *client, const json_t *answer)
{
    printf("From %s to %s%s\n", client_text(client, answer, "from"),
           client_text(client, answer, "to"),
           json_is_true(json_object_get(answer, "simulated")) ? " (simulated)" : "");
}

static void print_incomplete(const json_t *answer)
{
    double links = client_number(answer, "links_incomplete");
    if (links > 0)
        printf("%.0f link%s could not be read in full, and may hide more.\n", links,
               text_plural(links));
}

static void add_place(struct table *table, struct client *client, const json_t *place)
{
    if (json_object_get(place, "port"))
        table_add(table, "%s port %.0f", client_text(client, place, "name"),
                  client_number(place, "port"));
    else
        table_add(table, "%s", client_text(client, place, "name"));
}

static void add_figure(struct table *table, const json_t *item, const char *key, int decimals,
                       const char *unit)
{
    if (json_is_number(json_object_get(item, key)))
        table_add(table, "%.*f%s", decimals, client_number(item, key), unit);
    else
        table_add(table, "?");
}

#define USAGE_HEADINGS ">USE", ">PEAK", ">WAITING", ">ERRORS", ">FLAPS"

static void add_usage(struct table *table, const json_t *item)
{
    add_figure(table, item, "use_percent", 1, "%");
    add_figure(table, item, "peak_percent", 1, "%");
    add_figure(table, item, "congestion_percent", 1, "%");
    add_figure(table, item, "errors", 0, "");
    add_figure(table, item, "flaps", 0, "");
}

static void print_top(struct client *client, const json_t *answer)
{
    const json_t *items = json_object_get(answer, "items");
    const char *by = client_text(client, answer, "by"),
               *metric = client_text(client, answer, "metric");
    bool is_cable = strcmp(by, "cable") == 0, is_set = !is_cable && strcmp(by, "port") != 0;
    g_autofree char *heading = g_ascii_strup(by, -1);
    print_range(client, answer);
    if (!json_array_size(items)) {
        printf("No %s was seen to have any %s.\n", by, metric);
        return;
    }
    struct table *table = table_new(heading, is_set ? ">LINKS" : "FAR END", USAGE_HEADINGS, NULL);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        add_place(table, client, is_cable ? json_object_get(item, "a") : item);
        if (is_set)
            add_figure(table, item, "links", 0, "");
        else
            add_place(table, client, json_object_get(item, is_cable ? "b" : "peer"));
        add_usage(table, item);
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
        "Rank the busiest or the most troubled parts of the fabric.", .entries = entries,
        .asks_daemon = true};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *answer = client ? ask(client, "top", &range, limit,
                                       (const char *[]){"metric", metric, "by", by}, &error)
                                 : NULL;
    if (!answer)
        return output_failure("%s", error->message);
    if (options.json) {
        client_print(answer);
    } else {
        print_top(client, answer);
        print_incomplete(answer);
    }
    return EXIT_CLEAN;
}

static void print_unknown_hosts(const json_t *hosts)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (json_is_string(json_array_get(hosts, i)))
            g_ptr_array_add(names,
                            text_clean(json_string_value(json_array_get(hosts, i)), G_MAXSSIZE));
    g_autofree char *list = names->len ? hostlist_abridge(names, MOST_HOSTS_NAMED) : NULL;
    if (list)
        printf("Not found on the fabric: %s\n", list);
}

static void print_job_links(struct client *client, const json_t *links)
{
    struct table *table = table_new(">SCORE", "ROLE", "LINK", "FAR END", ">USE", "REASON", NULL);
    for (size_t i = 0; i < json_array_size(links); i++) {
        const json_t *link = json_array_get(links, i);
        add_figure(table, link, "score", 0, "");
        table_add(table, "%s", client_text(client, link, "role"));
        add_place(table, client, json_object_get(link, "a"));
        add_place(table, client, json_object_get(link, "b"));
        add_figure(table, link, "use_percent", 1, "%");
        table_add(table, "%s", client_text(client, link, "reason"));
    }
    table_print(table);
}

static void print_job_leaves(struct client *client, const json_t *leaves)
{
    struct table *table =
        table_new(">SCORE", "LEAF", ">ADAPTERS", ">SUSPECT", USAGE_HEADINGS, NULL);
    for (size_t i = 0; i < json_array_size(leaves); i++) {
        const json_t *leaf = json_array_get(leaves, i);
        add_figure(table, leaf, "score", 0, "");
        add_place(table, client, leaf);
        add_figure(table, leaf, "access_links", 0, "");
        add_figure(table, leaf, "suspect_links", 0, "");
        add_usage(table, leaf);
    }
    table_print(table);
}

static void print_job(struct client *client, const json_t *answer)
{
    print_range(client, answer);
    printf("Hosts: %.0f. Access links: %.0f. Candidate uplinks: %.0f. Suspect: %.0f.\n",
           client_number(answer, "hosts"), client_number(answer, "access_links"),
           client_number(answer, "uplinks"), client_number(answer, "suspect_links"));
    print_unknown_hosts(json_object_get(answer, "unknown_hosts"));
    print_incomplete(answer);
    putchar('\n');
    print_job_links(client, json_object_get(answer, "items"));
    putchar('\n');
    print_job_leaves(client, json_object_get(answer, "leaves"));
}

enum exit_code command_job(int argc, char **argv)
{
    g_auto(RangeOptions) range = {0};
    int limit = 10;
    const GOptionEntry entries[] = {
        {"limit", 'n', 0, G_OPTION_ARG_INT, &limit, "List this many links, and leaves (10)",
         "COUNT"},
        RANGE_OPTION_ENTRIES(range),
        {0},
    };
    const struct command_syntax syntax = {
        "Rank the links of a job's hosts, given as a Slurm host list. Exits 1 if any is suspect,\n"
        "and otherwise 3 if a host was not found or a link could not be read.",
        "HOSTLIST", 1, entries, .asks_daemon = true};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *answer = client ? ask(client, "job", &range, limit,
                                       (const char *[4]){"hosts", options.arguments[0]}, &error)
                                 : NULL;
    if (!answer)
        return output_failure("%s", error->message);
    if (options.json)
        client_print(answer);
    else
        print_job(client, answer);
    if (client_number(answer, "suspect_links") > 0)
        return EXIT_FINDINGS;
    return client_number(answer, "links_incomplete") > 0 ||
                   json_array_size(json_object_get(answer, "unknown_hosts"))
               ? EXIT_UNKNOWN
               : EXIT_CLEAN;
}
