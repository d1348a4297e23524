#include "model/reading.h"

#include <math.h>
#include <string.h>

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
    memset(reading->delta, 0, sizeof reading->delta);
}

static void advance_counter(struct reading *reading, enum counter counter, uint64_t value,
                            bool wide)
{
    uint64_t bit = COUNTER_BIT(counter), before = reading->raw[counter];
    uint64_t maximum = wide ? UINT64_MAX : (UINT64_C(1) << counter_table[counter].narrow_bits) - 1;
    /* A counter and its wider twin are cleared apart, so one cannot be subtracted from the other.
     */
    bool comparable = reading->has_total & bit && wide == !!(reading->wide & bit) &&
                      reading->state[counter] != COUNTER_UNSUPPORTED;
    /* Counters stop at their maximum and never wrap: a fall is a clear or a reboot. */
    bool fell = comparable && value < before;

    reading->state[counter] = value == maximum ? COUNTER_SATURATED
                              : fell           ? COUNTER_RESET
                                               : COUNTER_OK;
    if (!(reading->has_total & bit)) {
        reading->total[counter] = value;
    } else if (comparable && (fell || before != maximum) && value != UINT64_MAX) {
        uint64_t delta = fell ? value : value - before;
        reading->delta[counter] = delta;
        reading->has_delta |= bit;
        if (__builtin_add_overflow(reading->total[counter], delta, &reading->total[counter]))
            reading->total[counter] = UINT64_MAX;
    }
    reading->raw[counter] = value;
    reading->has_total |= bit;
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
            advance_counter(reading, counter, sample->value[counter],
                            sample->wide & COUNTER_BIT(counter));
        else
            reading->state[counter] = COUNTER_UNSUPPORTED;
    }
    if (reading->has_delta != deltas_before && now_us > reading->read_at_us[group])
        reading->interval_us[group] = now_us - reading->read_at_us[group];
    reading->read_at_us[group] = now_us;
    reading->wanted = true;
}

uint64_t reading_in_state(const struct reading *reading, enum counter_state state)
{
    uint64_t counters = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (reading->state[counter] == state)
            counters |= COUNTER_BIT(counter);
    return counters;
}

struct throughput reading_throughput(const struct reading *reading, enum counter counter,
                                     struct rate rate)
{
    double seconds = reading->interval_us[COUNTER_GROUP_TRAFFIC] / 1e6;
    if (reading->state[counter] != COUNTER_OK || !(reading->has_delta & COUNTER_BIT(counter)) ||
        seconds <= 0)
        return (struct throughput){THROUGHPUT_UNKNOWN, NAN, NAN};

    double bytes = (double)reading->delta[counter] * counter_table[counter].scale;
    double capacity = rate_gbps(rate) * 1e9 / 8;
    if (capacity <= 0)
        return (struct throughput){THROUGHPUT_VALID, bytes / seconds, NAN};
    if (bytes > capacity * CAPACITY_MARGIN * (seconds + STAMP_ERROR_SECONDS))
        return (struct throughput){THROUGHPUT_IMPOSSIBLE, NAN, NAN};
    return (struct throughput){THROUGHPUT_VALID, bytes / seconds,
                               fmin(bytes / seconds / capacity, 1)};
}
