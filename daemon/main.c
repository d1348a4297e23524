#include "api/credentials.h"
#include "config/arguments.h"
#include "config/fabrics.h"
#include "daemon/daemon.h"
#include "daemon/log.h"
#include "model/error.h"
#include "opa/transport.h"

#include <locale.h>
#include <malloc.h>
#include <stdio.h>

enum { EXIT_CANNOT_RUN = 2 };

/* Static, because they are parsed once and last as long as the process. */
static char *config_path, *listen_on, *database, *interval, *link_interval, *adapter, *port;
static char *node_name_map, *from, *webhook, *alertmanager, *opa_fe;
static gboolean opa_no_tls, demo, check_config, version;

static const GOptionEntry entries[] = {
    {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_path, "Read this configuration", "FILE"},
    {"listen", 0, 0, G_OPTION_ARG_STRING, &listen_on, "Serve here (127.0.0.1:8315)",
     "ADDRESS:PORT"},
    {"db", 0, 0, G_OPTION_ARG_FILENAME, &database, "Keep history in this database", "FILE"},
    {"interval", 0, 0, G_OPTION_ARG_STRING, &interval, "Sweep this often (10)", "SECONDS"},
    {"link-interval", 0, 0, G_OPTION_ARG_STRING, &link_interval,
     "Read link state at most this often (5)", "SECONDS"},
    {"webhook", 0, 0, G_OPTION_ARG_STRING, &webhook, "Post alerts here as JSON", "URL"},
    {"alertmanager", 0, 0, G_OPTION_ARG_STRING, &alertmanager, "Send alerts to this Alertmanager",
     "URL"},
    {"adapter", 'C', 0, G_OPTION_ARG_STRING, &adapter, "Use this adapter", "ADAPTER"},
    {"port", 'P', 0, G_OPTION_ARG_STRING, &port, "Use this port", "PORT"},
    {"opa-fe", 0, 0, G_OPTION_ARG_STRING, &opa_fe, "Ask this Omni-Path Fabric Executive",
     "HOST:PORT"},
    {"opa-no-tls", 0, 0, G_OPTION_ARG_NONE, &opa_no_tls, "Ask it without TLS", NULL},
    {"node-name-map", 0, 0, G_OPTION_ARG_FILENAME, &node_name_map, "Name nodes from this file",
     "FILE"},
    {"demo", 0, 0, G_OPTION_ARG_NONE, &demo, "Watch a simulated fabric", NULL},
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &from, "With --demo: simulate the fabric in this dump",
     "FILE"},
    {"check-config", 0, 0, G_OPTION_ARG_NONE, &check_config, "Check the configuration and exit",
     NULL},
    {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version and exit", NULL},
    {0},
};

static bool parse_arguments(int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context, "Watches InfiniBand and Omni-Path fabrics without changing them, "
                 "and serves what it finds over HTTP.\nRuns in the foreground. SIGHUP "
                 "reloads the configuration.");
    if (!arguments_parse(context, (const GOptionEntry *[]){entries}, 1, &argc, &argv, error))
        return false;
    if (argc > 1)
        return error_set(error, "unexpected argument '%s'; see 'fabwatchd --help'", argv[1]);
    if (from && !demo)
        return error_set(error, "--from needs --demo: a file is served as a simulated fabric");
    if (demo && opa_fe)
        return error_set(error, "--opa-fe cannot go with --demo");
    if (demo && (adapter || port))
        return error_set(error, "-C and -P choose a live port, so they cannot go with --demo");
    return true;
}

static bool run(GError **error)
{
    const struct config_override overrides[] = {
        {"--listen", "listen", listen_on},
        {"--db", "database", database},
        {"--interval", "interval", interval},
        {"--link-interval", "link_interval", link_interval},
        {"--webhook", "webhook", webhook},
        {"--alertmanager", "alertmanager", alertmanager},
        {"-C", "adapter", adapter},
        {"-P", "port", port},
        {"--opa-fe", "opa_fe", opa_fe},
        {"--opa-no-tls", "opa_tls", opa_no_tls ? "off" : NULL},
        {"--node-name-map", "node_name_map", node_name_map},
        {0},
    };
    const struct daemon_options options = {
        config_path || demo ? config_path : config_default_path(), overrides, demo, from};
    if (version)
        return puts("fabwatchd " FABWATCH_VERSION) >= 0;
    if (!check_config)
        return daemon_run(&options, error);

    g_autoptr(GPtrArray) configs = fabrics_load(options.config_path, overrides, error);
    const struct config *config = configs ? configs->pdata[0] : NULL;
    g_auto(Credentials) credentials = {0};
    if (!config || !credentials_load(&credentials, &config->http, error))
        return false;
    if (config->path)
        printf("%s is valid\n", config->path);
    else
        puts("there is no configuration file; the defaults apply");
    return true;
}

/*
 * Each sweep frees a snapshot of tens of megabytes. By default glibc would learn to keep such
 * blocks, in a heap for each thread, and the daemon would settle at nearly twice the size.
 */
static void return_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    mallopt(M_ARENA_MAX, 1);
}

int main(int argc, char **argv)
{
    opa_reader_take_over(argc, argv);
    setlocale(LC_CTYPE, "");
    return_freed_memory();
    log_start();
    g_autoptr(GError) error = NULL;
    if (parse_arguments(argc, argv, &error) && run(&error))
        return 0;
    fprintf(stderr, "fabwatchd: %s\n", error ? error->message : "cannot write the output");
    return EXIT_CANNOT_RUN;
}
