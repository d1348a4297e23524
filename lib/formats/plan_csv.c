/*
 * A plan from a spreadsheet, of which UFM's NDT is one: a header, perhaps under a title, and then a
 * row for each cable. The header tells the separator, and which columns hold the two ends.
 */
#include "formats/csv_cell.h"
#include "formats/plan_readers.h"
#include "formats/scan.h"
#include "model/text.h"

#include <csv.h>
#include <string.h>

enum { MAX_LINES_ABOVE_HEADER = 100, MAX_COLUMNS = 1024, MAX_ROW_BYTES = 1 << 16 };

static const char SEPARATORS[] = ",;\t|";

enum role { ROLE_NAME, ROLE_PORT, ROLE_GUID, ROLE_LABEL, ROLE_COUNT };

struct header {
    char separator;
    unsigned line;
    unsigned counts[ROLE_COUNT];
    unsigned columns[ROLE_COUNT][2];
    char sides[ROLE_COUNT][2][16]; /* the word that tells a column from its twin */
};

/* Takes a row of cells; false stops the reading. */
typedef bool row_visitor(void *context, const GPtrArray *cells, GError **error);

struct rows {
    row_visitor *visit;
    void *context;
    GPtrArray *cells;
    size_t bytes; /* fed since the last row ended */
    bool is_stopped;
    GError **error;
};

static void add_cell(void *bytes, size_t length, void *pointer)
{
    struct rows *rows = pointer;
    if (rows->cells->len < MAX_COLUMNS)
        g_ptr_array_add(rows->cells, g_strndup(length ? bytes : "", length));
}

static void end_row(int terminator, void *pointer)
{
    struct rows *rows = pointer;
    rows->is_stopped = rows->is_stopped || !rows->visit(rows->context, rows->cells, rows->error);
    g_ptr_array_set_size(rows->cells, 0);
    rows->bytes = 0;
}

/* Feeds libcsv a line at a time, so that the file's line is that on which each row ends. */
static bool each_row(struct text_file *file, char separator, row_visitor *visit, void *context,
                     GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    struct rows rows = {visit, context, cells, .error = error};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator);
    unsigned first_line = 0;
    while (file->next < file->end && !rows.is_stopped && rows.bytes <= MAX_ROW_BYTES) {
        size_t length = strcspn(file->next, "\r\n");
        file->line++;
        first_line = rows.bytes ? first_line : file->line;
        rows.bytes += length;
        if (rows.bytes <= MAX_ROW_BYTES) {
            csv_parse(&parser, file->next, length, add_cell, end_row, &rows);
            csv_parse(&parser, "\n", 1, add_cell, end_row, &rows);
        }
        file->next += length + strspn(file->next + length, "\r");
        file->next += *file->next == '\n';
    }
    bool is_open = csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI) == 0 &&
                   csv_fini(&parser, NULL, NULL, NULL) != 0;
    csv_free(&parser);
    if (rows.is_stopped)
        return false;
    return (!is_open && rows.bytes <= MAX_ROW_BYTES) ||
           text_file_fail_at(file, first_line, error,
                             "this row has a quotation mark that is never closed, or is longer "
                             "than the limit of %d bytes",
                             MAX_ROW_BYTES);
}

/* Matches a heading's letters and digits, as in "#StartDevice", "Port (A)" or "dst_host_name". */
static const GRegex *heading_pattern(void)
{
#define SIDE                                                                                       \
    "(?<side>start|end|source|src|destination|dest|dst|target|from|to|local|remote|peer|"          \
    "neighbou?r|near|far|[abz12])"
#define THING "(?:device|node|host|switch|system|server|leaf|spine)"
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(
            &pattern,
            g_regex_new("^(?:fields)?(?:(?<label>(?:cable)?label|cable(?:id|no|number)?)|"
                        "(?:side|end)??" SIDE "?(?:side|end)?(?:"
                        "(?<name>" THING "(?:name|desc|description)?|name)|"
                        "(?<port>" THING "?(?:port(?:num|number|no|name)?|interface)|hca|adapter)|"
                        "(?<guid>(?:node)?guid))?" SIDE "?)$",
                        G_REGEX_DUPNAMES, 0, NULL));
    return pattern;
#undef SIDE
#undef THING
}

static bool has_group(const GMatchInfo *match, const char *name)
{
    int start;
    return g_match_info_fetch_named_pos(match, name, &start, NULL) && start >= 0;
}

static void classify(struct header *header, unsigned column, const char *heading)
{
    static const char *const groups[ROLE_COUNT] = {"name", "port", "guid", "label"};
    g_autoptr(GString) letters = g_string_new(NULL);
    for (; *heading; heading++)
        if (g_ascii_isalnum(*heading))
            g_string_append_c(letters, g_ascii_tolower(*heading));
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(heading_pattern(), letters->str, 0, &match))
        return;
    g_autofree char *side = g_match_info_fetch_named(match, "side");
    enum role role = 0;
    while (role < ROLE_COUNT && !has_group(match, groups[role]))
        role++;
    /* "Source" alone heads names, but "A" or "1" alone could head anything. */
    if (role == ROLE_COUNT && (!side || strlen(side) < 2))
        return;
    role = role == ROLE_COUNT ? ROLE_NAME : role;
    unsigned place = header->counts[role]++;
    if (place >= 2)
        return;
    header->columns[role][place] = column;
    g_strlcpy(header->sides[role][place], side ? side : "", sizeof header->sides[role][place]);
}

static struct header classify_row(const GPtrArray *cells)
{
    struct header header = {0};
    for (unsigned column = 0; column < cells->len; column++)
        classify(&header, column, cells->pdata[column]);
    return header;
}

static bool is_complete(const struct header *header)
{
    return header->counts[ROLE_NAME] == 2 && header->counts[ROLE_PORT] == 2;
}

static unsigned likeness(const struct header *header)
{
    return is_complete(header) ? UINT_MAX : header->counts[ROLE_NAME] + header->counts[ROLE_PORT];
}

struct search {
    const struct text_file *file;
    char separator;
    struct header best;
};

static bool try_row(void *context, const GPtrArray *cells, GError **error)
{
    struct search *search = context;
    struct header header = classify_row(cells);
    header.separator = search->separator;
    header.line = search->file->line;
    if (likeness(&header) > likeness(&search->best))
        search->best = header;
    return !is_complete(&header) && header.line <= MAX_LINES_ABOVE_HEADER;
}

/* The row that is most like a header. */
static struct header find_header(const struct text_file *file)
{
    struct search search = {0};
    for (const char *separator = SEPARATORS; *separator && !is_complete(&search.best);
         separator++) {
        struct text_file view = *file;
        search.file = &view;
        search.separator = *separator;
        each_row(&view, *separator, try_row, &search, NULL);
    }
    return search.best;
}

bool plan_csv_recognise(const struct text_file *file, GError **error)
{
    static const char EXAMPLE[] = "as in StartDevice,StartPort,EndDevice,EndPort";
    struct header header = find_header(file);
    if (is_complete(&header))
        return true;
    if (likeness(&header) < 2)
        return text_file_fail_at(
            file, 0, error,
            "not a cabling plan: expected topology XML, a dump of a fabric, or "
            "a CSV whose header names two ends, %s",
            EXAMPLE);
    unsigned names = header.counts[ROLE_NAME], ports = header.counts[ROLE_PORT];
    return text_file_fail_at(file, header.line, error,
                             "this header has %u column%s for a device and %u for a port; a plan "
                             "needs two of each, %s",
                             names, text_plural(names), ports, EXAMPLE);
}

struct sheet {
    struct plan *plan;
    const struct text_file *file;
    struct header header;
};

/* Columns pair up from left to right, unless their headings say otherwise. */
static const char *cell_of(const struct header *header, const GPtrArray *cells, enum role role,
                           unsigned end)
{
    const char *side = header->sides[role][0];
    bool is_crossed = *side && strcmp(side, header->sides[ROLE_NAME][0]) != 0 &&
                      strcmp(side, header->sides[ROLE_NAME][1]) == 0;
    unsigned column = header->columns[role][end != is_crossed];
    const char *text = column < cells->len ? csv_cell_text(cells->pdata[column]) : "";
    static const char *const blanks[] = {"-", "n/a", "#n/a"};
    return text_index(blanks, G_N_ELEMENTS(blanks), text) >= 0 ? "" : text;
}

static bool parse_guid(const char *text, uint64_t *guid)
{
    uint64_t value;
    if (!scan_guid(&text, &value) || *text)
        return false;
    *guid = value;
    return true;
}

static struct plan_end read_end(const struct sheet *sheet, const GPtrArray *cells, unsigned side)
{
    const struct header *header = &sheet->header;
    struct plan_end end = plan_parse_end(sheet->plan, cell_of(header, cells, ROLE_NAME, side),
                                         cell_of(header, cells, ROLE_PORT, side));
    if (parse_guid(end.name, &end.node_guid))
        end.name = "";
    else if (header->counts[ROLE_GUID] == 2)
        parse_guid(cell_of(header, cells, ROLE_GUID, side), &end.node_guid);
    return end;
}

static bool read_row(void *context, const GPtrArray *cells, GError **error)
{
    const struct sheet *sheet = context;
    const struct header *header = &sheet->header;
    if (sheet->file->line <= header->line)
        return true;
    struct plan_entry cable = {.ends = {read_end(sheet, cells, 0), read_end(sheet, cells, 1)}};
    const struct plan_end *a = &cable.ends[0], *b = &cable.ends[1];
    /* Notes, headings of sections and spare ports all lack one end entirely. */
    if (*a->name == '#' || (plan_end_is_blank(a) && !*a->port) ||
        (plan_end_is_blank(b) && !*b->port))
        return true;
    if (*a->device && *b->device) {
        struct header repeated = classify_row(cells);
        if (is_complete(&repeated))
            return memcmp(repeated.columns, header->columns, sizeof repeated.columns) == 0 ||
                   text_file_fail(sheet->file, error,
                                  "this header differs from the one on line %u; put each table in "
                                  "a file of its own",
                                  header->line);
    }
    if (plan_end_is_blank(a) || plan_end_is_blank(b))
        return text_file_fail(sheet->file, error,
                              "port '%s' has no device; if cells are merged, fill in every row",
                              plan_end_is_blank(a) ? a->port : b->port);
    if (header->counts[ROLE_LABEL])
        cable.label = cell_of(header, cells, ROLE_LABEL, 0);
    return plan_add_entry(sheet->plan, sheet->file, &cable, error);
}

bool plan_csv_read(struct plan *plan, struct text_file *file, GError **error)
{
    struct sheet sheet = {plan, file, find_header(file)};
    return each_row(file, sheet.header.separator, read_row, &sheet, error);
}
