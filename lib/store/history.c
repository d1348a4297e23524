#include "store/history.h"

enum piece_kind { PIECE_ROLLUP, PIECE_CLOSED_SWEEP, PIECE_OPEN_SWEEP };

struct piece {
    int64_t at_us;
    int64_t place; /* the id of a roll-up's first chunk, or a sweep's block */
    uint8_t kind, position;
    bool follows_gap;
};

struct planner {
    struct database *database;
    GArray *pieces;
    int64_t open_block;
    int64_t rolled_to_us; /* the roll-ups hold every sweep up to here, and no later one */
};

static void add_sweeps(struct planner *planner, struct time_range range)
{
    sqlite3_stmt *row = database_query(
        planner->database,
        "SELECT at, block, position, follows_gap FROM sweep WHERE at > ? AND at <= ? ORDER BY at",
        "ii", range.from_us, range.to_us);
    while (database_next(planner->database, row)) {
        int64_t block = sqlite3_column_int64(row, 1);
        struct piece piece = {sqlite3_column_int64(row, 0), block,
                              block == planner->open_block ? PIECE_OPEN_SWEEP : PIECE_CLOSED_SWEEP,
                              (unsigned)sqlite3_column_int(row, 2) % BLOCK_ROWS,
                              sqlite3_column_int(row, 3)};
        g_array_append_val(planner->pieces, piece);
    }
}

static int64_t round_down(int64_t at_us, enum resolution resolution)
{
    return at_us - at_us % layout_period_us[resolution];
}

static int64_t round_up(int64_t at_us, enum resolution resolution)
{
    return round_down(at_us + layout_period_us[resolution] - 1, resolution);
}

/* The range must end by rolled_to_us. One that ends there can use the periods still in progress. */
static void cover(struct planner *planner, struct time_range range, enum resolution resolution)
{
    if (range.from_us >= range.to_us)
        return;
    if (resolution == RESOLUTION_SWEEP) {
        add_sweeps(planner, range);
        return;
    }
    int64_t length_us = layout_period_us[resolution],
            start_us = round_up(range.from_us, resolution);
    int64_t end_us =
        (range.to_us == planner->rolled_to_us ? round_up : round_down)(range.to_us, resolution);
    if (start_us >= end_us) {
        cover(planner, range, resolution - 1);
        return;
    }
    cover(planner, (struct time_range){range.from_us, start_us}, resolution - 1);
    for (int64_t period = start_us / length_us;
         (period = layout_next_period(planner->database, resolution, period)) < end_us / length_us;
         period++) {
        struct piece piece = {MIN((period + 1) * length_us, range.to_us),
                              layout_rollup_id(resolution, period, 0), PIECE_ROLLUP};
        g_array_append_val(planner->pieces, piece);
    }
    cover(planner, (struct time_range){end_us, range.to_us}, resolution - 1);
}

static enum resolution finest_after(struct database *database, int64_t at_us)
{
    enum resolution resolution = RESOLUTION_SWEEP;
    while (resolution < RESOLUTION_DAY && layout_horizon(database, resolution) > at_us)
        resolution++;
    return resolution;
}

/* An end can lie within a period only if finer history is kept from that period's start. */
static int64_t end_for(struct database *database, int64_t to_us, enum resolution resolution)
{
    while (resolution > RESOLUTION_SWEEP &&
           layout_horizon(database, resolution - 1) <= round_down(to_us, resolution))
        resolution--;
    return round_up(to_us, resolution);
}

static void fit_to_what_is_kept(struct history_plan *plan, struct database *database,
                                struct time_range range)
{
    range.from_us = CLAMP(layout_horizon(database, RESOLUTION_DAY), range.from_us, range.to_us);
    if (range.from_us < range.to_us) {
        plan->finest = finest_after(database, range.from_us);
        range.from_us = round_down(range.from_us, plan->finest);
        range.to_us = end_for(database, range.to_us, plan->finest);
    }
    plan->range = range;
}

void history_plan(struct history_plan *plan, struct database *database, struct time_range range,
                  enum resolution coarsest)
{
    *plan = (struct history_plan){.pieces = g_array_new(FALSE, FALSE, sizeof(struct piece))};
    fit_to_what_is_kept(plan, database, range);
    range = plan->range;
    struct planner planner = {database, plan->pieces,
                              database_integer(database, "SELECT max(block) FROM sweep", "")};
    planner.rolled_to_us = database_integer(
        database, "SELECT min(at) - 1 FROM sweep WHERE block = ?", "i", planner.open_block);
    int64_t split_us = CLAMP(planner.rolled_to_us, range.from_us, range.to_us);
    cover(&planner, (struct time_range){range.from_us, split_us}, MAX(coarsest, plan->finest));
    add_sweeps(&planner, (struct time_range){split_us, range.to_us});
}

void history_plan_clear(struct history_plan *plan)
{
    g_clear_pointer(&plan->pieces, g_array_unref);
}

static const struct piece *piece_at(const struct history_plan *plan, unsigned index)
{
    return &g_array_index(plan->pieces, struct piece, index);
}

/* Whether the piece is in the same closed block as the one before it. */
static bool continues_block(const struct history_plan *plan, unsigned index)
{
    return index && index < plan->pieces->len &&
           piece_at(plan, index)->kind == PIECE_CLOSED_SWEEP &&
           piece_at(plan, index - 1)->kind == PIECE_CLOSED_SWEEP &&
           piece_at(plan, index - 1)->place == piece_at(plan, index)->place;
}

static void add_closed_block(struct database *database, int64_t first_id, uint64_t positions,
                             uint64_t wanted, struct rollup *totals)
{
    struct block sweeps;
    for (unsigned row = 0; row < BLOCK_ROWS; row++) {
        layout_read_closed(database, first_id + row, wanted, &sweeps);
        rollup_add_port(totals, row, &sweeps, positions);
    }
}

void history_read_chunk(struct database *database, const struct history_plan *plan, uint32_t chunk,
                        uint64_t wanted_columns, struct rollup *totals)
{
    struct rollup read;
    uint64_t positions = 0;
    wanted_columns |= COLUMN_BIT(COLUMN_TRAFFIC_MS) | COLUMN_BIT(COLUMN_HEALTH_MS);
    rollup_clear(totals);
    for (unsigned i = 0; i < plan->pieces->len; i++) {
        const struct piece *piece = piece_at(plan, i);
        if (piece->kind == PIECE_ROLLUP) {
            layout_read_rollup(database, piece->place + chunk, wanted_columns, &read);
            rollup_add(totals, &read);
        } else if (piece->kind == PIECE_OPEN_SWEEP) {
            layout_read_open(database, layout_open_id(piece->position, chunk), wanted_columns,
                             &read.sums);
            rollup_add_sweep(totals, &read.sums);
        } else {
            positions = (continues_block(plan, i) ? positions : 0) | UINT64_C(1) << piece->position;
            if (!continues_block(plan, i + 1))
                add_closed_block(database, layout_block_id(piece->place, chunk * BLOCK_ROWS),
                                 positions, wanted_columns, totals);
        }
    }
}

void history_read_counter(struct database *database, const struct history_plan *plan,
                          uint32_t series, enum counter counter, history_visitor *visit,
                          void *context)
{
    struct rollup read;
    unsigned span = block_span_column(counter);
    uint64_t wanted = COLUMN_BIT(counter) | COLUMN_BIT(span);
    rollup_clear(&read);
    for (unsigned i = 0; i < plan->pieces->len; i++) {
        const struct piece *piece = piece_at(plan, i);
        unsigned row = piece->kind == PIECE_CLOSED_SWEEP ? piece->position : series % BLOCK_ROWS;
        if (series == NO_INDEX)
            row = 0;
        else if (piece->kind == PIECE_ROLLUP)
            layout_read_rollup(database, piece->place + series / BLOCK_ROWS, wanted, &read);
        else if (piece->kind == PIECE_OPEN_SWEEP)
            layout_read_open(database, layout_open_id(piece->position, series / BLOCK_ROWS), wanted,
                             &read.sums);
        else if (!continues_block(plan, i))
            layout_read_closed(database, layout_block_id(piece->place, series), wanted, &read.sums);

        struct history_point point = {
            piece->at_us, piece->follows_gap, block_knows(&read.sums, counter, row),
            block_value(&read.sums, counter, row), block_value(&read.sums, span, row)};
        point.peak = piece->kind == PIECE_ROLLUP ? block_value(&read.peaks, counter, row)
                                                 : rollup_peak(point.increase, point.span_ms);
        visit(context, &point);
    }
}
