#include "store/codec.h"

#include <string.h>

enum { RATIO_BITS = 24, VARINT_MAX_BYTES = 10, COLUMN_MAX_BYTES = BLOCK_ROWS * sizeof(uint64_t) };
enum { READING_MAX_BYTES = (2 * COUNTER_COUNT + COUNTER_GROUP_COUNT + 5) * VARINT_MAX_BYTES };
enum { BLOCK_MAX_BYTES = (COLUMN_COUNT + 1) * (4 * VARINT_MAX_BYTES + COLUMN_MAX_BYTES) };

/* Each put function returns where it stopped. */
static uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = value | 0x80;
    *at++ = value;
    return at;
}

static uint64_t get_varint(struct packed *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at != in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

static uint64_t get_at_most(struct packed *in, uint64_t most)
{
    uint64_t value = get_varint(in);
    in->failed |= value > most;
    return in->failed ? 0 : value;
}

static uint64_t get_counters(struct packed *in)
{
    return get_at_most(in, COUNTER_BIT(COUNTER_COUNT) - 1);
}

static uint8_t *put_sparse(uint8_t *at, const uint64_t values[COUNTER_COUNT], uint64_t nonzero)
{
    at = put_varint(at, nonzero);
    FOR_EACH_BIT (counter, nonzero)
        at = put_varint(at, values[counter]);
    return at;
}

static void get_sparse(struct packed *in, uint64_t values[COUNTER_COUNT])
{
    FOR_EACH_BIT (counter, get_counters(in))
        values[counter] = get_varint(in);
}

static uint8_t *put_totals(uint8_t *at, const struct reading *reading)
{
    uint64_t raw[COUNTER_COUNT], carried[COUNTER_COUNT], has_raw = 0, has_carried = 0;
    FOR_EACH_BIT (counter, reading->has_total) {
        raw[counter] = reading_raw(reading, counter);
        carried[counter] = reading_total(reading, counter) - raw[counter];
        has_raw |= (uint64_t)(raw[counter] != 0) << counter;
        has_carried |= (uint64_t)(carried[counter] != 0) << counter;
    }
    return put_sparse(put_sparse(at, raw, has_raw), carried, has_carried);
}

void codec_put_reading(GByteArray *out, const struct reading *reading, int64_t wall_minus_steady_us)
{
    uint8_t bytes[READING_MAX_BYTES], *at = put_varint(bytes, reading->has_total);
    if (reading->has_total) {
        at = put_varint(at, reading->wide);
        at = put_varint(at, reading_in_state(reading, COUNTER_UNSUPPORTED));
        for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
            at = put_varint(at, reading->read_at_us[group] + wall_minus_steady_us);
        at = put_totals(at, reading);
    }
    g_byte_array_append(out, bytes, at - bytes);
}

void codec_get_reading(struct packed *in, struct reading *reading, int64_t wall_minus_steady_us)
{
    *reading = (struct reading){.has_total = get_counters(in)};
    if (!reading->has_total)
        return;
    reading->wanted = true;
    reading->wide = get_counters(in);
    FOR_EACH_BIT (counter, get_counters(in))
        reading->state[counter] = COUNTER_UNSUPPORTED;
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        reading->read_at_us[group] = get_varint(in) - wall_minus_steady_us;
    uint64_t raw[COUNTER_COUNT] = {0}, carried[COUNTER_COUNT] = {0};
    get_sparse(in, raw);
    get_sparse(in, carried);
    FOR_EACH_BIT (counter, reading->has_total)
        reading_set_total(reading, counter, raw[counter], raw[counter] + carried[counter]);
}

/* Columns are stored in an order that puts each after those that it refers to. */
static unsigned stored_column(unsigned place)
{
    switch (place) {
    case COUNTER_UNICAST_TRANSMIT_PACKETS:
    case COUNTER_UNICAST_RECEIVE_PACKETS:
        return place + 2;
    case COUNTER_MULTICAST_TRANSMIT_PACKETS:
    case COUNTER_MULTICAST_RECEIVE_PACKETS:
        return place - 2;
    default:
        return place;
    }
}

/* A column refers to one other, less a second; COLUMN_COUNT stands for none. */
struct reference {
    unsigned column, less;
};

/* The traffic counters come in pairs, transmit then receive. */
static struct reference reference_of(unsigned column)
{
    if (column == COLUMN_HEALTH_MS || column == COLUMN_CAPACITY)
        return (struct reference){COLUMN_TRAFFIC_MS, COLUMN_COUNT};
    unsigned side = column % 2;
    switch (column - side) {
    case COUNTER_TRANSMIT_PACKETS:
        return (struct reference){COUNTER_TRANSMIT_DATA + side, COLUMN_COUNT};
    case COUNTER_MULTICAST_TRANSMIT_PACKETS:
        return (struct reference){COUNTER_TRANSMIT_PACKETS + side, COLUMN_COUNT};
    case COUNTER_UNICAST_TRANSMIT_PACKETS:
        return (struct reference){COUNTER_TRANSMIT_PACKETS + side,
                                  COUNTER_MULTICAST_TRANSMIT_PACKETS + side};
    default:
        return (struct reference){COLUMN_COUNT, COLUMN_COUNT};
    }
}

static uint64_t with_references(uint64_t columns)
{
    for (uint64_t added = columns; added;) {
        uint64_t before = columns;
        FOR_EACH_BIT (column, added)
            columns |=
                COLUMN_BIT(reference_of(column).column) | COLUMN_BIT(reference_of(column).less);
        added = columns & ~before;
    }
    return columns;
}

/* Arithmetic wraps, so any ratio is lossless; a poor one only costs bits. */
struct predictor {
    const uint64_t *values, *less;
    uint64_t ratio;
};

static const uint64_t *values_or_zeros(const struct block *block, unsigned column)
{
    static const uint64_t zeros[BLOCK_ROWS];
    return block->filled & COLUMN_BIT(column) ? block->value[column] : zeros;
}

static struct predictor predictor_of(const struct block *block, unsigned column, uint64_t ratio)
{
    struct reference reference = reference_of(column);
    return (struct predictor){values_or_zeros(block, reference.column),
                              values_or_zeros(block, reference.less), ratio};
}

static uint64_t predict(const struct predictor *predictor, unsigned row)
{
    uint64_t reference = predictor->values[row] - predictor->less[row];
    return (unsigned __int128)reference * predictor->ratio >> RATIO_BITS;
}

static uint64_t mean_ratio(const struct block *block, unsigned column)
{
    if (reference_of(column).column == COLUMN_COUNT)
        return 0;
    struct predictor predictor = predictor_of(block, column, 0);
    unsigned __int128 values = 0, references = 0;
    FOR_EACH_BIT (row, block->known[column]) {
        values += block->value[column][row];
        references += predictor.values[row] - predictor.less[row];
    }
    return references ? ((values << RATIO_BITS) + references / 2) / references : 0;
}

struct frame {
    uint64_t ratio;
    int64_t base;
    unsigned width, count;
    uint64_t residuals[BLOCK_ROWS];
};

static void fit(struct frame *frame, const struct block *block, unsigned column, uint64_t ratio)
{
    struct predictor predictor = predictor_of(block, column, ratio);
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    unsigned count = 0;
    FOR_EACH_BIT (row, block->known[column]) {
        int64_t residual = block->value[column][row] - (ratio ? predict(&predictor, row) : 0);
        frame->residuals[count++] = residual;
        lowest = MIN(lowest, residual);
        highest = MAX(highest, residual);
    }
    uint64_t range = (uint64_t)highest - (uint64_t)lowest;
    frame->ratio = ratio;
    frame->base = lowest;
    frame->width = range ? g_bit_storage(range) : 0;
    frame->count = count;
}

static void put_word(uint8_t *at, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    memcpy(at, &word, sizeof word);
}

static uint64_t get_word(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

static uint8_t *put_frame(uint8_t *at, const struct frame *frame)
{
    const uint64_t base = frame->base;
    const unsigned width = frame->width, count = width ? frame->count : 0;
    at = put_varint(at, frame->ratio);
    at = put_varint(at, base << 1 ^ -(uint64_t)(frame->base < 0));
    at = put_varint(at, width);
    uint64_t word = 0;
    unsigned used = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t bits = frame->residuals[i] - base;
        word |= bits << used;
        if ((used += width) >= 64) {
            put_word(at, word);
            at += sizeof word;
            used -= 64;
            word = used ? bits >> (width - used) : 0;
        }
    }
    put_word(at, word);
    return at + (used + 7) / 8;
}

static uint8_t *put_column(uint8_t *at, const struct block *block, unsigned column)
{
    struct frame plain, predicted;
    uint64_t ratio = mean_ratio(block, column);
    fit(&plain, block, column, 0);
    if (ratio)
        fit(&predicted, block, column, ratio);
    return put_frame(at, ratio && predicted.width < plain.width ? &predicted : &plain);
}

static void get_column(struct packed *in, struct block *block, unsigned column, bool wanted)
{
    uint64_t ratio = get_varint(in), zigzag = get_varint(in), width = get_at_most(in, 64);
    size_t length = (width * __builtin_popcountll(block->known[column]) + 7) / 8;
    in->failed |= length > (size_t)(in->end - in->at);
    if (in->failed)
        return;
    in->at += length;
    if (!wanted)
        return;

    /* With room to read whole words past the end. */
    uint8_t bytes[COLUMN_MAX_BYTES + 2 * sizeof(uint64_t)];
    memset(mempcpy(bytes, in->at - length, length), 0, 2 * sizeof(uint64_t));
    struct predictor predictor = predictor_of(block, column, ratio);
    uint64_t base = zigzag >> 1 ^ -(zigzag & 1), mask = ((unsigned __int128)1 << width) - 1;
    uint64_t *values = block_column(block, column), bit = 0;
    FOR_EACH_BIT (row, block->known[column]) {
        uint64_t bits = get_word(bytes + bit / 8) >> bit % 8;
        if (width > 56 && bit % 8)
            bits |= (uint64_t)bytes[bit / 8 + 8] << (64 - bit % 8);
        values[row] = base + (bits & mask) + (ratio ? predict(&predictor, row) : 0);
        bit += width;
    }
}

static uint64_t all_rows(const struct block *block)
{
    return ((unsigned __int128)1 << block->rows) - 1;
}

static bool is_zero(const struct block *block, unsigned column)
{
    FOR_EACH_BIT (row, block->known[column])
        if (block->value[column][row])
            return false;
    return true;
}

void codec_put_block(GByteArray *out, const struct block *block)
{
    uint64_t ever = 0, sometimes = 0, nonzero = 0, last_pattern = 0;
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        ever |= block->known[column] ? COLUMN_BIT(column) : 0;
        sometimes |= block->known[column] != all_rows(block) ? ever & COLUMN_BIT(column) : 0;
    }
    FOR_EACH_BIT (column, block->filled)
        nonzero |= is_zero(block, column) ? 0 : COLUMN_BIT(column);

    uint8_t bytes[BLOCK_MAX_BYTES], *at = put_varint(bytes, block->rows);
    at = put_varint(put_varint(put_varint(at, ever), sometimes), nonzero);
    /* Columns mostly go unknown together, so each pattern is stored against the one before. */
    FOR_EACH_BIT (column, sometimes) {
        at = put_varint(at, block->known[column] ^ last_pattern);
        last_pattern = block->known[column];
    }
    for (unsigned place = 0; place < COLUMN_COUNT; place++)
        if (nonzero & COLUMN_BIT(stored_column(place)))
            at = put_column(at, block, stored_column(place));
    g_byte_array_append(out, bytes, at - bytes);
}

void codec_get_block(struct packed *in, struct block *block, uint64_t wanted)
{
    block_clear(block, get_at_most(in, BLOCK_ROWS));
    uint64_t ever = get_at_most(in, ALL_COLUMNS), sometimes = get_at_most(in, ALL_COLUMNS);
    uint64_t nonzero = get_at_most(in, ALL_COLUMNS), pattern = 0;
    FOR_EACH_BIT (column, ever & ~sometimes)
        block->known[column] = all_rows(block);
    FOR_EACH_BIT (column, sometimes)
        block->known[column] = pattern ^= get_at_most(in, all_rows(block));
    wanted = with_references(wanted & nonzero);
    for (unsigned place = 0; place < COLUMN_COUNT; place++) {
        unsigned column = stored_column(place);
        if (nonzero & COLUMN_BIT(column))
            get_column(in, block, column, wanted & COLUMN_BIT(column));
    }
    if (in->failed)
        block_clear(block, 0);
}
