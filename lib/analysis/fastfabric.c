#include "analysis/fastfabric.h"

#include "formats/text_file.h"

#include <string.h>

enum { MAX_FILE_MIB = 1, MAX_VALUE_BYTES = 4096, MAX_NESTING = 8 };

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

struct variable {
    char *value; /* NULL if only a shell could tell */
    unsigned line;
};

struct fastfabric {
    char *path;
    GHashTable *variables;
};

static const char *config_dir(void)
{
    const char *folder = g_getenv("CONFIG_DIR");
    return folder && *folder ? folder : "/etc";
}

char *fastfabric_path(const char *name)
{
    return g_strconcat(config_dir(), "/opa/", name, NULL);
}

char *fastfabric_find(const char *name)
{
    g_autofree char *inside = fastfabric_path(name);
    return g_strdup(
        !g_file_test(name, G_FILE_TEST_EXISTS) && g_file_test(inside, G_FILE_TEST_EXISTS) ? inside
                                                                                          : name);
}

static void free_variable(void *variable)
{
    g_free(((struct variable *)variable)->value);
    g_free(variable);
}

/* Takes a variable's name. Returns its value, "" if it has none, or NULL if that is unknown. */
static const char *take_variable(const struct fastfabric *settings, const char **at)
{
    g_autofree char *name = g_strndup(*at, strspn(*at, NAME_CHARACTERS));
    *at += strlen(name);
    if (strcmp(name, "CONFIG_DIR") == 0)
        return config_dir();
    const struct variable *variable = g_hash_table_lookup(settings->variables, name);
    if (variable || !*name)
        return variable ? variable->value : NULL;
    return g_getenv(name) ? g_getenv(name) : "";
}

static bool expand(const struct fastfabric *settings, const char **at, const char *stops,
                   unsigned depth, GString *out);

/* What follows a "$": NAME, {NAME}, {NAME:-default} or {NAME:=default}. */
static bool expand_variable(const struct fastfabric *settings, const char **at, unsigned depth,
                            GString *out)
{
    bool is_braced = **at == '{';
    *at += is_braced;
    const char *value = take_variable(settings, at);
    if (!value)
        return false;
    g_autoptr(GString) fallback = g_string_new(NULL);
    if (is_braced && (g_str_has_prefix(*at, ":-") || g_str_has_prefix(*at, ":="))) {
        *at += 2;
        if (!expand(settings, at, "}", depth + 1, fallback))
            return false;
    }
    g_string_append(out, *value ? value : fallback->str);
    return !is_braced || (**at == '}' && ++*at);
}

/* Appends a word's value, up to one of `stops`. Returns false if only a shell could work it out. */
static bool expand(const struct fastfabric *settings, const char **at, const char *stops,
                   unsigned depth, GString *out)
{
    bool is_quoted = *stops == '"';
    while (**at && !strchr(stops, **at)) {
        char next = *(*at)++;
        if (depth > MAX_NESTING || out->len > MAX_VALUE_BYTES || next == '`' || next == '(' ||
            (next == '\\' && !**at))
            return false;
        if (next == '$') {
            if (!expand_variable(settings, at, depth, out))
                return false;
        } else if (next == '"') {
            if (!expand(settings, at, "\"", depth + 1, out) || **at != '"')
                return false;
            ++*at;
        } else if (next == '\'' && !is_quoted) {
            const char *end = strchr(*at, '\'');
            if (!end)
                return false;
            g_string_append_len(out, *at, end - *at);
            *at = end + 1;
        } else if (next == '~' && !is_quoted && !out->len && **at == '/') {
            g_string_append(out, g_get_home_dir());
        } else {
            g_string_append_c(out, next == '\\' ? *(*at)++ : next);
        }
    }
    return true;
}

static bool take_word(const char **at, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*at, word, length) != 0 || !strchr(" \t;", (*at)[length]))
        return false;
    *at += length + strspn(*at + length, " \t");
    return true;
}

/* How a line changes the depth of conditions, loops and functions. */
static int nesting_change(const char *line)
{
    static const char *const opening[] = {"if", "case", "do", "{", NULL};
    static const char *const closing[] = {"fi", "esac", "done", "}", NULL};
    g_auto(GStrv) words = g_strsplit_set(line, " \t;", 0);
    int change = 0;
    for (char **word = words; *word && **word != '#'; word++)
        change += g_strv_contains(opening, *word) - g_strv_contains(closing, *word);
    return change;
}

static void assign(struct fastfabric *settings, const char *name, size_t length, const char *value,
                   unsigned line)
{
    struct variable *variable = g_new(struct variable, 1);
    *variable = (struct variable){g_strdup(value), line};
    g_hash_table_insert(settings->variables, g_strndup(name, length), variable);
}

/* Returns false unless the line is one assignment that can be worked out. */
static bool read_assignment(struct fastfabric *settings, const char *at, unsigned line)
{
    take_word(&at, "export");
    const char *name = at;
    size_t length = strspn(name, NAME_CHARACTERS);
    if (!length || name[length] != '=')
        return false;
    at += length + 1;
    g_autoptr(GString) value = g_string_new(NULL);
    if (!expand(settings, &at, " \t;&|<>", 0, value))
        return false;
    at += strspn(at, " \t;");
    if (*at && *at != '#' && !take_word(&at, "export"))
        return false;
    assign(settings, name, length, value->str, line);
    return true;
}

/* Every variable that the line may set becomes unknown. */
static void forget_assigned(struct fastfabric *settings, const char *at, unsigned line)
{
    while (*at && *at != '#') {
        size_t length = strspn(at, NAME_CHARACTERS);
        if (length && (at[length] == '=' || g_str_has_prefix(at + length, "+=") ||
                       g_str_has_prefix(at + length, ":=") || g_str_has_prefix(at + length, " =")))
            assign(settings, at, length, NULL, line);
        at += MAX(length, 1);
    }
}

struct fastfabric *fastfabric_load(const char *path, GError **error)
{
    g_autoptr(Fastfabric) settings = g_new(struct fastfabric, 1);
    settings->path = g_strdup(path);
    settings->variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_variable);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&settings);
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, MAX_FILE_MIB, error))
        return NULL;
    int depth = 0;
    for (const char *line; (line = text_file_next_line(&file));) {
        if (depth || !read_assignment(settings, line, file.line)) {
            forget_assigned(settings, line, file.line);
            depth = MAX(depth + nesting_change(line), 0);
        }
    }
    return g_steal_pointer(&settings);
}

void fastfabric_free(struct fastfabric *settings)
{
    g_hash_table_unref(settings->variables);
    g_free(settings->path);
    g_free(settings);
}

bool fastfabric_get(const struct fastfabric *settings, const char *name, const char *shipped,
                    const char **value, GError **error)
{
    *value = g_getenv(name);
    if (*value && **value)
        return true;
    *value = NULL;
    const struct variable *variable = g_hash_table_lookup(settings->variables, name);
    if (variable && !variable->value)
        return text_file_fail_at(&(struct text_file){.path = settings->path}, variable->line, error,
                                 "%s is not set by a plain assignment, and this file is never run; "
                                 "write NAME=VALUE outside any condition, or set it in the "
                                 "environment",
                                 name);
    if (variable && *variable->value && g_strcmp0(variable->value, shipped) != 0)
        *value = variable->value;
    return true;
}
