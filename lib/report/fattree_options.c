#include "report/fattree_options.h"

#include "formats/roots.h"
#include "model/error.h"

static bool compile(GRegex **regex, const char *what, const char *pattern, GError **error)
{
    if (!*pattern)
        return error_set(error, "the %s is empty", what);
    if (!g_utf8_validate(pattern, -1, NULL))
        return error_set(error, "bad %s: it is not UTF-8", what);
    g_autoptr(GError) problem = NULL;
    *regex = g_regex_new(pattern, 0, 0, &problem);
    return *regex || error_set(error, "bad %s: %s", what, problem->message);
}

static bool load_roots(struct fattree_options *options, const char *regex, const char *file,
                       const char *smdb, GError **error)
{
    if (!!regex + !!file + !!smdb > 1)
        return error_set(error, "give the roots in one way only: a regex, a file or an SMDB");
    if (regex)
        return compile(&options->roots_regex, "roots regex", regex, error);
    if (!file && !smdb)
        return true;
    options->roots = file ? roots_load_list(file, error) : roots_load_smdb(smdb, error);
    return options->roots;
}

static bool load_rails(struct fattree_options *options, const char *pattern, GError **error)
{
    if (!pattern)
        return true;
    if (!compile(&options->rail_pattern, "rail pattern", pattern, error))
        return false;
    if (!g_regex_get_capture_count(options->rail_pattern))
        return error_set(error,
                         "the rail pattern '%s' needs parentheses around the rail, as in "
                         "'mlx5_([0-7])$'",
                         pattern);
    return true;
}

bool fattree_options_load(struct fattree_options *options, const char *roots_regex,
                          const char *roots_file, const char *smdb, const char *rail_pattern,
                          GError **error)
{
    *options = (struct fattree_options){.optional = options->optional};
    if (load_roots(options, roots_regex, roots_file, smdb, error) &&
        load_rails(options, rail_pattern, error))
        return true;
    fattree_options_clear(options);
    return false;
}

void fattree_options_clear(struct fattree_options *options)
{
    g_clear_pointer(&options->roots_regex, g_regex_unref);
    g_clear_pointer(&options->roots, g_array_unref);
    g_clear_pointer(&options->rail_pattern, g_regex_unref);
}
