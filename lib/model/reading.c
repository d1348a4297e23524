#include "model/reading.h"

#include <math.h>
#include <string.h>

enum { FLIT_BYTES = 8 };

/* A reply is stamped on arrival, which can be this long after the device sampled its counters. */
static const double STAMP_ERROR_SECONDS = 0.25;
/* Data rates are nominal; line coding leaves a little more. */
static const double CAPACITY_MARGIN = 1.05;

const char *const counter_state_names[COUNTER_STATE_COUNT] = {
    [COUNTER_UNREACHABLE] = "unreachable",
    [COUNTER_OK] = "ok",
    [COUNTER_UNSUPPORTED] = "unsupported",
    [COUNTER_SATURATED] = "saturated",
    [COUNTER_RESET] = "reset",
};

void reading_expire(struct reading *reading)
{
    reading->has_delta = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (reading->state[counter] != COUNTER_UNSUPPORTED)
            reading->state[counter] = COUNTER_UNREACHABLE;
    memset(reading->interval_us, 0, sizeof reading->interval_us);
}

struct reading reading_copy(const struct reading *reading)
{
    if (reading->quiet)
        g_atomic_ref_count_inc(&reading->quiet->references);
    return *reading;
}

static void release(struct quiet_counts *quiet)
{
    if (quiet && g_atomic_ref_count_dec(&quiet->references))
        g_free(quiet);
}

void reading_clear(struct reading *reading)
{
    release(reading->quiet);
    *reading = (struct reading){0};
}

unsigned quiet_counts_place(const struct quiet_counts *quiet, enum counter counter,
                            enum count_part part)
{
    unsigned place = __builtin_popcount(quiet->held[part] & (COUNTER_BIT(counter) - 1));
    for (enum count_part earlier = 0; earlier < part; earlier++)
        place += __builtin_popcount(quiet->held[earlier]);
    return place;
}

/* A copy in which one value is replaced, added, or left out for being zero. */
static struct quiet_counts *copy_with(const struct quiet_counts *old, enum counter counter,
                                      enum count_part part, uint64_t value)
{
    unsigned before = quiet_counts_place(old, counter, part);
    unsigned rest = quiet_counts_place(old, counter + 1, part);
    unsigned after = quiet_counts_place(old, COUNTER_COUNT, COUNT_PARTS - 1) - rest;
    struct quiet_counts *copy = g_malloc(sizeof *copy + (before + !!value + after) * sizeof value);
    g_atomic_ref_count_init(&copy->references);
    memcpy(copy->held, old->held, sizeof copy->held);
    copy->held[part] &= ~COUNTER_BIT(counter);
    uint64_t *at = mempcpy(copy->values, old->values, before * sizeof value);
    if (value) {
        copy->held[part] |= COUNTER_BIT(counter);
        *at++ = value;
    }
    memcpy(at, old->values + rest, after * sizeof value);
    return copy;
}

static void change_quiet(struct reading *reading, enum counter counter, enum count_part part,
                         uint64_t value)
{
    static const struct quiet_counts none;
    struct quiet_counts *old = reading->quiet;
    if (value && old && old->held[part] & COUNTER_BIT(counter) &&
        g_atomic_ref_count_compare(&old->references, 1)) {
        old->values[quiet_counts_place(old, counter, part)] = value;
        return;
    }
    reading->quiet = copy_with(old ? old : &none, counter, part, value);
    release(old);
}

static inline void put(struct reading *reading, enum counter counter, enum count_part part,
                       uint64_t value)
{
    if (count_is_busy(counter, part))
        reading->busy[count_busy_place(counter)][part] = value;
    else if (value != reading_part(reading, counter, part))
        change_quiet(reading, counter, part, value);
}

void reading_set_total(struct reading *reading, enum counter counter, uint64_t raw, uint64_t total)
{
    put(reading, counter, COUNT_RAW, raw);
    put(reading, counter, COUNT_CARRIED, total - raw);
    reading->has_total |= COUNTER_BIT(counter);
}

void reading_set_delta(struct reading *reading, enum counter counter, uint64_t delta)
{
    put(reading, counter, COUNT_DELTA, delta);
    reading->has_delta |= COUNTER_BIT(counter);
}

void sample_add_omni_path(struct sample *sample, enum counter counter, uint64_t value)
{
    bool is_data = counter == COUNTER_TRANSMIT_DATA || counter == COUNTER_RECEIVE_DATA;
    unsigned ticks = is_data ? FLIT_BYTES / counter_table[counter].scale : 1;
    sample->kind = FABRIC_OMNI_PATH;
    sample->present |= COUNTER_BIT(counter);
    sample->value[counter] = value > UINT64_MAX / ticks ? UINT64_MAX : value * ticks;
}

static uint64_t maximum_in(const struct sample *sample, enum counter counter)
{
    unsigned bits = sample->kind == FABRIC_OMNI_PATH      ? counter_table[counter].opa_bits
                    : sample->wide & COUNTER_BIT(counter) ? 64
                                                          : counter_table[counter].narrow_bits;
    return bits == 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static void advance_counter(struct reading *reading, enum counter counter,
                            const struct sample *sample)
{
    uint64_t bit = COUNTER_BIT(counter), value = sample->value[counter];
    uint64_t before = reading_raw(reading, counter), total = reading_total(reading, counter);
    uint64_t maximum = maximum_in(sample, counter);
    bool wide = sample->wide & bit;
    /* A counter and its wider twin are cleared apart, so one cannot be subtracted from the other.
     */
    bool comparable = reading->has_total & bit && wide == !!(reading->wide & bit) &&
                      reading->state[counter] != COUNTER_UNSUPPORTED;
    /* Counters stop at their maximum and never wrap: a fall is a clear or a reboot. */
    bool fell = comparable && value < before;

    reading->state[counter] = value == maximum ? COUNTER_SATURATED
                              : fell           ? COUNTER_RESET
                                               : COUNTER_OK;
    uint64_t delta = 0;
    if (!(reading->has_total & bit)) {
        total = value;
    } else if (comparable && (fell || before != maximum) && value != UINT64_MAX) {
        delta = fell ? value : value - before;
        reading->has_delta |= bit;
        if (__builtin_add_overflow(total, delta, &total))
            total = UINT64_MAX;
    }
    reading_set_total(reading, counter, value, total);
    put(reading, counter, COUNT_DELTA, delta);
    reading->wide = wide ? reading->wide | bit : reading->wide & ~bit;
}

void reading_advance(struct reading *reading, enum counter_group group, const struct sample *sample,
                     int64_t now_us)
{
    uint64_t deltas_before = reading->has_delta;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (reading_group(counter) != group)
            continue;
        if (sample->present & COUNTER_BIT(counter))
            advance_counter(reading, counter, sample);
        else
            reading->state[counter] = COUNTER_UNSUPPORTED;
    }
    if (reading->has_delta != deltas_before && now_us > reading->read_at_us[group])
        reading->interval_us[group] = now_us - reading->read_at_us[group];
    reading->read_at_us[group] = now_us;
    reading->wanted = true;
}

bool reading_is_surprised(const struct reading *reading, const struct sample *sample)
{
    /* Three hours of data at 800 Gb/s. */
    static const uint64_t LEAP = UINT64_C(1) << 48;
    uint64_t comparable = sample->present & reading->has_total & ~(sample->wide ^ reading->wide);
    for (; comparable; comparable &= comparable - 1) {
        enum counter counter = __builtin_ctzll(comparable);
        uint64_t value = sample->value[counter], before = reading_raw(reading, counter);
        if (value != before &&
            (value < before || value - before >= LEAP || counter_is_error(counter)))
            return true;
    }
    return false;
}

uint64_t reading_in_state(const struct reading *reading, enum counter_state state)
{
    uint64_t counters = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (reading->state[counter] == state)
            counters |= COUNTER_BIT(counter);
    return counters;
}

struct throughput reading_judge_throughput(double bytes, double seconds, double capacity)
{
    if (!(bytes >= 0 && seconds > 0))
        return (struct throughput){THROUGHPUT_UNKNOWN, NAN, NAN};
    if (!(capacity > 0))
        return (struct throughput){THROUGHPUT_VALID, bytes / seconds, NAN};
    if (bytes > capacity * CAPACITY_MARGIN * (seconds + STAMP_ERROR_SECONDS))
        return (struct throughput){THROUGHPUT_IMPOSSIBLE, NAN, NAN};
    return (struct throughput){THROUGHPUT_VALID, bytes / seconds,
                               fmin(bytes / seconds / capacity, 1)};
}

struct throughput reading_throughput(const struct reading *reading, enum counter counter,
                                     struct rate rate)
{
    bool known = reading->state[counter] == COUNTER_OK && reading->has_delta & COUNTER_BIT(counter);
    return reading_judge_throughput(
        known ? (double)reading_delta(reading, counter) * counter_table[counter].scale : NAN,
        reading->interval_us[COUNTER_GROUP_TRAFFIC] / 1e6, rate_gbps(rate) * 1e9 / 8);
}
