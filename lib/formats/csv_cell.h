/* Text in a CSV file. */
#pragma once

#include <glib.h>

/* Appends it in quotes, and so that a spreadsheet cannot take it for a formula. */
void csv_cell_append(GString *out, const char *text);

/* A cell that was read, without the mark that the function above may have put before it. */
const char *csv_cell_text(const char *cell);
