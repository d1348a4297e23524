/*
 * The tables of ibdiagnet2.db_csv and opensm-smdb.dump: CSV with a header, between START_NAME and
 * END_NAME. Columns are found by name, since they vary by release.
 */
#pragma once

#include "formats/text_file.h"

#include <stdint.h>

struct row;

struct section {
    const char *name;
    const char *const *columns; /* the ones to read, ending with NULL */
    unsigned required_columns;  /* how many of the first of them must be there */
    bool is_required;
    bool (*read_row)(void *context, const struct row *row, GError **error);
};

/* Whether this line, which may run on into others, starts a section. */
bool sections_recognise(const char *line);

/*
 * Reads the given sections in the given order, wherever they are in the file, and skips the rest.
 * The file's current line follows the rows.
 */
bool sections_read(struct text_file *file, const struct section *sections, size_t count,
                   void *context, GError **error);

/* A cell, by its place in `columns`; empty if it is absent. */
const char *row_text(const struct row *row, unsigned column);

/* Whether a cell holds a value, and is not absent, empty, "N/A" or "-1". */
bool row_has(const struct row *row, unsigned column);

/*
 * A decimal or hexadecimal cell; 0 for one with no value in a column that is not required. Anything
 * else fails the whole read, once read_row has returned.
 */
uint64_t row_number(const struct row *row, unsigned column, uint64_t maximum);
