/* fabwatch export: the stored counters as CSV, a row for each port and sweep or period. */
#include "commands.h"
#include "database_file.h"
#include "formats/csv_cell.h"
#include "model/error.h"
#include "model/lookup.h"
#include "model/text.h"
#include "output.h"
#include "range.h"
#include "store/history.h"
#include "store/series.h"
#include "store/store.h"
#include "store/topology.h"

#include <stdio.h>

static const char *const resolution_names[RESOLUTION_COUNT] = {"sweep", "5m", "1h", "1d"};

struct listing {
    struct database *database;
    enum resolution resolution;
    const struct snapshot *fabric; /* at the end of the range */
    const GArray *series;
    uint64_t guid; /* of the one node that is wanted, or 0 */
    int64_t written_to_us;
    GString *out;
};

static struct port_key key_of(const struct listing *listing, uint32_t series)
{
    return g_array_index(listing->series, struct port_key, series);
}

static void print_heading(const struct listing *listing)
{
    fputs("time,guid,port,description,seconds", stdout);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counter_exists(counter, listing->fabric->kind))
            printf(",%s", counter_table[counter].name);
    fputs("\r\n", stdout);
}

static void append_row(struct listing *listing, const char *time, uint32_t series,
                       const struct block *sums)
{
    struct port_key key = key_of(listing, series);
    uint32_t node = snapshot_recall_node(listing->fabric, key.guid);
    unsigned row = series % BLOCK_ROWS;
    uint64_t span_ms = block_value(sums, COLUMN_TRAFFIC_MS, row);
    g_string_append_printf(listing->out, "%s," GUID_FORMAT ",%u,", time, key.guid, key.number);
    csv_cell_append(listing->out, node == NO_INDEX ? "" : listing->fabric->nodes[node].description);
    g_string_append_c(listing->out, ',');
    if (span_ms)
        g_string_append_printf(listing->out, "%.3f", span_ms / 1e3);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        char text[1 + COUNTER_TEXT_BYTES] = ",";
        if (block_knows(sums, counter, row))
            counter_format(counter, block_value(sums, counter, row), text + 1);
        if (counter_exists(counter, listing->fabric->kind))
            g_string_append(listing->out, text);
    }
    g_string_append(listing->out, "\r\n");
}

static uint64_t wanted_rows(const struct listing *listing, uint32_t first)
{
    uint64_t rows = 0;
    for (unsigned row = 0; row < BLOCK_ROWS && first + row < listing->series->len; row++)
        if (!listing->guid || key_of(listing, first + row).guid == listing->guid)
            rows |= UINT64_C(1) << row;
    return rows;
}

/* Prints the sweep, or the whole period, that this point lies in. */
static void print_step(void *context, const struct history_point *point)
{
    struct listing *listing = context;
    if (point->at_us <= listing->written_to_us || ferror(stdout))
        return;
    int64_t length_us = layout_period_us[listing->resolution];
    int64_t start_us = layout_period_of(listing->resolution, point->at_us) * length_us;
    listing->written_to_us = start_us + length_us;
    g_autofree char *time =
        text_from_time(listing->resolution == RESOLUTION_SWEEP ? point->at_us : start_us);
    g_auto(HistoryPlan) plan = {0};
    history_plan(&plan, listing->database, (struct time_range){start_us, start_us + length_us},
                 listing->resolution);
    for (uint32_t first = 0; first < listing->series->len; first += BLOCK_ROWS) {
        uint64_t rows = wanted_rows(listing, first);
        if (!rows)
            continue;
        struct rollup totals;
        history_read_chunk(listing->database, &plan, first / BLOCK_ROWS, ALL_COLUMNS, &totals);
        g_string_truncate(listing->out, 0);
        FOR_EACH_BIT (row, rows & block_known_rows(&totals.sums))
            append_row(listing, time, first + row, &totals.sums);
        fputs(listing->out->str, stdout);
    }
}

static bool print_range(struct database *database, struct time_range range,
                        enum resolution resolution, const char *node_name, GError **error)
{
    g_auto(HistoryPlan) plan = {0};
    history_plan(&plan, database, range, resolution);
    if (plan.finest > resolution)
        return error_set(error, "that far back, nothing finer than --every %s is kept",
                         resolution_names[plan.finest]);
    g_autoptr(Snapshot) fabric = topology_read_at(database, range.to_us);
    if (!fabric)
        return error_set(error, "%s has no history from before that time", database_path(database));
    uint32_t node = node_name ? lookup_node(fabric, node_name, error) : 0;
    if (node == NO_INDEX)
        return false;
    g_autoptr(GArray) series = series_list(database, range.to_us);
    g_autoptr(GString) out = g_string_new(NULL);
    struct listing listing = {
        database, resolution, fabric, series, node_name ? fabric->nodes[node].guid : 0, .out = out};
    print_heading(&listing);
    history_read_counter(database, &plan, NO_INDEX, 0, print_step, &listing);
    return true;
}

/* A copy may be old, so the range ends by default at the last sweep, and not now. */
static struct time_range choose_range(struct database *database, const struct range_times *times)
{
    int64_t last_us = times->last_us ? times->last_us : G_TIME_SPAN_HOUR;
    int64_t to_us = times->to_us ? times->to_us : store_swept_at_us(database);
    return (struct time_range){CLAMP(times->from_us ? times->from_us : to_us - last_us, 0, to_us),
                               to_us};
}

enum exit_code command_export(int argc, char **argv)
{
    g_auto(RangeOptions) range = {0};
    g_autofree char *every = NULL, *node = NULL;
    const GOptionEntry entries[] = {
        {"every", 0, 0, G_OPTION_ARG_STRING, &every, "A row for each sweep, 5m, 1h or 1d (sweep)",
         "PERIOD"},
        {"node", 0, 0, G_OPTION_ARG_STRING, &node, "Only this node's ports", "NODE"},
        RANGE_OPTION_ENTRIES(range),
        {0},
    };
    const struct command_syntax syntax = {"Print the increases of the stored counters as CSV.",
                                          .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    struct range_times times;
    g_autoptr(Database) database = database_file_open(&options, &syntax, argc, argv, &error);
    if (!database || !range_parse(&range, &times, &error))
        return output_failure("%s", error->message);
    int resolution =
        every ? text_index(resolution_names, RESOLUTION_COUNT, every) : RESOLUTION_SWEEP;
    if (resolution < 0)
        return output_failure("--every must be sweep, 5m, 1h or 1d, not '%s'", every);
    if (options.json)
        return output_failure("export prints only CSV; the daemon's API gives history as JSON");

    g_autoptr(GError) damage = NULL;
    database_begin(database);
    bool printed = print_range(database, choose_range(database, &times), resolution, node, &error);
    if (!database_finish(database, &damage))
        return output_failure("%s", damage->message);
    return printed ? EXIT_CLEAN : output_failure("%s", error->message);
}
