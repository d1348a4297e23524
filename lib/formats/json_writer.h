/*
 * Appends JSON to a string as it goes. A tree of a large fabric's counters would take ten times
 * as long and hundreds of megabytes, so jansson only parses.
 *
 * `key` is NULL inside an array and at the top, and is otherwise one of our own literals. The owner
 * of `out` may drain it between calls.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct writer {
    GString *out;
    bool needs_comma;
};

void writer_open_object(struct writer *writer, const char *key);
void writer_close_object(struct writer *writer);
void writer_open_array(struct writer *writer, const char *key);
void writer_close_array(struct writer *writer);

/* `json` is copied as it is. */
void writer_raw(struct writer *writer, const char *key, const char *json);
void writer_raw_length(struct writer *writer, const char *key, const char *json, size_t length);

/* Valid UTF-8, or NULL for null. */
void writer_string(struct writer *writer, const char *key, const char *text);
void writer_strings(struct writer *writer, const char *key, const GPtrArray *texts);
void writer_integer(struct writer *writer, const char *key, uint64_t value);
void writer_boolean(struct writer *writer, const char *key, bool value);
void writer_guid(struct writer *writer, const char *key, uint64_t guid);

/* NAN is written as null. */
void writer_number(struct writer *writer, const char *key, double value);

/* In these, zero means unknown and is written as null. */
void writer_known_integer(struct writer *writer, const char *key, uint64_t value);
void writer_known_guid(struct writer *writer, const char *key, uint64_t guid);
void writer_time(struct writer *writer, const char *key, int64_t wall_us);

/* Starts a new line before the next element, so that line tools work on long lists. */
void writer_new_line(struct writer *writer);
