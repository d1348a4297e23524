/* fabwatch job: the links that may have slowed a job. */
#include "commands.h"
#include "output.h"
#include "usage_report.h"

static void print_job_links(struct client *client, const json_t *links)
{
    struct table *table = table_new(">SCORE", "ROLE", "LINK", "FAR END", ">USE", "REASON", NULL);
    for (size_t i = 0; i < json_array_size(links); i++) {
        const json_t *link = json_array_get(links, i);
        usage_add_figure(table, link, "score", 0, "");
        table_add(table, "%s", client_text(client, link, "role"));
        table_add(table, "%s", client_place(client, json_object_get(link, "a")));
        table_add(table, "%s", client_place(client, json_object_get(link, "b")));
        usage_add_figure(table, link, "use_percent", 1, "%");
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
        usage_add_figure(table, leaf, "score", 0, "");
        table_add(table, "%s", client_place(client, leaf));
        usage_add_figure(table, leaf, "access_links", 0, "");
        usage_add_figure(table, leaf, "suspect_links", 0, "");
        usage_add_cells(table, leaf);
    }
    table_print(table);
}

static void print_job(struct client *client, const json_t *answer)
{
    usage_print_range(client, answer);
    printf("Hosts: %.0f. Access links: %.0f. Candidate uplinks: %.0f. Suspect: %.0f.\n",
           client_number(answer, "hosts"), client_number(answer, "access_links"),
           client_number(answer, "uplinks"), client_number(answer, "suspect_links"));
    g_autofree char *unknown = client_unknown_hosts(answer);
    if (unknown)
        printf("Not found on the fabric: %s\n", unknown);
    usage_print_incomplete(answer);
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
        "HOSTLIST", 1, entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Client) client = client_open(&options, &syntax, argc, argv, &error);
    json_auto_t *answer = client
                              ? usage_ask(client, "job", &range, limit,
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
