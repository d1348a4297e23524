#include "options.h"

#include "config/arguments.h"
#include "model/error.h"

static bool check_usage(const struct options *options, const struct command_syntax *syntax,
                        GError **error)
{
    unsigned given = g_strv_length(options->arguments);
    unsigned most = syntax->argument_count + syntax->optional_arguments;
    if (given > most)
        return error_set(error, "unexpected argument '%s'; see '%s --help'",
                         options->arguments[most], g_get_prgname());
    if (given < syntax->argument_count)
        return error_set(error, "usage: %s [OPTION...] %s", g_get_prgname(),
                         syntax->argument_names);
    if ((options->from || options->demo) && options->opa_fe)
        return error_set(error, "--opa-fe cannot go with %s", options->demo ? "--demo" : "--from");
    if ((options->from || options->demo) && (options->adapter || options->port != -1))
        return error_set(error, "-C and -P choose a live port, so they cannot go with %s",
                         options->demo ? "--demo" : "--from");
    return true;
}

bool options_parse(struct options *options, const struct command_syntax *syntax,
                   enum command_input input, int argc, char **argv, GError **error)
{
    *options = (struct options){.port = -1};
    const GOptionEntry for_daemon[] = {
        {"url", 0, 0, G_OPTION_ARG_STRING, &options->url, "Ask the daemon here", "URL"},
        {"fabric", 0, 0, G_OPTION_ARG_STRING, &options->fabric, "Ask about this one of its fabrics",
         "NAME"},
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &options->token_file,
         "Take its token from this file", "FILE"},
        {"ca-file", 0, 0, G_OPTION_ARG_FILENAME, &options->ca_file,
         "Trust its certificate if it is, or was issued by, one in this file", "FILE"},
        {0},
    };
    const GOptionEntry for_source[] = {
        {"adapter", 'C', 0, G_OPTION_ARG_STRING, &options->adapter,
         "Read the fabric through this adapter", "ADAPTER"},
        {"port", 'P', 0, G_OPTION_ARG_INT, &options->port, "Read the fabric through this port",
         "PORT"},
        {"opa-fe", 0, 0, G_OPTION_ARG_STRING, &options->opa_fe,
         "Read the fabric from this Omni-Path Fabric Executive", "HOST:PORT"},
        {"opa-no-tls", 0, 0, G_OPTION_ARG_NONE, &options->opa_no_tls, "Ask it without TLS", NULL},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &options->from, "Read a file, not the live fabric",
         "FILE"},
        {"demo", 0, 0, G_OPTION_ARG_NONE, &options->demo, "Read a simulated fabric", NULL},
        {0},
    };
    const GOptionEntry for_names[] = {
        {"node-name-map", 0, 0, G_OPTION_ARG_FILENAME, &options->node_name_map,
         "Name nodes from this file", "FILE"},
        {0},
    };
    const GOptionEntry for_database[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &options->database, "Read this database", "FILE"},
        {0},
    };
    const GOptionEntry common[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options->config, "Read this configuration",
         "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print JSON alone", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->arguments, NULL, NULL},
        {0},
    };
    g_autofree char *program = g_strconcat("fabwatch ", argv[0], NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(syntax->argument_names);
    g_option_context_set_summary(context, syntax->summary);
    const GOptionEntry *const by_input[] = {[INPUT_FABRIC] = for_source,
                                            [INPUT_FILES] = for_names,
                                            [INPUT_DAEMON] = for_daemon,
                                            [INPUT_DATABASE] = for_database};
    const GOptionEntry *const tables[] = {syntax->entries, by_input[input],
                                          input == INPUT_FABRIC ? for_names : NULL, common};
    if (!arguments_parse(context, tables, G_N_ELEMENTS(tables), &argc, &argv, error))
        return false;
    if (!options->arguments)
        options->arguments = g_new0(char *, 1);
    return check_usage(options, syntax, error);
}

void options_clear(struct options *options)
{
    g_free(options->adapter);
    g_free(options->opa_fe);
    g_free(options->from);
    g_free(options->config);
    g_free(options->node_name_map);
    g_free(options->url);
    g_free(options->token_file);
    g_free(options->ca_file);
    g_free(options->fabric);
    g_free(options->database);
    g_strfreev(options->arguments);
}
