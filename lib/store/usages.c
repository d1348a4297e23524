#include "store/usages.h"

#include "store/series.h"

#include <math.h>

/* What NVIDIA's Quantum switches could have sent in one tick of PortXmitWait. Others differ. */
enum { BYTES_PER_WAIT_TICK = 8 };

static uint64_t link_error_columns(void)
{
    uint64_t columns = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counter_table[counter].kind == COUNTER_KIND_LINK_ERROR &&
            counter != COUNTER_LINK_DOWNED)
            columns |= COLUMN_BIT(counter);
    return columns;
}

static double sum_of(const struct rollup *totals, unsigned column, unsigned row)
{
    return block_knows(&totals->sums, column, row) ? (double)block_value(&totals->sums, column, row)
                                                   : NAN;
}

static double seconds_of(const struct rollup *totals, unsigned column, unsigned row)
{
    uint64_t span_ms = block_value(&totals->sums, block_span_column(column), row);
    return span_ms ? span_ms / 1e3 : NAN;
}

static double per_second(const struct rollup *totals, unsigned column, unsigned row)
{
    return sum_of(totals, column, row) / seconds_of(totals, column, row);
}

static struct throughput throughput_of(const struct rollup *totals, enum counter counter,
                                       unsigned row, double capacity)
{
    return reading_judge_throughput(sum_of(totals, counter, row) * counter_table[counter].scale,
                                    seconds_of(totals, counter, row), capacity);
}

static double peak_of(const struct rollup *totals, unsigned column, unsigned row)
{
    return rollup_peak_per_second(block_value(&totals->peaks, column, row));
}

static void fill_traffic(struct usage *usage, const struct rollup *totals, unsigned row)
{
    usage->capacity =
        per_second(totals, COLUMN_CAPACITY, row) * counter_table[COUNTER_TRANSMIT_DATA].scale;
    struct throughput transmit = throughput_of(totals, COUNTER_TRANSMIT_DATA, row, usage->capacity);
    struct throughput receive = throughput_of(totals, COUNTER_RECEIVE_DATA, row, usage->capacity);
    usage->transmit = transmit.bytes_per_second;
    usage->receive = receive.bytes_per_second;
    usage->transmit_share = transmit.utilization;
    usage->receive_share = receive.utilization;
    double peak = fmax(peak_of(totals, COUNTER_TRANSMIT_DATA, row),
                       peak_of(totals, COUNTER_RECEIVE_DATA, row)) /
                  peak_of(totals, COLUMN_CAPACITY, row);
    if (!isnan(usage_share(usage)))
        usage->peak_share = fmax(fmin(peak, 1), usage_share(usage));
    usage->wait_ticks_per_second = per_second(totals, COUNTER_TRANSMIT_WAIT, row);
    double waiting = usage->wait_ticks_per_second * BYTES_PER_WAIT_TICK / usage->capacity;
    usage->congestion = waiting > 1 ? 1 : waiting;
}

static void fill_errors(struct usage *usage, const struct rollup *totals, unsigned row,
                        uint64_t error_columns)
{
    FOR_EACH_BIT (column, error_columns)
        if (block_knows(&totals->sums, column, row))
            usage->errors =
                (isnan(usage->errors) ? 0 : usage->errors) + sum_of(totals, column, row);
    bool is_saturated = block_value(&totals->sums, COLUMN_SATURATED, row);
    if (is_saturated && usage->errors == 0)
        usage->errors = NAN;
    usage->flaps = sum_of(totals, COUNTER_LINK_DOWNED, row);
    usage->incomplete = is_saturated || isnan(usage->errors);
}

static void fill_chunk(struct usage *usages, const uint32_t *ports, unsigned count,
                       const struct rollup *totals)
{
    uint64_t error_columns = link_error_columns();
    for (unsigned row = 0; row < count; row++) {
        if (ports[row] == NO_INDEX)
            continue;
        fill_traffic(&usages[ports[row]], totals, row);
        fill_errors(&usages[ports[row]], totals, row, error_columns);
    }
}

static struct usage *new_unknown(const struct snapshot *snapshot)
{
    struct usage *usages = g_new0(struct usage, snapshot->known_port_count + 1);
    for (uint32_t port = 0; port < snapshot->known_port_count; port++) {
        usages[port] = usage_nothing;
        usages[port].incomplete = true;
    }
    return usages;
}

struct usage *usages_of_sweep(const struct snapshot *snapshot)
{
    struct usage *usages = new_unknown(snapshot);
    for (uint32_t first = 0; snapshot->readings && first < snapshot->port_count;
         first += BLOCK_ROWS) {
        uint32_t ports[BLOCK_ROWS], count = MIN(snapshot->port_count - first, BLOCK_ROWS);
        for (unsigned row = 0; row < BLOCK_ROWS; row++)
            ports[row] = first + row;
        struct block deltas;
        struct rollup totals;
        block_from_readings(&deltas, snapshot, ports, count);
        rollup_clear(&totals);
        rollup_add_sweep(&totals, &deltas);
        fill_chunk(usages, ports, count, &totals);
    }
    return usages;
}

/* Not every device counts its falls, so those that sweeps saw are a floor. */
static void add_outages(struct database *database, struct time_range range,
                        const struct snapshot *snapshot, struct usage *usages)
{
    sqlite3_stmt *row = database_query(
        database,
        "SELECT guid, number, count(DISTINCT iif(min(lost_at, since) > ?1, lost_at, NULL)), "
        "sum(min(coalesce(until, ?2), ?2) - max(since, ?1)) FROM port INDEXED BY port_lost "
        "WHERE lost_at != 0 AND since <= ?2 AND (until IS NULL OR until > ?1) "
        "GROUP BY guid, number",
        "ii", range.from_us, range.to_us);
    while (database_next(database, row)) {
        struct port_key key = {sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1)};
        uint32_t port = snapshot_recall_port(snapshot, key);
        if (port >= snapshot->known_port_count)
            continue;
        usages[port].flaps = fmax(usages[port].flaps, sqlite3_column_int(row, 2));
        usages[port].down_seconds = sqlite3_column_int64(row, 3) / 1e6;
    }
}

static bool any_wanted(const uint32_t *ports, unsigned count, const bool *wanted)
{
    for (unsigned row = 0; row < count; row++)
        if (ports[row] != NO_INDEX && (!wanted || wanted[ports[row]]))
            return true;
    return false;
}

struct usage *usages_read(struct database *database, const struct history_plan *plan,
                          const struct snapshot *snapshot, const bool *wanted)
{
    uint64_t columns = link_error_columns() | COLUMN_BIT(COUNTER_LINK_DOWNED) |
                       COLUMN_BIT(COUNTER_TRANSMIT_DATA) | COLUMN_BIT(COUNTER_RECEIVE_DATA) |
                       COLUMN_BIT(COUNTER_TRANSMIT_WAIT) | COLUMN_BIT(COLUMN_CAPACITY) |
                       COLUMN_BIT(COLUMN_SATURATED);
    g_autoptr(GArray) series = series_list(database, plan->range.to_us);
    g_autofree uint32_t *ports = series_ports(series, snapshot);
    struct usage *usages = new_unknown(snapshot);
    for (uint32_t first = 0; first < series->len; first += BLOCK_ROWS) {
        unsigned count = MIN(series->len - first, BLOCK_ROWS);
        if (!any_wanted(ports + first, count, wanted))
            continue;
        struct rollup totals;
        history_read_chunk(database, plan, first / BLOCK_ROWS, columns, &totals);
        fill_chunk(usages, ports + first, count, &totals);
    }
    add_outages(database, plan->range, snapshot, usages);
    return usages;
}
