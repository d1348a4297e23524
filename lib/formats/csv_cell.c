#include "formats/csv_cell.h"

#include <csv.h>
#include <string.h>

/* A spreadsheet runs a cell that starts with one of these, even in quotes, unless "'" comes first.
 */
static const char FORMULA_STARTS[] = "=+-@\t\r";

void csv_cell_append(GString *out, const char *text)
{
    g_autofree char *safe = g_strconcat(strspn(text, FORMULA_STARTS) ? "'" : "", text, NULL);
    size_t length = strlen(safe), used = out->len, needed = csv_write(NULL, 0, safe, length);
    g_string_set_size(out, used + needed);
    csv_write(out->str + used, needed, safe, length);
}

const char *csv_cell_text(const char *cell)
{
    return cell + (*cell == '\'' && strspn(cell + 1, FORMULA_STARTS));
}
