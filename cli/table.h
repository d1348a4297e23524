/* Text in aligned columns. */
#pragma once

#include <glib.h>

struct table;

/* The headings end in NULL. One that starts with '>' is for a column aligned to the right. */
struct table *table_new(const char *heading, ...) G_GNUC_NULL_TERMINATED;

/* Cells fill each row from the left, and then the next row. */
void table_add(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints it to standard output, and frees it. */
void table_print(struct table *table);
