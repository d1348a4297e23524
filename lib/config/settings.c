#include "config/settings.h"

#include "formats/text_file.h"
#include "model/error.h"

#include <confuse.h>
#include <math.h>
#include <string.h>

enum { MAX_FILE_MIB = 1 };

/* libconfuse gives its callbacks no context. */
static struct parse {
    const GArray *settings;
    const struct text_file *file;
    void *target;
    GHashTable *lines_seen; /* by setting */
    GError *error;
} * parse;

static bool parse_number(const struct setting *setting, const char *text, double *value,
                         GError **error)
{
    static const struct {
        const char *suffix;
        int seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    bool is_duration = setting->type == SETTING_DURATION;
    char *end;
    double number = g_ascii_strtod(text, &end);
    *value = NAN;
    for (size_t i = 0; i < (is_duration ? G_N_ELEMENTS(units) : 1) && end != text; i++)
        if (g_ascii_strcasecmp(end, units[i].suffix) == 0)
            *value = number * units[i].seconds;
    if (*value >= setting->minimum && *value <= setting->maximum &&
        (setting->type != SETTING_INTEGER || *value == floor(*value)))
        return true;
    return error_set(error, "must be a %snumber %sfrom %.10g to %.10g%s, not '%s'",
                     setting->type == SETTING_INTEGER ? "whole " : "",
                     is_duration ? "of seconds " : "", setting->minimum, setting->maximum,
                     is_duration ? " (or end in m, h or d)" : "", text);
}

bool settings_assign(const struct setting *setting, const char *text, void *target, GError **error)
{
    void *field = (char *)target + setting->offset;
    if (setting->type == SETTING_CUSTOM)
        return setting->parse(text, field, error);
    if (setting->type == SETTING_TEXT || setting->type == SETTING_PATH) {
        g_free(*(char **)field);
        *(char **)field = *text ? g_strdup(text) : NULL;
        return true;
    }
    double value;
    if (!parse_number(setting, text, &value, error))
        return false;
    if (setting->type == SETTING_INTEGER)
        *(int *)field = value;
    else if (setting->type == SETTING_NUMBER)
        *(double *)field = value;
    else
        *(int64_t *)field = llround(value * G_USEC_PER_SEC);
    return true;
}

G_GNUC_PRINTF(2, 0)
static void on_error(cfg_t *section, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    if (!parse->error)
        text_file_fail_at(parse->file, section->line, &parse->error, "%s", message);
}

static const struct setting *find_setting(cfg_t *section, const char *name)
{
    const struct setting *setting = (const struct setting *)parse->settings->data;
    while (strcmp(setting->name, name) != 0 ||
           strcmp(setting->section ? setting->section : "root", cfg_name(section)) != 0)
        setting++;
    return setting;
}

static void copy_list(cfg_opt_t *option, char ***list)
{
    g_strfreev(*list);
    *list = g_new0(char *, cfg_opt_size(option) + 1);
    for (unsigned i = 0; i < cfg_opt_size(option); i++)
        (*list)[i] = g_strdup(cfg_opt_getnstr(option, i));
}

static int on_value(cfg_t *section, cfg_opt_t *option)
{
    const struct setting *setting = find_setting(section, option->name);
    if (setting->type == SETTING_LIST) {
        copy_list(option, (char ***)((char *)parse->target + setting->offset));
        return 0;
    }
    int earlier = GPOINTER_TO_INT(g_hash_table_lookup(parse->lines_seen, setting));
    if (earlier) {
        cfg_error(section, "%s is already set on line %d", setting->name, earlier);
        return -1;
    }
    g_hash_table_insert(parse->lines_seen, (void *)setting, GINT_TO_POINTER(section->line));

    const char *text = cfg_opt_getnstr(option, 0);
    g_autofree char *folder = g_path_get_dirname(parse->file->path);
    g_autofree char *path = setting->type == SETTING_PATH && *text && !g_path_is_absolute(text)
                                ? g_build_filename(folder, text, NULL)
                                : NULL;
    g_autoptr(GError) error = NULL;
    if (settings_assign(setting, path ? path : text, parse->target, &error))
        return 0;
    cfg_error(section, "%s %s", setting->name, error->message);
    return -1;
}

/* The first array is the top level's options, and the rest are its sections'. */
static GPtrArray *describe_options(const GArray *settings)
{
    GPtrArray *levels = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    GArray *top = g_array_new(TRUE, TRUE, sizeof(cfg_opt_t)), *section = NULL;
    g_ptr_array_add(levels, top);
    for (unsigned i = 0; i < settings->len; i++) {
        const struct setting *setting = &g_array_index(settings, struct setting, i);
        cfg_opt_t option = CFG_STR(
            setting->name, NULL, CFGF_NODEFAULT | (setting->type == SETTING_LIST ? CFGF_LIST : 0));
        option.validcb = on_value;
        if (setting->section && !section) {
            section = g_array_new(TRUE, TRUE, sizeof(cfg_opt_t));
            g_ptr_array_add(levels, section);
        }
        g_array_append_val(section ? section : top, option);
        if (section &&
            (i + 1 == settings->len || g_strcmp0(setting->section, setting[1].section) != 0)) {
            cfg_opt_t whole = CFG_SEC(setting->section, (cfg_opt_t *)section->data, CFGF_NONE);
            g_array_append_val(top, whole);
            section = NULL;
        }
    }
    return levels;
}

static gboolean blank_comment(const GMatchInfo *match, GString *out, void *unused)
{
    g_autofree char *text = g_match_info_fetch(match, 0);
    for (const char *at = text; *at; at++)
        if (*at == '\n' || (*text != '#' && *text != '/'))
            g_string_append_c(out, *at);
    return FALSE;
}

/* libconfuse 3.3 counts three lines for each comment, so it is given none. */
static char *without_comments(const char *text)
{
    g_autoptr(GRegex) token = g_regex_new("\"(?:\\\\.|[^\"\\\\])*+\"|'(?:\\\\.|[^'\\\\])*+'|#[^\\n]"
                                          "*|(?<!\\S)(?://[^\\n]*|/\\*.*?\\*/)",
                                          G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(token, text, -1, 0, 0, blank_comment, NULL, NULL);
}

bool settings_read_file(const GArray *settings, const char *path, void *target, GError **error)
{
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, MAX_FILE_MIB, error))
        return false;
    g_autoptr(GPtrArray) levels = describe_options(settings);
    g_autoptr(GHashTable) lines_seen = g_hash_table_new(NULL, NULL);
    g_autofree char *text = without_comments(file.next);
    /* Its lexer accepts a file that ends inside a string. This last setting shows that it did not.
     */
    g_autofree char *marked = g_strconcat(text, "\nend_of_file = true\n", NULL);
    GArray *top = levels->pdata[0];
    g_array_append_val(top, (cfg_opt_t)CFG_BOOL("end_of_file", cfg_false, CFGF_NONE));

    struct parse state = {settings, &file, target, lines_seen};
    parse = &state;
    cfg_t *parser = cfg_init((cfg_opt_t *)top->data, CFGF_NOCASE);
    cfg_set_error_function(parser, on_error);
    bool whole = cfg_parse_buf(parser, marked) == CFG_SUCCESS && cfg_getbool(parser, "end_of_file");
    cfg_free(parser);
    parse = NULL;
    if (whole)
        return true;
    if (state.error && !g_regex_match_simple("end.of.file", state.error->message, 0, 0)) {
        g_propagate_error(error, state.error);
        return false;
    }
    g_clear_error(&state.error);
    text_file_skip_to(&file, file.end);
    return text_file_fail(&file, error,
                          "the file ends too soon: a quote, a brace or a value is missing");
}

void settings_clear(const GArray *settings, void *target)
{
    for (unsigned i = 0; i < settings->len; i++) {
        const struct setting *setting = &g_array_index(settings, struct setting, i);
        void *field = (char *)target + setting->offset;
        if (setting->type == SETTING_TEXT || setting->type == SETTING_PATH)
            g_free(*(char **)field);
        else if (setting->type == SETTING_LIST)
            g_strfreev(*(char ***)field);
    }
}
