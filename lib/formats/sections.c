#include "formats/sections.h"

#include "formats/scan.h"

#include <csv.h>
#include <string.h>

enum { MAX_CELLS = 4096, ABSENT = -1 };

static const char SEPARATORS[] = ",;\t";

/* A place in a text file. */
struct place {
    char *text;
    unsigned line;
};

struct table {
    struct text_file *file;
    const struct section *section;
    struct csv_parser parser;
    int *cell_of_column; /* or ABSENT */
    unsigned header_cells;
    GString *text;  /* the cells of the current line, each ending with a NUL */
    GArray *starts; /* of size_t: where each of them begins */
    int bad_column; /* the first that row_number() could not read, or ABSENT */
};

struct row {
    struct table *table;
};

/* The length of the name if the line is "PREFIXNAME", which a spreadsheet may have padded; or 0. */
static size_t marker_length(const char *line, const char *prefix)
{
    if (g_ascii_strncasecmp(line, prefix, strlen(prefix)) != 0)
        return 0;
    const char *name = line + strlen(prefix), *end = name;
    while (g_ascii_isalnum(*end) || *end == '_')
        end++;
    return strchr("\r\n", end[strspn(end, ",;\t ")]) ? end - name : 0;
}

bool sections_recognise(const char *line)
{
    return marker_length(line, "START_") > 0;
}

static const char *marker_name(char *line, const char *prefix)
{
    size_t length = marker_length(line, prefix);
    if (!length)
        return NULL;
    line[strlen(prefix) + length] = '\0';
    return line + strlen(prefix);
}

static int find_section(const struct section *sections, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_ascii_strcasecmp(sections[i].name, name) == 0)
            return i;
    return ABSENT;
}

static bool collect_section(struct text_file *file, const char *name, GArray *lines, GError **error)
{
    unsigned start_line = file->line;
    for (char *line; (line = text_file_next_line(file)) && !sections_recognise(line);) {
        const char *ended = marker_name(line, "END_");
        if (ended && g_ascii_strcasecmp(ended, name) == 0)
            return true;
        struct place place = {line, file->line};
        if (lines && *line != '#' && line[strspn(line, ",;\t ")])
            g_array_append_val(lines, place);
    }
    return text_file_fail(file, error,
                          "START_%s on line %u has no END_%s; the file is truncated or damaged",
                          name, start_line, name);
}

/* Sets lines[i] to the lines of sections[i], where the file has it. */
static bool collect(struct text_file *file, const struct section *sections, size_t count,
                    GArray **lines, GError **error)
{
    for (char *line; (line = text_file_next_line(file));) {
        const char *name = marker_name(line, "START_");
        if (!name)
            continue;
        int index = find_section(sections, count, name);
        if (index != ABSENT && lines[index])
            return text_file_fail(file, error, "a second %s section; does the file hold two dumps?",
                                  name);
        if (index != ABSENT)
            lines[index] = g_array_new(FALSE, FALSE, sizeof(struct place));
        if (!collect_section(file, name, index == ABSENT ? NULL : lines[index], error))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (sections[i].is_required && (!lines[i] || !lines[i]->len))
            return text_file_fail(file, error,
                                  "the file ends with no START_%s section; it is truncated, or of "
                                  "another kind",
                                  sections[i].name);
    return true;
}

static void add_cell(void *bytes, size_t length, void *pointer)
{
    struct table *table = pointer;
    if (table->starts->len > MAX_CELLS)
        return;
    g_array_append_val(table->starts, table->text->len);
    g_string_append_len(table->text, bytes, length);
    g_string_append_c(table->text, '\0');
}

static const char *cell(const struct table *table, unsigned index)
{
    return table->text->str + g_array_index(table->starts, size_t, index);
}

/* Returns the number of cells, up to the last that is not empty. */
static unsigned split(struct table *table, const char *line)
{
    g_string_truncate(table->text, 0);
    g_array_set_size(table->starts, 0);
    csv_parse(&table->parser, line, strlen(line), add_cell, NULL, table);
    csv_fini(&table->parser, add_cell, NULL, table);
    unsigned count = table->starts->len;
    while (count && !*cell(table, count - 1))
        count--;
    return count;
}

static bool read_header(struct table *table, const char *line, GError **error)
{
    const char *separator = strpbrk(line, SEPARATORS);
    csv_set_delim(&table->parser, separator ? *separator : ',');
    table->header_cells = split(table, line);
    if (table->header_cells > MAX_CELLS)
        return text_file_fail(table->file, error, "past the limit of %d columns", MAX_CELLS);

    const struct section *section = table->section;
    for (unsigned column = 0; section->columns[column]; column++) {
        int index = table->header_cells - 1;
        while (index >= 0 && g_ascii_strcasecmp(cell(table, index), section->columns[column]) != 0)
            index--;
        if (index == ABSENT && column < section->required_columns)
            return text_file_fail(table->file, error, "the %s section has no %s column",
                                  section->name, section->columns[column]);
        table->cell_of_column[column] = index;
    }
    return true;
}

/* ibdiagnet puts a description in quotes without escaping those in it. The caller frees. */
static char *escape_inner_quotes(const char *line)
{
    const char *first = strchr(line, '"'), *last = strrchr(line, '"');
    GString *escaped = g_string_new(NULL);
    for (const char *at = line; *at; at++) {
        if (*at == '"' && at != first && at != last)
            g_string_append_c(escaped, '"');
        g_string_append_c(escaped, *at);
    }
    return g_string_free(escaped, FALSE);
}

static bool read_row(struct table *table, const char *line, void *context, GError **error)
{
    unsigned cells = split(table, line);
    if (cells != table->header_cells && strchr(line, '"')) {
        g_autofree char *escaped = escape_inner_quotes(line);
        cells = split(table, escaped);
    }
    if (cells > table->header_cells)
        return text_file_fail(table->file, error, "more cells than the header's %u",
                              table->header_cells);

    const struct row row = {table};
    bool is_read = table->section->read_row(context, &row, error);
    if (table->bad_column == ABSENT)
        return is_read;
    /* Whatever else went wrong followed from this. The cell is not quoted: it could be a key. */
    g_clear_error(error);
    return text_file_fail(table->file, error, "%s is missing, not a number or out of range",
                          table->section->columns[table->bad_column]);
}

static bool read_section(struct text_file *file, const struct section *section, const GArray *lines,
                         void *context, GError **error)
{
    g_autofree int *cell_of_column = g_new(int, g_strv_length((char **)section->columns));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(size_t));
    struct table table = {file,         section,          .cell_of_column = cell_of_column,
                          .text = text, .starts = starts, .bad_column = ABSENT};
    csv_init(&table.parser, 0);
    csv_set_realloc_func(&table.parser, g_realloc);
    csv_set_free_func(&table.parser, g_free);
    bool is_read = true;
    for (unsigned i = 0; is_read && i < lines->len; i++) {
        struct place place = g_array_index(lines, struct place, i);
        file->line = place.line;
        /* The parser's buffer grows by this much at a time. */
        csv_set_blk_size(&table.parser, strlen(place.text) + 1);
        is_read = i ? read_row(&table, place.text, context, error)
                    : read_header(&table, place.text, error);
    }
    csv_free(&table.parser);
    return is_read;
}

bool sections_read(struct text_file *file, const struct section *sections, size_t count,
                   void *context, GError **error)
{
    g_autofree GArray **lines = g_new0(GArray *, count);
    bool is_read = collect(file, sections, count, lines, error);
    for (size_t i = 0; i < count; i++) {
        if (lines[i]) {
            is_read = is_read && read_section(file, &sections[i], lines[i], context, error);
            g_array_unref(lines[i]);
        }
    }
    return is_read;
}

const char *row_text(const struct row *row, unsigned column)
{
    int index = row->table->cell_of_column[column];
    return index == ABSENT || (unsigned)index >= row->table->starts->len ? ""
                                                                         : cell(row->table, index);
}

bool row_has(const struct row *row, unsigned column)
{
    const char *text = row_text(row, column);
    return *text && strcmp(text, "-1") != 0 && g_ascii_strcasecmp(text, "N/A") != 0;
}

uint64_t row_number(const struct row *row, unsigned column, uint64_t maximum)
{
    struct table *table = row->table;
    if (column >= table->section->required_columns && !row_has(row, column))
        return 0;
    const char *at = row_text(row, column);
    uint64_t value;
    if ((scan_text(&at, "0x") ? scan_hex : scan_decimal)(&at, maximum, &value) && !*at)
        return value;
    if (table->bad_column == ABSENT)
        table->bad_column = column;
    return 0;
}
