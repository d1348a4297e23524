#include "table.h"

#include <stdbool.h>
#include <stdio.h>

struct column {
    int width;
    bool to_the_right;
};

struct table {
    GArray *columns;
    GPtrArray *cells;
};

static struct column *column_of(const struct table *table, unsigned cell)
{
    return &g_array_index(table->columns, struct column, cell % table->columns->len);
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

struct table *table_new(const char *heading, ...)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){g_array_new(FALSE, FALSE, sizeof(struct column)),
                            g_ptr_array_new_with_free_func(g_free)};
    va_list headings;
    va_start(headings, heading);
    for (; heading; heading = va_arg(headings, const char *)) {
        struct column column = {.to_the_right = *heading == '>'};
        g_array_append_val(table->columns, column);
        table_add(table, "%s", heading + column.to_the_right);
    }
    va_end(headings);
    return table;
}

void table_add(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct column *column = column_of(table, table->cells->len);
    int width = width_of(text);
    column->width = MAX(column->width, width);
    g_ptr_array_add(table->cells, text);
}

void table_print(struct table *table)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned cell = 0; cell < table->cells->len; cell++) {
        const struct column *column = column_of(table, cell);
        const char *text = table->cells->pdata[cell];
        int padding = column->width - width_of(text), before = column->to_the_right ? padding : 0;
        g_string_append_printf(line, "%*s%s%*s", before, "", text, padding - before + 2, "");
        if ((cell + 1) % table->columns->len == 0) {
            puts(g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
    g_array_unref(table->columns);
    g_ptr_array_unref(table->cells);
    g_free(table);
}
