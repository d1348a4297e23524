/* fabwatch fattree: validates the cabling of a fat tree, in place of `ibdiagnet --ft`. */
#include "commands.h"
#include "model/error.h"
#include "output.h"
#include "report/fattree_json.h"
#include "report/fattree_options.h"
#include "report/fattree_text.h"
#include "source.h"

#include <errno.h>
#include <stdio.h>

static bool write_file(const char *directory, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return g_file_set_contents(path, text, -1, error);
}

static bool write_files(const struct fattree *tree, const char *directory, GError **error)
{
    if (g_mkdir_with_parents(directory, 0777) != 0)
        return error_set(error, "cannot make the directory %s: %s", directory, g_strerror(errno));
    g_autofree char *dump = fattree_text_dump(tree), *log = fattree_text_summary(tree, true);
    return write_file(directory, FATTREE_DUMP_FILE, dump, error) &&
           write_file(directory, FATTREE_LOG_FILE, log, error);
}

/* What the command line gives replaces what the configuration has. */
static struct fattree_options merge(struct fattree_options given, const struct config *config)
{
    if (!given.roots && !given.roots_regex) {
        given.roots = config->fattree.roots;
        given.roots_regex = config->fattree.roots_regex;
    }
    if (!given.rail_pattern)
        given.rail_pattern = config->fattree.rail_pattern;
    return given;
}

static struct fattree *analyse(const struct options *options, const struct fattree_options *given,
                               GError **error)
{
    g_auto(Source) source = {0};
    if (!source_open(&source, options, error))
        return NULL;
    g_autoptr(Snapshot) snapshot = source_sweep(&source, SWEEP_LINKS, error);
    const struct fattree_options settings = merge(*given, source.config);
    return snapshot ? fattree_analyse(snapshot, &settings, NULL, error) : NULL;
}

static enum exit_code validate(const struct options *options, const struct fattree_options *given,
                               const char *directory)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Fattree) tree = analyse(options, given, &error);
    if (!tree || (directory && !write_files(tree, directory, &error)))
        return output_failure("%s", error->message);

    if (options->json) {
        struct writer writer = output_json_begin();
        writer_boolean(&writer, "simulated", tree->simulated);
        fattree_json_members(&writer, tree);
        output_json_end(&writer);
    } else {
        g_autofree char *summary = fattree_text_summary(tree, directory);
        fputs(summary, stdout);
    }
    return output_exit_code(fattree_findings(tree));
}

enum exit_code command_fattree(int argc, char **argv)
{
    g_autofree char *regex = NULL, *file = NULL, *smdb = NULL, *rails = NULL, *directory = NULL;
    const GOptionEntry entries[] = {
        {"roots-regex", 0, 0, G_OPTION_ARG_STRING, &regex,
         "Take as roots the switches whose names match", "REGEX"},
        {"ft_roots_regex_opt", 0, 0, G_OPTION_ARG_STRING, &regex,
         "The same, as ibdiagnet spells it", "REGEX"},
        {"roots-file", 0, 0, G_OPTION_ARG_FILENAME, &file, "Take the roots from a list of GUIDs",
         "FILE"},
        {"smdb", 0, 0, G_OPTION_ARG_FILENAME, &smdb, "Take the roots from opensm-smdb.dump",
         "FILE"},
        {"rail-pattern", 0, 0, G_OPTION_ARG_STRING, &rails,
         "Check rails, which the first group finds in adapters' names", "REGEX"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &directory,
         "Write " FATTREE_DUMP_FILE " and " FATTREE_LOG_FILE " here", "DIR"},
        {0},
    };
    const struct command_syntax syntax = {
        "Check that the fabric is cabled as a fat tree, and name the cables that are not.",
        .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_auto(FattreeOptions) settings = {0};
    if (!options_parse(&options, &syntax, INPUT_FABRIC, argc, argv, &error) ||
        !fattree_options_load(&settings, regex, file, smdb, rails, &error))
        return output_failure("%s", error->message);
    return validate(&options, &settings, directory);
}
