/* fabwatch routes: follows the forwarding tables, in place of dump_fts and ibdmchk. */
#include "checks/subnet/fold.h"
#include "checks/subnet/subnet.h"
#include "commands.h"
#include "model/error.h"
#include "output.h"
#include "patience.h"
#include "report/subnet_json.h"
#include "route_source.h"
#include "sweep/table_pass.h"
#include "table.h"

#include <stdio.h>

struct inquiry {
    struct source source;
    char *tables_path;
    struct snapshot *fabric;
    struct routes *routes;
};

static const struct snapshot *look(void *data, GPtrArray *findings, GError **error)
{
    struct inquiry *inquiry = data;
    snapshot_unref(inquiry->fabric);
    if (!(inquiry->fabric = source_sweep(&inquiry->source, SWEEP_LINKS, error)))
        return NULL;
    g_autoptr(Tables) tables = route_source_read(&inquiry->source, inquiry->fabric,
                                                 inquiry->tables_path, TABLE_PASS_ALL_LIDS, error);
    if (!tables)
        return NULL;
    routes_unref(inquiry->routes);
    inquiry->routes = routes_analyse(inquiry->fabric, tables, NULL);
    if (!inquiry->routes->tables_read || !inquiry->routes->hosts) {
        error_set(error, "there are no routes to follow: %s",
                  inquiry->routes->tables_read
                      ? "no host has an active port with a LID. 'fabwatch sm' says why"
                      : "no switch gave its forwarding table");
        return NULL;
    }
    findings_extend(findings, inquiry->routes->findings);
    return inquiry->fabric;
}

static void print_hop_counts(const GArray *paths_by_hops)
{
    struct table *table = table_new(">HOPS", ">PATHS", NULL);
    for (unsigned hops = 0; hops < paths_by_hops->len; hops++) {
        if (g_array_index(paths_by_hops, uint64_t, hops)) {
            table_add(table, "%u", hops);
            table_add(table, "%" PRIu64, g_array_index(paths_by_hops, uint64_t, hops));
        }
    }
    table_print(table);
}

static void print_loads(const GArray *loads)
{
    struct table *table = table_new("FROM", ">PORT", "TO", ">PORT", ">ROUTES", NULL);
    for (unsigned i = 0; i < loads->len; i++) {
        const struct link_load *load = &g_array_index(loads, struct link_load, i);
        table_add(table, "%s", load->from.name);
        table_add(table, "%d", load->from.port);
        table_add(table, "%s", load->to.name);
        table_add(table, "%d", load->to.port);
        table_add(table, "%" PRIu32, load->routes);
    }
    putchar('\n');
    table_print(table);
}

static void print_text(const struct inquiry *inquiry, bool with_links, const GPtrArray *findings)
{
    const struct routes *routes = inquiry->routes;
    printf("Read the tables of %u of %u switches%s.\n", routes->tables_read, routes->switches,
           inquiry->fabric->simulated ? " (simulated)" : "");
    printf("Paths between %u host ports: %" PRIu64 " arrive, %" PRIu64 " are broken, %" PRIu64
           " are unknown.\n",
           routes->hosts, routes->paths.delivered, routes->paths.broken, routes->paths.unknown);
    struct load_range range = routes_load_range(routes);
    if (routes->loads->len)
        printf("Routes on a link between switches: %u to %u, and %.1f on average.\n", range.minimum,
               range.maximum, range.mean);
    putchar('\n');
    print_hop_counts(routes->paths_by_hops);
    if (with_links)
        print_loads(routes->loads);
    puts(findings->len ? "" : "\nNo broken route, loop or credit loop.");
    output_findings(findings);
}

static enum exit_code report(const struct options *options, const struct inquiry *inquiry,
                             bool with_links, const GPtrArray *settled)
{
    g_autoptr(GPtrArray) findings = findings_new();
    fold_findings(settled, findings);
    if (options->json) {
        struct writer writer = output_json_begin();
        writer_boolean(&writer, "simulated", inquiry->fabric->simulated);
        subnet_json_routes(&writer, inquiry->routes, findings);
        subnet_json_loads(&writer, inquiry->routes, 0);
        output_json_end(&writer);
    } else {
        print_text(inquiry, with_links, findings);
    }
    return output_exit_code(findings);
}

enum exit_code command_routes(int argc, char **argv)
{
    struct inquiry inquiry = {0};
    int wait_seconds = PATIENCE_BY_SIZE;
    gboolean with_links = FALSE;
    const GOptionEntry entries[] = {
        TABLES_OPTION(&inquiry.tables_path),
        {"links", 0, 0, G_OPTION_ARG_NONE, &with_links, "List the routes on each link"},
        PATIENCE_OPTION(&wait_seconds),
        {0},
    };
    const struct command_syntax syntax = {
        "Follow the forwarding tables between all hosts, and find broken routes and loops.",
        .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    bool waited = false;
    g_autoptr(GPtrArray) findings = NULL;
    if (options_parse(&options, &syntax, INPUT_FABRIC, argc, argv, &error) &&
        source_open(&inquiry.source, &options, &error))
        findings = patience_look((struct looker){look, &inquiry, !inquiry.tables_path},
                                 wait_seconds, &waited, &error);
    if (findings && waited)
        subnet_check_stalled(inquiry.fabric, routes_are_stale(inquiry.routes, findings), findings);
    enum exit_code code = findings ? report(&options, &inquiry, with_links, findings)
                                   : output_failure("%s", error->message);
    routes_unref(inquiry.routes);
    snapshot_unref(inquiry.fabric);
    source_clear(&inquiry.source);
    g_free(inquiry.tables_path);
    return code;
}
