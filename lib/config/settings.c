#include "config/settings.h"

#include "formats/text_file.h"
#include "model/error.h"
#include "model/text.h"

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
    void *item; /* of the repeated section that is open; NULL until it has a value */
} * parse;

static bool parse_number(const struct setting *setting, const char *text, double *value,
                         GError **error)
{
    bool is_duration = setting->type == SETTING_DURATION;
    char *end = "";
    *value = is_duration ? text_to_seconds(text) : g_ascii_strtod(text, &end);
    if (*text && !*end && *value >= setting->minimum && *value <= setting->maximum &&
        (setting->type != SETTING_INTEGER || *value == floor(*value)))
        return true;
    return error_set(error, "must be a %snumber %sfrom %.10g to %.10g%s, not '%s'",
                     setting->type == SETTING_INTEGER ? "whole " : "",
                     is_duration ? "of seconds " : "", setting->minimum, setting->maximum,
                     is_duration ? " (or end in m, h or d)" : "", text);
}

static bool parse_choice(const char *const *choices, const char *text, int *index, GError **error)
{
    *index = text_index(choices, g_strv_length((char **)choices), text);
    if (*text && *index >= 0)
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)choices + !**choices);
    return error_set(error, "must be one of %s; not '%s'", list, text);
}

static bool parse_limit(const char *text, int64_t *limit, GError **error)
{
    *limit = -1;
    return g_ascii_strcasecmp(text, "off") == 0 ||
           g_ascii_string_to_signed(text, 10, 0, INT64_MAX, limit, NULL) ||
           error_set(error, "must be a whole number from 0, or off, not '%s'", text);
}

bool settings_assign(const struct setting *setting, const char *text, void *target, GError **error)
{
    void *field = (char *)target + setting->offset;
    if (setting->type == SETTING_CUSTOM)
        return setting->parse(text, field, error);
    if (setting->type == SETTING_CHOICE)
        return parse_choice(setting->choices, text, field, error);
    if (setting->type == SETTING_LIMIT)
        return parse_limit(text, field, error);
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

void *settings_add_item(const struct setting_repeat *repeat, GPtrArray **list)
{
    if (!*list)
        *list = g_ptr_array_new_with_free_func(repeat->free);
    void *item = g_memdup2(repeat->blank, repeat->size);
    g_ptr_array_add(*list, item);
    return item;
}

static void *target_of(const struct setting *setting)
{
    if (!setting->repeat)
        return parse->target;
    if (!parse->item)
        parse->item = settings_add_item(setting->repeat,
                                        G_STRUCT_MEMBER_P(parse->target, setting->list_offset));
    return parse->item;
}

static int on_repeated_section(cfg_t *parent, cfg_opt_t *option)
{
    cfg_t *section = cfg_opt_getnsec(option, cfg_opt_size(option) - 1);
    const struct setting *first = find_setting(section, option->subopts[0].name);
    for (const cfg_opt_t *member = option->subopts; member->name; member++)
        g_hash_table_remove(parse->lines_seen, find_setting(section, member->name));
    g_autoptr(GError) error = NULL;
    bool is_sound = first->repeat->check(target_of(first), &error);
    parse->item = NULL;
    if (!is_sound)
        cfg_error(section, "%s", error->message);
    return is_sound ? 0 : -1;
}

static int on_value(cfg_t *section, cfg_opt_t *option)
{
    const struct setting *setting = find_setting(section, option->name);
    /* Paths are bytes. Other values go into patterns and JSON, which take nothing but UTF-8. */
    const char *newest =
        cfg_opt_size(option) ? cfg_opt_getnstr(option, cfg_opt_size(option) - 1) : "";
    if (setting->type != SETTING_PATH && !g_utf8_validate(newest, -1, NULL)) {
        cfg_error(section, "%s is not valid UTF-8: save the file as UTF-8", setting->name);
        return -1;
    }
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
    if (settings_assign(setting, path ? path : text, target_of(setting), &error))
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
            cfg_opt_t whole = CFG_SEC(setting->section, (cfg_opt_t *)section->data,
                                      setting->repeat ? CFGF_MULTI : CFGF_NONE);
            whole.validcb = setting->repeat ? on_repeated_section : NULL;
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
        if (setting->repeat)
            g_clear_pointer(&G_STRUCT_MEMBER(GPtrArray *, target, setting->list_offset),
                            g_ptr_array_unref);
        else if (setting->type == SETTING_TEXT || setting->type == SETTING_PATH)
            g_free(*(char **)field);
        else if (setting->type == SETTING_LIST)
            g_strfreev(*(char ***)field);
    }
}
