/* fabwatch trace: the path between two ports, both ways, in place of ibtracert. */
#include "checks/health/counters.h"
#include "checks/health/coverage.h"
#include "checks/health/links.h"
#include "checks/subnet/addresses.h"
#include "checks/subnet/link_ends.h"
#include "commands.h"
#include "link_errors.h"
#include "output.h"
#include "report/subnet_json.h"
#include "route_source.h"
#include "table.h"

#include <math.h>
#include <stdio.h>

enum { THERE, BACK, DIRECTION_COUNT };

/* Between the two readings of the counters that give each link's use. */
static const int64_t SAMPLE_US = 500 * G_TIME_SPAN_MILLISECOND;

struct inquiry {
    struct source source;
    char *tables_path, **names;
    struct snapshot *fabric;
    struct tables *tables[DIRECTION_COUNT];
    struct trace traces[DIRECTION_COUNT];
};

static void inquiry_clear(struct inquiry *inquiry)
{
    for (int way = THERE; way < DIRECTION_COUNT; way++) {
        tables_unref(inquiry->tables[way]);
        trace_clear(&inquiry->traces[way]);
    }
    snapshot_unref(inquiry->fabric);
    source_clear(&inquiry->source);
    g_free(inquiry->tables_path);
}

typedef struct inquiry Inquiry;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

static bool read_tables(struct inquiry *inquiry, int way, unsigned lid, GError **error)
{
    /* A file has every LID, and may be a pipe. */
    inquiry->tables[way] = way == BACK && inquiry->tables_path
                               ? tables_ref(inquiry->tables[THERE])
                               : route_source_read(&inquiry->source, inquiry->fabric,
                                                   inquiry->tables_path, lid, error);
    return inquiry->tables[way];
}

/* The tables are read only the first time. */
static bool sweep_and_follow(struct inquiry *inquiry, unsigned parts, GError **error)
{
    struct trace_end ends[DIRECTION_COUNT];
    snapshot_unref(inquiry->fabric);
    if (!(inquiry->fabric = source_sweep(&inquiry->source, parts, error)) ||
        !trace_find_end(inquiry->fabric, inquiry->names[0], &ends[0], error) ||
        !trace_find_end(inquiry->fabric, inquiry->names[1], &ends[1], error))
        return false;
    for (int way = THERE; way < DIRECTION_COUNT; way++) {
        if (!inquiry->tables[way] && !read_tables(inquiry, way, ends[!way].lid, error))
            return false;
        trace_clear(&inquiry->traces[way]);
        inquiry->traces[way] =
            trace_follow(inquiry->fabric, inquiry->tables[way], ends[way], ends[!way]);
    }
    return true;
}

/* Reads the counters along the two paths, and nowhere else. */
static bool sample_counters(struct inquiry *inquiry, GError **error)
{
    struct sweeper *sweeper = inquiry->source.sweeper;
    for (int way = THERE; way < DIRECTION_COUNT; way++) {
        const struct trace *trace = &inquiry->traces[way];
        sweeper_focus(sweeper, snapshot_port_key(inquiry->fabric, trace->from.port));
        for (unsigned hop = 0; hop < trace->exits->len; hop++)
            sweeper_focus(sweeper, snapshot_port_key(inquiry->fabric,
                                                     g_array_index(trace->exits, uint32_t, hop)));
    }
    if (!sweep_and_follow(inquiry, SWEEP_COUNTERS, error))
        return false;
    g_usleep(SAMPLE_US);
    return sweep_and_follow(inquiry, SWEEP_COUNTERS, error);
}

static void add_use(struct table *table, const struct snapshot *fabric, uint32_t exit)
{
    struct throughput use = {THROUGHPUT_UNKNOWN};
    if (fabric->readings)
        use = reading_throughput(&fabric->readings[exit], COUNTER_TRANSMIT_DATA,
                                 snapshot_link_rate(fabric, exit));
    if (use.validity == THROUGHPUT_VALID && !isnan(use.utilization))
        table_add(table, "%.0f%%", use.utilization * 100);
    else
        table_add(table, "?");
}

static void add_rules(struct table *table, const struct snapshot *fabric, uint32_t exit,
                      const GPtrArray *findings)
{
    g_autoptr(GString) rules = g_string_new(NULL);
    for (unsigned i = 0; i < findings->len; i++)
        if (trace_hop_is_subject(fabric, exit, findings->pdata[i]))
            g_string_append_printf(rules, "%s%s", rules->len ? ", " : "",
                                   ((const struct finding *)findings->pdata[i])->rule);
    table_add(table, "%s", rules->str);
}

static void print_trace(const struct snapshot *fabric, const struct trace *trace,
                        const GPtrArray *findings)
{
    printf("%s (LID %u) to %s (LID %u): %s%s\n", snapshot_node_of(fabric, trace->from.port)->name,
           trace->from.lid, snapshot_node_of(fabric, trace->to.port)->name, trace->to.lid,
           fate_names[trace->fate], fabric->simulated ? " (simulated)" : "");
    struct table *table = table_new(">HOP", "FROM", "TO", "RATE", ">USE",
                                    "ERRORS SINCE LAST CLEARED", "FINDINGS", NULL);
    for (unsigned hop = 0; hop < trace->exits->len; hop++) {
        uint32_t exit = g_array_index(trace->exits, uint32_t, hop), peer = fabric->ports[exit].peer;
        g_autofree char *from = finding_port_text(fabric, exit);
        g_autofree char *to = peer == NO_INDEX ? NULL : finding_port_text(fabric, peer);
        g_autofree char *rate = rate_describe(snapshot_link_rate(fabric, exit));
        g_autofree char *errors = link_errors_describe(fabric, exit);
        table_add(table, "%u", hop + 1);
        table_add(table, "%s", from);
        table_add(table, "%s",
                  to                                 ? to
                  : port_is_up(&fabric->ports[exit]) ? "(no answer)"
                                                     : "(down)");
        table_add(table, "%s", to ? rate : "");
        add_use(table, fabric, exit);
        table_add(table, "%s", errors);
        add_rules(table, fabric, exit, findings);
    }
    table_print(table);
    putchar('\n');
}

static enum exit_code report(const struct options *options, const struct snapshot *fabric,
                             const struct trace *traces)
{
    g_autoptr(GPtrArray) known = findings_new(), findings = findings_new();
    links_check_slow(fabric, known);
    counters_check_saturated(fabric, known);
    coverage_check(fabric, known);
    link_ends_check(fabric, known);
    addresses_check(fabric, known);
    for (int way = THERE; way < DIRECTION_COUNT; way++)
        trace_check(fabric, &traces[way], known, findings);
    if (options->json) {
        struct writer writer = output_json_begin();
        writer_boolean(&writer, "simulated", fabric->simulated);
        subnet_json_traces(&writer, fabric, &traces[THERE], &traces[BACK], findings);
        output_json_end(&writer);
    } else {
        for (int way = THERE; way < DIRECTION_COUNT; way++)
            print_trace(fabric, &traces[way], findings);
        output_findings(findings);
        puts(TRACE_CAVEAT);
    }
    return output_exit_code(findings);
}

enum exit_code command_trace(int argc, char **argv)
{
    g_auto(Inquiry) inquiry = {0};
    const GOptionEntry entries[] = {TABLES_OPTION(&inquiry.tables_path), {0}};
    const struct command_syntax syntax = {
        "Show each hop from A to B and back, with its rate, use, errors and findings.\n"
        "A and B are host or node names, GUIDs or LIDs.",
        "A B", 2, entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    if (!options_parse(&options, &syntax, INPUT_FABRIC, argc, argv, &error) ||
        !source_open(&inquiry.source, &options, &error))
        return output_failure("%s", error->message);
    inquiry.names = options.arguments;
    if (!sweep_and_follow(&inquiry, SWEEP_LINKS, &error) ||
        (inquiry.source.sweeper && !sample_counters(&inquiry, &error)))
        return output_failure("%s", error->message);
    return report(&options, inquiry.fabric, inquiry.traces);
}
