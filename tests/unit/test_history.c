/* What is read equals what was written: at every resolution, over any range, whatever was dropped.
 */
#include "sim/fat_tree.h"
#include "store/history.h"
#include "store/series.h"
#include "store/store.h"

#include <glib/gstdio.h>
#include <math.h>

static const int64_t START_US = INT64_C(1800000000) * G_USEC_PER_SEC;
static const enum counter COUNTERS[] = {
    COUNTER_TRANSMIT_DATA, COUNTER_TRANSMIT_PACKETS, COUNTER_UNICAST_TRANSMIT_PACKETS,
    COUNTER_SYMBOL_ERROR,  COUNTER_TRANSMIT_WAIT,    COUNTER_MULTICAST_TRANSMIT_PACKETS};
enum { COUNTERS_USED = G_N_ELEMENTS(COUNTERS), PORTS = 80, SWEEPS = 900 };

static uint64_t random_count(GRand *random, unsigned bits)
{
    uint64_t value = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return bits ? value >> (64 - bits) : 0;
}

static void fill_at_random(struct block *block, GRand *random)
{
    block_clear(block, g_rand_int_range(random, 1, BLOCK_ROWS + 1));
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        int bits = g_rand_int_range(random, 0, 65), gaps = g_rand_int_range(random, 0, 4);
        bool follows_another = column >= 2 && g_rand_boolean(random);
        for (unsigned row = 0; row < block->rows; row++) {
            if (g_rand_int_range(random, 0, 3) < gaps)
                continue;
            block->known[column] |= UINT64_C(1) << row;
            block_column(block, column)[row] =
                follows_another
                    ? block_value(block, column - 2, row) / 500 + random_count(random, 2)
                    : random_count(random, bits);
        }
    }
}

static void test_blocks_are_lossless(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    for (int round = 0; round < 2000; round++) {
        struct block written, read;
        fill_at_random(&written, random);
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        codec_put_block(bytes, &written);
        uint64_t wanted = round % 2 ? ALL_COLUMNS : random_count(random, COLUMN_COUNT);
        struct packed in = {bytes->data, bytes->data + bytes->len};
        codec_get_block(&in, &read, wanted);
        g_assert_true(!in.failed && in.at == in.end);
        g_assert_cmpmem(read.known, sizeof read.known, written.known, sizeof written.known);
        FOR_EACH_BIT (column, wanted)
            for (unsigned row = 0; row < written.rows; row++)
                g_assert_cmpuint(block_value(&read, column, row), ==,
                                 block_value(&written, column, row));

        in = (struct packed){bytes->data, bytes->data + g_rand_int_range(random, 0, bytes->len)};
        codec_get_block(&in, &read, wanted);
        g_assert_true(in.failed && !block_known_rows(&read));

        /* Damage may go unnoticed, but the sanitizers must see no harm come of it. */
        bytes->data[g_rand_int_range(random, 0, MIN(bytes->len, 64))] = g_rand_int(random);
        in = (struct packed){bytes->data, bytes->data + bytes->len};
        codec_get_block(&in, &read, ALL_COLUMNS);
        g_assert_true(in.at <= in.end);
    }
}

/* A store, and beside it a plain list of all that it was given. */
struct rig {
    GRand *random;
    char *folder, *path;
    struct store *store;
    struct snapshot *fabric;
    int64_t at_us[SWEEPS];
    struct written {
        bool known;
        uint64_t span_ms, value[COUNTERS_USED];
    } ports[SWEEPS][PORTS];
};

static void invent_reading(struct rig *rig, unsigned sweep, unsigned port)
{
    struct written *written = &rig->ports[sweep][port];
    struct reading *reading = &rig->fabric->readings[port];
    reading_expire(reading);
    /* Later ports begin later, so that series and chunks are added within blocks. */
    if (port > 40 + sweep / 4 || !g_rand_int_range(rig->random, 0, port % 8 ? 50 : 2))
        return;
    written->known = true;
    written->span_ms = g_rand_int_range(rig->random, 1, 20000);
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        reading->interval_us[group] = written->span_ms * 1000;
    for (unsigned i = 0; i < COUNTERS_USED; i++) {
        written->value[i] = random_count(rig->random, (port * 7 + i * 11) % 62);
        reading_set_total(reading, COUNTERS[i], 1, 1);
        reading_set_delta(reading, COUNTERS[i], written->value[i]);
    }
}

/* Bursts of sweeps that overfill a block, steady ones, and gaps of hours; some on the hour. */
static int64_t next_time(struct rig *rig, unsigned sweep, int64_t last_us)
{
    if (!g_rand_int_range(rig->random, 0, 40))
        return last_us - last_us % G_TIME_SPAN_HOUR +
               g_rand_int_range(rig->random, 1, 12) * G_TIME_SPAN_HOUR;
    int longest_ms = sweep % 300 < 100 ? 2000 : 150000;
    return last_us + g_rand_int_range(rig->random, 1, longest_ms) * G_TIME_SPAN_MILLISECOND;
}

static void reopen(struct rig *rig)
{
    store_close(rig->store);
    rig->store = store_open(rig->path, true, NULL);
    g_assert_nonnull(rig->store);
}

/* The sweeps from `first` up to `end` are stamped by a clock that is ahead. */
struct jump {
    unsigned first, end;
    int64_t by_us;
};

static struct rig *rig_new(struct store_policy policy, struct jump jump)
{
    struct rig *rig = g_new0(struct rig, 1);
    rig->random = g_rand_new_with_seed(g_test_rand_int());
    rig->folder = g_dir_make_tmp(NULL, NULL);
    rig->path = g_build_filename(rig->folder, "fabwatch.db", NULL);
    rig->fabric = sim_fat_tree(8, 2, SPEED_NDR);
    snapshot_add_readings(rig->fabric);
    for (unsigned sweep = 0; sweep < SWEEPS; sweep++) {
        g_autoptr(GError) error = NULL;
        bool is_near_jump = jump.by_us && sweep >= jump.first && sweep <= jump.end;
        if (!rig->store || (!is_near_jump && !g_rand_int_range(rig->random, 0, 100)))
            reopen(rig);
        rig->at_us[sweep] = next_time(rig, sweep, sweep ? rig->at_us[sweep - 1] : START_US);
        if (is_near_jump)
            rig->at_us[sweep] =
                rig->at_us[sweep - 1] + g_rand_int_range(rig->random, 1, 200) * G_TIME_SPAN_SECOND;
        for (unsigned port = 0; port < PORTS; port++)
            invent_reading(rig, sweep, port);
        rig->fabric->steady_us = rig->at_us[sweep];
        rig->fabric->taken_at_us =
            rig->at_us[sweep] + (sweep >= jump.first && sweep < jump.end ? jump.by_us : 0);
        struct store_batch *batch = store_batch_new(rig->fabric->taken_at_us);
        batch->snapshot = snapshot_ref(rig->fabric);
        store_write(rig->store, batch, &policy, &error);
        g_assert_no_error(error);
        store_batch_free(batch);
    }
    return rig;
}

static void rig_free(struct rig *rig)
{
    store_close(rig->store);
    g_unlink(rig->path);
    g_rmdir(rig->folder);
    snapshot_unref(rig->fabric);
    g_rand_free(rig->random);
    g_free(rig->path);
    g_free(rig->folder);
    g_free(rig);
}

struct reader {
    struct rig *rig;
    unsigned port, counter; /* the latter an index into COUNTERS */
    int64_t last_us;
    unsigned points;
};

/* That the point holds exactly the sweeps since the last. */
static void check_point(void *context, const struct history_point *point)
{
    struct reader *reader = context;
    unsigned __int128 sum = 0;
    uint64_t span_ms = 0;
    double peak = 0;
    for (unsigned sweep = 0; sweep < SWEEPS; sweep++) {
        const struct written *written = &reader->rig->ports[sweep][reader->port];
        int64_t at_us = reader->rig->at_us[sweep];
        if (!written->known || at_us <= reader->last_us || at_us > point->at_us)
            continue;
        sum += written->value[reader->counter];
        span_ms += written->span_ms;
        peak = fmax(peak, written->value[reader->counter] * 1e3 / written->span_ms);
    }
    g_assert_cmpint(point->at_us, >=, reader->last_us);
    g_assert_cmpint(point->known, ==, span_ms > 0);
    g_assert_cmpuint(point->increase, ==, MIN(sum, UINT64_MAX));
    g_assert_cmpuint(point->span_ms, ==, span_ms);
    g_assert_cmpfloat(fabs(rollup_peak_per_second(point->peak) - peak), <=, peak / 8000);
    reader->last_us = point->at_us;
    reader->points++;
}

static unsigned check_range(struct rig *rig, struct time_range range, enum resolution coarsest)
{
    struct database *database = store_database(rig->store);
    g_auto(HistoryPlan) plan = {0};
    history_plan(&plan, database, range, coarsest);
    g_assert_cmpint(plan.range.to_us, >=, range.to_us);
    g_assert_cmpint(plan.range.from_us, <=,
                    MAX(range.from_us, layout_horizon(database, RESOLUTION_DAY)));
    if (range.from_us >=
        MAX(layout_horizon(database, RESOLUTION_SWEEP), layout_horizon(database, RESOLUTION_DAY)))
        g_assert_cmpmem(&plan.range, sizeof range, &range, sizeof range);

    struct reader whole = {rig, g_rand_int_range(rig->random, 0, PORTS),
                           g_rand_int_range(rig->random, 0, COUNTERS_USED), plan.range.from_us};
    struct reader by_point = whole;
    enum counter counter = COUNTERS[whole.counter];
    uint32_t series = series_find(database, snapshot_port_key(rig->fabric, whole.port));
    history_read_counter(database, &plan, series, counter, check_point, &by_point);
    check_point(&by_point, &(struct history_point){plan.range.to_us}); /* nothing was left out */

    struct rollup totals;
    unsigned row = series % BLOCK_ROWS;
    history_read_chunk(database, &plan, series / BLOCK_ROWS, COLUMN_BIT(counter), &totals);
    check_point(&whole, &(struct history_point){
                            plan.range.to_us, false, block_knows(&totals.sums, counter, row),
                            block_value(&totals.sums, counter, row),
                            block_value(&totals.sums, block_span_column(counter), row),
                            block_value(&totals.peaks, counter, row)});
    return by_point.points - 1;
}

/* At a sweep, just beside one, or at the start of its period. */
static int64_t random_time(struct rig *rig)
{
    int64_t at_us = rig->at_us[g_rand_int_range(rig->random, 0, SWEEPS)];
    int64_t period_us = layout_period_us[g_rand_int_range(rig->random, 0, RESOLUTION_COUNT)];
    return at_us - at_us % period_us + g_rand_int_range(rig->random, -1, 2);
}

static void check_everything(struct rig *rig)
{
    database_begin(store_database(rig->store));
    for (int round = 0; round < 400; round++) {
        int64_t a = random_time(rig), b = round % 5 ? random_time(rig) : 2 * START_US;
        check_range(rig, (struct time_range){MIN(a, b), MAX(a, b)}, round % RESOLUTION_COUNT);
    }
    g_assert_true(database_finish(store_database(rig->store), NULL));
}

static const int64_t YEAR_US = 365 * G_TIME_SPAN_DAY;

static void test_every_resolution(void)
{
    struct rig *rig =
        rig_new((struct store_policy){G_TIME_SPAN_MINUTE, 10, {YEAR_US}}, (struct jump){0});
    check_everything(rig);
    struct time_range all = {0, 2 * START_US};
    g_assert_cmpuint(check_range(rig, all, RESOLUTION_SWEEP), ==, SWEEPS);
    g_assert_cmpuint(check_range(rig, all, RESOLUTION_DAY), <, 3 * BLOCK_ROWS + 60);
    rig_free(rig);
}

static void test_a_clock_that_was_ahead(void)
{
    unsigned first = g_test_rand_int_range(1, 400);
    /* Shorter or longer than the stretch lasts: from five minutes to days. */
    int64_t by_us =
        g_test_rand_int_range(1, g_test_rand_bit() ? 24 : 1000) * (5 * G_TIME_SPAN_MINUTE);
    struct jump jump = {first, first + g_test_rand_int_range(1, 300), by_us};
    struct rig *rig = rig_new((struct store_policy){G_TIME_SPAN_MINUTE, 10, {YEAR_US}}, jump);
    check_everything(rig);
    g_assert_cmpuint(check_range(rig, (struct time_range){0, 2 * START_US}, RESOLUTION_SWEEP), ==,
                     SWEEPS);
    rig_free(rig);
}

static void test_retention_by_age(void)
{
    const int64_t hour_us = G_TIME_SPAN_HOUR;
    struct store_policy policy = {
        G_TIME_SPAN_MINUTE, 10, {2 * hour_us, 8 * hour_us, 16 * hour_us, 24 * hour_us}};
    struct rig *rig = rig_new(policy, (struct jump){0});
    check_everything(rig);
    for (enum resolution resolution = 0; resolution < RESOLUTION_COUNT; resolution++) {
        int64_t horizon_us = layout_horizon(store_database(rig->store), resolution);
        g_assert_cmpint(horizon_us, <=, rig->at_us[SWEEPS - 1] - policy.keep_us[resolution]);
        g_assert_cmpint(horizon_us, >, resolution == RESOLUTION_DAY ? 0 : START_US);
    }
    rig_free(rig);
}

static void test_the_finest_goes_first(void)
{
    struct store_policy policy = {G_TIME_SPAN_MINUTE, 2.0 / 1024, {YEAR_US}};
    struct rig *rig = rig_new(policy, (struct jump){0});
    struct database *database = store_database(rig->store);
    check_everything(rig);
    g_assert_cmpint(layout_horizon(database, RESOLUTION_SWEEP), >, START_US);
    g_assert_cmpint(layout_horizon(database, RESOLUTION_HOUR), ==, 0);
    g_assert_cmpint(database_integer(database, "PRAGMA page_count", "") *
                        database_integer(database, "PRAGMA page_size", ""),
                    <=, policy.max_gib * (1 << 30));
    rig_free(rig);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/history/blocks-are-lossless", test_blocks_are_lossless);
    g_test_add_func("/history/every-resolution", test_every_resolution);
    g_test_add_func("/history/a-clock-that-was-ahead", test_a_clock_that_was_ahead);
    g_test_add_func("/history/retention-by-age", test_retention_by_age);
    g_test_add_func("/history/the-finest-goes-first", test_the_finest_goes_first);
    return g_test_run();
}
