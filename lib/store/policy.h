/* How much history is kept. */
#pragma once

#include <stdint.h>

/* The database holds these numbers. */
enum resolution {
    RESOLUTION_SWEEP,
    RESOLUTION_FIVE_MINUTES,
    RESOLUTION_HOUR,
    RESOLUTION_DAY,
    RESOLUTION_COUNT
};

struct store_policy {
    int64_t interval_us; /* how often sweeps are meant to come, by which a gap is known */
    double max_gib;
    /* Each is kept at least as long as the one before. Events and topology go with the days. */
    int64_t keep_us[RESOLUTION_COUNT];
};
