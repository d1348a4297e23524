/*
 * One port's counters, and the arithmetic that turns hardware values into totals and deltas.
 * All counts are in ticks, which for data are four bytes on any fabric; counter_format() scales.
 */
#pragma once

#include "model/counter.h"
#include "model/rate.h"

#include <glib.h>
#include <string.h>

enum counter_state {
    COUNTER_UNREACHABLE, /* no answer this time; the total is the last known, if any */
    COUNTER_OK,
    COUNTER_UNSUPPORTED,
    COUNTER_SATURATED, /* stuck at its maximum, so further events go uncounted */
    COUNTER_RESET,     /* fell since the last reading; the delta is what has come since */
    COUNTER_STATE_COUNT
};

extern const char *const counter_state_names[COUNTER_STATE_COUNT];

/* Traffic and the other counters can come in separate MADs, so each group has its own times. */
enum counter_group { COUNTER_GROUP_TRAFFIC, COUNTER_GROUP_HEALTH, COUNTER_GROUP_COUNT };

/* A counter is three numbers. */
enum count_part {
    COUNT_RAW, /* as the device last gave it */
    COUNT_DELTA,
    COUNT_CARRIED, /* the total less the raw value: what clears and reboots took away */
    COUNT_PARTS
};

/*
 * Readings are most of the daemon's memory. The raw values and deltas of traffic and waiting move
 * in every sweep, and are kept in place. All else is mostly zero and seldom moves: only what is not
 * zero is kept, and copies of a reading share it until it does move.
 */
enum { READING_BUSY_PLACES = COUNTER_SYMBOL_ERROR + 1 };

struct quiet_counts {
    gatomicrefcount references;
    uint32_t held[COUNT_PARTS]; /* COUNTER_BITs */
    uint64_t values[];          /* one for each of those bits, by part and then by counter */
};
_Static_assert(COUNTER_COUNT <= 32, "quiet_counts.held needs more bits");

/* All zeros is a port that was never read. Assignment moves one; see reading_copy(). */
struct reading {
    bool wanted;                  /* the source tried to read this port, or has values for it */
    uint8_t state[COUNTER_COUNT]; /* enum counter_state */
    uint64_t has_total;           /* COUNTER_BITs: raw and total hold something */
    uint64_t has_delta;           /* not so at first sight, nor while saturated or unreachable */
    uint64_t wide;                /* raw came from a 64-bit counter */
    int64_t read_at_us[COUNTER_GROUP_COUNT];  /* on the snapshot's steady clock */
    int64_t interval_us[COUNTER_GROUP_COUNT]; /* what the deltas span; 0 when unknown */

    /* Private: see the functions below. */
    uint64_t busy[READING_BUSY_PLACES][COUNT_CARRIED];
    struct quiet_counts *quiet; /* NULL until one is not zero */
};

struct reading reading_copy(const struct reading *reading);

/* Frees what it holds, and leaves it as never read. */
void reading_clear(struct reading *reading);

typedef struct reading Reading;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static inline bool count_is_busy(enum counter counter, enum count_part part)
{
    return part != COUNT_CARRIED &&
           (counter < COUNTER_SYMBOL_ERROR || counter == COUNTER_TRANSMIT_WAIT);
}

/* Waiting follows traffic. */
static inline unsigned count_busy_place(enum counter counter)
{
    return MIN(counter, READING_BUSY_PLACES - 1);
}

/* Where the value is, or would go. */
unsigned quiet_counts_place(const struct quiet_counts *quiet, enum counter counter,
                            enum count_part part);

static inline uint64_t reading_part(const struct reading *reading, enum counter counter,
                                    enum count_part part)
{
    const struct quiet_counts *quiet = reading->quiet;
    if (count_is_busy(counter, part))
        return reading->busy[count_busy_place(counter)][part];
    return quiet && quiet->held[part] & COUNTER_BIT(counter)
               ? quiet->values[quiet_counts_place(quiet, counter, part)]
               : 0;
}

/* These three give 0 where the reading has none; has_total and has_delta tell that from zero. */

static inline uint64_t reading_raw(const struct reading *reading, enum counter counter)
{
    return reading->has_total & COUNTER_BIT(counter) ? reading_part(reading, counter, COUNT_RAW)
                                                     : 0;
}

/* It starts at the raw value, and never falls. */
static inline uint64_t reading_total(const struct reading *reading, enum counter counter)
{
    return reading->has_total & COUNTER_BIT(counter)
               ? reading_part(reading, counter, COUNT_RAW) +
                     reading_part(reading, counter, COUNT_CARRIED)
               : 0;
}

static inline uint64_t reading_delta(const struct reading *reading, enum counter counter)
{
    return reading->has_delta & COUNTER_BIT(counter) ? reading_part(reading, counter, COUNT_DELTA)
                                                     : 0;
}

/* For sources that restore a reading. */
void reading_set_total(struct reading *reading, enum counter counter, uint64_t raw, uint64_t total);
void reading_set_delta(struct reading *reading, enum counter counter, uint64_t delta);

/* What a device gave in one reply. */
struct sample {
    uint64_t present; /* COUNTER_BITs */
    uint64_t wide;    /* those of them that are 64-bit counters */
    uint64_t value[COUNTER_COUNT];
    enum fabric_kind kind; /* Omni-Path's counters have one width each, whatever `wide` says */
};

/* Adds a counter as Omni-Path gives it, with data in 8-byte flits. */
void sample_add_omni_path(struct sample *sample, enum counter counter, uint64_t value);

static inline enum counter_group reading_group(enum counter counter)
{
    return counter_table[counter].kind == COUNTER_KIND_TRAFFIC ? COUNTER_GROUP_TRAFFIC
                                                               : COUNTER_GROUP_HEALTH;
}

/* Readies a copy of the last reading for a new sweep: totals stay, everything else is unknown. */
void reading_expire(struct reading *reading);

/* Takes one group's counters from the sample; those that it lacks are unsupported. */
void reading_advance(struct reading *reading, enum counter_group group, const struct sample *sample,
                     int64_t now_us);

/* Whether any counter of the sample has fallen, counts new errors, or has leapt beyond belief. */
bool reading_is_surprised(const struct reading *reading, const struct sample *sample);

/* The COUNTER_BITs of the counters in this state. */
uint64_t reading_in_state(const struct reading *reading, enum counter_state state);

static inline bool reading_has_any(const struct reading *reading, enum counter_state state)
{
    return memchr(reading->state, state, COUNTER_COUNT);
}

/* Whether the port's error counters were read this time. */
static inline bool reading_is_fresh(const struct reading *reading)
{
    return reading->state[COUNTER_RECEIVE_ERRORS] != COUNTER_UNREACHABLE;
}

struct throughput {
    enum { THROUGHPUT_UNKNOWN, THROUGHPUT_VALID, THROUGHPUT_IMPOSSIBLE } validity;
    double bytes_per_second;
    double utilization; /* 1 is line rate; NAN when the link's rate is unknown */
};

/* The capacity is in bytes a second. Any of the three may be NAN, for unknown. */
struct throughput reading_judge_throughput(double bytes, double seconds, double capacity);

/* For one of the two data counters, over the time measured between its last two readings. */
struct throughput reading_throughput(const struct reading *reading, enum counter counter,
                                     struct rate rate);
