#include "store/codec.h"

#include <string.h>

enum { RATIO_BITS = 24, VARINT_MAX_BYTES = 10 };

static void put_varint(GByteArray *out, uint64_t value)
{
    uint8_t bytes[VARINT_MAX_BYTES], *at = bytes;
    for (; value >= 0x80; value >>= 7)
        *at++ = value | 0x80;
    *at++ = value;
    g_byte_array_append(out, bytes, at - bytes);
}

static uint8_t get_byte(struct packed *in)
{
    in->failed |= in->at == in->end;
    return in->failed ? 0 : *in->at++;
}

static uint64_t get_varint(struct packed *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = get_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

static uint64_t get_mask(struct packed *in)
{
    uint64_t mask = get_varint(in);
    in->failed |= mask >= COUNTER_BIT(COUNTER_COUNT);
    return mask;
}

static void put_sparse(GByteArray *out, const uint64_t values[COUNTER_COUNT])
{
    uint64_t nonzero = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        nonzero |= values[counter] ? COUNTER_BIT(counter) : 0;
    put_varint(out, nonzero);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (values[counter])
            put_varint(out, values[counter]);
}

static void get_sparse(struct packed *in, uint64_t values[COUNTER_COUNT])
{
    uint64_t nonzero = get_mask(in);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        values[counter] = nonzero & COUNTER_BIT(counter) ? get_varint(in) : 0;
}

void codec_put_deltas(GByteArray *out, const struct deltas *deltas)
{
    put_varint(out, deltas->known);
    put_sparse(out, deltas->value);
}

void codec_get_deltas(struct packed *in, struct deltas *deltas)
{
    deltas->known = get_mask(in);
    get_sparse(in, deltas->value);
}

void codec_put_reading(GByteArray *out, const struct reading *reading, int64_t wall_minus_steady_us)
{
    put_varint(out, reading->has_total);
    if (!reading->has_total)
        return;
    put_varint(out, reading->wide);
    put_varint(out, reading_in_state(reading, COUNTER_UNSUPPORTED));
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        put_varint(out, reading->read_at_us[group] + wall_minus_steady_us);
    uint64_t raw[COUNTER_COUNT], carried[COUNTER_COUNT];
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        raw[counter] = reading_raw(reading, counter);
        carried[counter] = reading_total(reading, counter) - raw[counter];
    }
    put_sparse(out, raw);
    put_sparse(out, carried);
}

void codec_get_reading(struct packed *in, struct reading *reading, int64_t wall_minus_steady_us)
{
    *reading = (struct reading){.has_total = get_mask(in)};
    if (!reading->has_total)
        return;
    reading->wanted = true;
    reading->wide = get_mask(in);
    uint64_t unsupported = get_mask(in);
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        reading->read_at_us[group] = get_varint(in) - wall_minus_steady_us;
    uint64_t raw[COUNTER_COUNT], carried[COUNTER_COUNT];
    get_sparse(in, raw);
    get_sparse(in, carried);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (reading->has_total & COUNTER_BIT(counter))
            reading_set_total(reading, counter, raw[counter], raw[counter] + carried[counter]);
        if (unsupported & COUNTER_BIT(counter))
            reading->state[counter] = COUNTER_UNSUPPORTED;
    }
}

/* Columns are stored in an order that puts each after those that it refers to. */
static enum counter column_counter(unsigned column)
{
    switch (column) {
    case COUNTER_UNICAST_TRANSMIT_PACKETS:
    case COUNTER_UNICAST_RECEIVE_PACKETS:
        return column + 2;
    case COUNTER_MULTICAST_TRANSMIT_PACKETS:
    case COUNTER_MULTICAST_RECEIVE_PACKETS:
        return column - 2;
    default:
        return column;
    }
}

/* The traffic counters come in pairs, transmit then receive. */
static uint64_t reference(const struct deltas *deltas, enum counter counter)
{
    unsigned side = counter % 2;
    uint64_t packets = deltas->value[COUNTER_TRANSMIT_PACKETS + side];
    switch (counter - side) {
    case COUNTER_TRANSMIT_PACKETS:
        return deltas->value[COUNTER_TRANSMIT_DATA + side];
    case COUNTER_MULTICAST_TRANSMIT_PACKETS:
        return packets;
    case COUNTER_UNICAST_TRANSMIT_PACKETS:
        return packets - deltas->value[COUNTER_MULTICAST_TRANSMIT_PACKETS + side];
    default:
        return 0;
    }
}

static uint64_t prediction(const struct deltas *deltas, enum counter counter, uint64_t ratio)
{
    return (unsigned __int128)reference(deltas, counter) * ratio >> RATIO_BITS;
}

/* Arithmetic wraps, so any ratio is lossless; a poor one only costs bits. */
struct frame {
    uint64_t ratio;
    int64_t base;
    unsigned width;
};

static struct frame fit(const struct deltas *sweeps, unsigned count, enum counter counter,
                        uint64_t ratio)
{
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (const struct deltas *sweep = sweeps; sweep < sweeps + count; sweep++) {
        if (sweep->known & COUNTER_BIT(counter)) {
            int64_t residual = sweep->value[counter] - prediction(sweep, counter, ratio);
            lowest = MIN(lowest, residual);
            highest = MAX(highest, residual);
        }
    }
    uint64_t range = (uint64_t)highest - (uint64_t)lowest;
    return (struct frame){ratio, lowest, range ? g_bit_storage(range) : 0};
}

static struct frame best_frame(const struct deltas *sweeps, unsigned count, enum counter counter)
{
    unsigned __int128 values = 0, references = 0;
    for (const struct deltas *sweep = sweeps; sweep < sweeps + count; sweep++) {
        values += sweep->value[counter];
        references += sweep->known & COUNTER_BIT(counter) ? reference(sweep, counter) : 0;
    }
    struct frame plain = fit(sweeps, count, counter, 0);
    if (!references)
        return plain;
    struct frame predicted =
        fit(sweeps, count, counter, ((values << RATIO_BITS) + references / 2) / references);
    return predicted.width < plain.width ? predicted : plain;
}

static void put_column(GByteArray *out, const struct deltas *sweeps, unsigned count,
                       enum counter counter)
{
    struct frame frame = best_frame(sweeps, count, counter);
    put_varint(out, frame.ratio);
    put_varint(out, (uint64_t)frame.base << 1 ^ -(uint64_t)(frame.base < 0));
    put_varint(out, frame.width);

    uint8_t bytes[CODEC_BLOCK_SWEEPS * sizeof(uint64_t)], *at = bytes;
    unsigned __int128 pending = 0;
    unsigned pending_bits = 0;
    for (const struct deltas *sweep = sweeps; sweep < sweeps + count; sweep++) {
        if (!(sweep->known & COUNTER_BIT(counter)))
            continue;
        uint64_t bits =
            sweep->value[counter] - prediction(sweep, counter, frame.ratio) - frame.base;
        pending |= (unsigned __int128)bits << pending_bits;
        for (pending_bits += frame.width; pending_bits >= 8; pending_bits -= 8, pending >>= 8)
            *at++ = pending;
    }
    if (pending_bits)
        *at++ = pending;
    g_byte_array_append(out, bytes, at - bytes);
}

static void get_column(struct packed *in, struct deltas *sweeps, unsigned count,
                       enum counter counter)
{
    uint64_t ratio = get_varint(in), zigzag = get_varint(in), width = get_varint(in);
    uint64_t base = zigzag >> 1 ^ -(zigzag & 1);
    in->failed |= width > 64;
    unsigned __int128 pending = 0;
    unsigned pending_bits = 0;
    for (struct deltas *sweep = sweeps; sweep < sweeps + count && !in->failed; sweep++) {
        if (!(sweep->known & COUNTER_BIT(counter)))
            continue;
        for (; pending_bits < width; pending_bits += 8)
            pending |= (unsigned __int128)get_byte(in) << pending_bits;
        uint64_t bits = pending & (((unsigned __int128)1 << width) - 1);
        sweep->value[counter] = base + bits + prediction(sweep, counter, ratio);
        pending >>= width;
        pending_bits -= width;
    }
}

void codec_put_block(GByteArray *out, const struct deltas *sweeps, unsigned count)
{
    g_assert(count <= CODEC_BLOCK_SWEEPS);
    uint64_t ever = 0, always = UINT64_MAX, nonzero = 0;
    for (const struct deltas *sweep = sweeps; sweep < sweeps + count; sweep++) {
        ever |= sweep->known;
        always &= sweep->known;
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
            nonzero |= sweep->value[counter] ? COUNTER_BIT(counter) : 0;
    }
    put_varint(out, ever);
    put_varint(out, ever & ~always);
    put_varint(out, nonzero);
    /* Counters mostly go unknown together, so each pattern is stored against the one before. */
    for (uint64_t counter = 0, last_pattern = 0; counter < COUNTER_COUNT; counter++) {
        if (!(ever & ~always & COUNTER_BIT(counter)))
            continue;
        uint64_t pattern = 0;
        for (unsigned sweep = 0; sweep < count; sweep++)
            pattern |= (sweeps[sweep].known >> counter & 1) << sweep;
        put_varint(out, pattern ^ last_pattern);
        last_pattern = pattern;
    }
    for (unsigned column = 0; column < COUNTER_COUNT; column++)
        if (nonzero & COUNTER_BIT(column_counter(column)))
            put_column(out, sweeps, count, column_counter(column));
}

void codec_get_block(struct packed *in, struct deltas *sweeps, unsigned count)
{
    g_assert(count <= CODEC_BLOCK_SWEEPS);
    uint64_t ever = get_mask(in), sometimes = get_mask(in), nonzero = get_mask(in);
    for (unsigned sweep = 0; sweep < count; sweep++)
        sweeps[sweep] = (struct deltas){.known = ever & ~sometimes};
    for (uint64_t counter = 0, pattern = 0; counter < COUNTER_COUNT; counter++) {
        if (!(sometimes & COUNTER_BIT(counter)))
            continue;
        pattern ^= get_varint(in);
        for (unsigned sweep = 0; sweep < count; sweep++)
            sweeps[sweep].known |= (pattern >> sweep & 1) << counter;
    }
    for (unsigned column = 0; column < COUNTER_COUNT; column++)
        if (nonzero & COUNTER_BIT(column_counter(column)))
            get_column(in, sweeps, count, column_counter(column));
}
