/* Text that came from outside, and the spelling of times. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Returns valid UTF-8 with no control or direction-changing character, which is safe on a terminal
 * and in a log. Reads up to `length` bytes or a NUL. The caller frees the result.
 */
char *text_clean(const char *bytes, size_t length);

/* RFC 3339 in UTC, to the millisecond, from microseconds since 1970. The caller frees it. */
char *text_from_time(int64_t wall_us);
bool text_to_time(const char *text, int64_t *wall_us);

/* The index of `name` among `count` names, some of which may be NULL, ignoring case; or -1. */
int text_index(const char *const *names, size_t count, const char *name);

/* For sorting a GPtrArray of names, with "n9" before "n10". */
int text_compare_names(const void *a, const void *b);

/* "" for one, "s" otherwise. */
const char *text_plural(uint64_t count);

/* A share of 1 as the percentage that is published, which has two decimals. NAN stays NAN. */
double text_percent(double share);

/* In the largest unit that divides it, as "90 s", "5 min" or "1 h". The caller frees it. */
char *text_from_duration(int64_t duration_us);

/* From a number of seconds, or one that ends in s, m, min, h or d. NAN for anything else. */
double text_to_seconds(const char *text);
