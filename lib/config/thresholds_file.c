#include "config/thresholds_file.h"

#include "formats/text_file.h"

#include <string.h>

enum { MAX_FILE_MIB = 1, BYTES_PER_MEGABYTE = 1000000 };

/* What a line can set: a counter, or one of these. */
enum { LINK_QUALITY = COUNTER_COUNT, LANES_DOWN, COMPARISON, NAME_COUNT };

/* They differ in what 0 means: off for opamon, and no error at all for ibqueryerrors. */
enum dialect { DIALECT_UNKNOWN, DIALECT_OPAMON, DIALECT_IBQUERYERRORS };

/* Besides white space, whatever a spreadsheet may have put between and around the cells. */
#define SEPARATORS " \t=,;|\"'"

struct reader {
    struct text_file *file;
    int64_t values[NAME_COUNT]; /* for COMPARISON, whether a value at its limit is over it */
    unsigned lines[NAME_COUNT]; /* 0 for one that is not set */
    enum dialect dialect;       /* as the names tell */
    bool has_equals_sign, has_setting;
};

static bool is_name(const char *text, const char *name)
{
    return name && g_ascii_strcasecmp(text, name) == 0;
}

static unsigned find_name(const char *text, enum dialect *dialect)
{
    enum counter counter = counter_named(text);
    if (counter == COUNTER_COUNT) {
        *dialect = DIALECT_OPAMON;
        return is_name(text, "LinkQualityIndicator") ? LINK_QUALITY
               : is_name(text, "NumLanesDown")       ? LANES_DOWN
               : is_name(text, "Threshold")          ? COMPARISON
                                                     : NAME_COUNT;
    }
    bool is_opa = is_name(text, counter_table[counter].opa_name);
    *dialect = is_opa == is_name(text, counter_table[counter].ibta_name) ? DIALECT_UNKNOWN
               : is_opa                                                  ? DIALECT_OPAMON
                                                                         : DIALECT_IBQUERYERRORS;
    return counter;
}

static bool read_comparison(struct reader *reader, const char *text, GError **error)
{
    g_autofree char *word = g_strndup(text, strcspn(text, SEPARATORS "#"));
    reader->values[COMPARISON] = is_name(word, "Equal");
    return is_name(word, "Equal") || is_name(word, "Greater") ||
           text_file_fail(reader->file, error, "Threshold must be Greater or Equal, not '%s'",
                          word);
}

static bool read_limit(struct reader *reader, unsigned name, const char *text, GError **error)
{
    g_autofree char *digits = g_strndup(text, strspn(text, G_CSET_DIGITS));
    const char *rest = text + strlen(digits);
    /* Spreadsheets add a zero or two after the point. Three may be a thousand. */
    if (*rest == '.' && strspn(rest + 1, "0") <= 2)
        rest += 1 + strspn(rest + 1, "0");
    /* Words may follow. Digits may not: "1,000" must not pass for 1. */
    bool is_whole = !*rest || *rest == '#' ||
                    (strchr(SEPARATORS, *rest) && !g_ascii_isdigit(rest[strspn(rest, SEPARATORS)]));
    if (!is_whole ||
        !g_ascii_string_to_signed(digits, 10, 0, INT64_MAX, &reader->values[name], NULL))
        return text_file_fail(reader->file, error,
                              "the limit must be a whole number in plain digits, not '%s'", text);
    return name != LINK_QUALITY || reader->values[name] <= PORT_BEST_LINK_QUALITY ||
           text_file_fail(reader->file, error, "link quality runs from 0 to %d",
                          PORT_BEST_LINK_QUALITY);
}

/* A title that holds a number could be a limit under a misspelt name. */
static bool holds_a_number(const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line, SEPARATORS, 0);
    for (char **word = words; *word; word++)
        if (**word && !(*word)[strspn(*word, G_CSET_DIGITS ".")])
            return true;
    return false;
}

static bool read_line(struct reader *reader, const char *line, GError **error)
{
    line += strspn(line, SEPARATORS);
    if (!*line || *line == '#')
        return true;
    g_autofree char *word = g_strndup(line, strcspn(line, SEPARATORS));
    const char *gap = line + strlen(word), *value = gap + strspn(gap, SEPARATORS);
    enum dialect dialect;
    unsigned name = find_name(word, &dialect);
    bool has_equals_sign = memchr(gap, '=', value - gap);
    if (name == NAME_COUNT) {
        bool is_title =
            !reader->has_setting && !holds_a_number(value) && !(has_equals_sign && *value);
        return is_title || text_file_fail(reader->file, error, "there is no counter '%s'", word);
    }
    if (reader->lines[name])
        return text_file_fail(reader->file, error, "%s is already set on line %u", word,
                              reader->lines[name]);
    if (dialect && reader->dialect && dialect != reader->dialect)
        return text_file_fail(
            reader->file, error,
            "%s mixes opamon.conf's names with ibqueryerrors'; a limit of 0 means "
            "opposite things to them, so use one kind",
            word);
    reader->dialect = MAX(reader->dialect, dialect);
    reader->has_equals_sign |= has_equals_sign;
    reader->has_setting = true;
    reader->lines[name] = reader->file->line;
    return name == COMPARISON ? read_comparison(reader, value, error)
                              : read_limit(reader, name, value, error);
}

static int64_t opamon_limit(const struct reader *reader, unsigned name)
{
    int64_t limit = reader->values[name];
    if (!limit)
        return THRESHOLD_OFF;
    int64_t unit = name == COUNTER_TRANSMIT_DATA || name == COUNTER_RECEIVE_DATA
                       ? BYTES_PER_MEGABYTE / counter_table[name].scale
                       : 1;
    return MIN(limit, INT64_MAX / unit) * unit - reader->values[COMPARISON];
}

/* Returns whether the file enables anything. */
static bool apply(const struct reader *reader, struct thresholds *thresholds)
{
    bool is_opamon = reader->dialect ? reader->dialect == DIALECT_OPAMON : !reader->has_equals_sign;
    thresholds->insisted = 0;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (is_opamon)
            thresholds->limits[counter] = opamon_limit(reader, counter);
        else if (reader->lines[counter])
            thresholds->limits[counter] = reader->values[counter];
        if (reader->lines[counter] && thresholds->limits[counter] != THRESHOLD_OFF)
            thresholds->insisted |= COUNTER_BIT(counter);
    }
    if (is_opamon) {
        thresholds->min_link_quality = reader->values[LINK_QUALITY];
        thresholds->max_lanes_down = opamon_limit(reader, LANES_DOWN);
    }
    return thresholds->insisted || reader->values[LINK_QUALITY] || reader->values[LANES_DOWN];
}

bool thresholds_file_read(struct thresholds *thresholds, const char *path, GError **error)
{
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, MAX_FILE_MIB, error))
        return false;
    struct reader reader = {&file};
    for (const char *line; (line = text_file_next_line(&file));)
        if (!read_line(&reader, line, error))
            return false;
    return apply(&reader, thresholds) ||
           text_file_fail_at(&file, 0, error, "%s, so nothing would be checked",
                             reader.has_setting ? "every limit is 0, which turns it off"
                                                : "the file is empty or sets no limit");
}
