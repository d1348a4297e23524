/* --from, --to and --last, for the commands that look at the history. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct range_options {
    char *from, *to, *last;
};

/* For a command's table of options. */
/* clang-format off */
#define RANGE_OPTION_ENTRIES(options) \
    {"from", 0, 0, G_OPTION_ARG_STRING, &(options).from, "From this time, as 2027-01-31T09:00:00; local unless it has a zone", "TIME"}, \
    {"to", 0, 0, G_OPTION_ARG_STRING, &(options).to, "Up to this time, and not now", "TIME"}, \
    {"last", 0, 0, G_OPTION_ARG_STRING, &(options).last, "For this long, as 15m or 2d (1h)", "TIME"}
/* clang-format on */

void range_options_clear(struct range_options *options);

typedef struct range_options RangeOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RangeOptions, range_options_clear)

/* Each is 0 if it was not given. */
struct range_times {
    int64_t from_us, to_us, last_us;
};

bool range_parse(const struct range_options *options, struct range_times *times, GError **error);
