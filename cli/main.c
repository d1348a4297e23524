#include "commands.h"
#include "opa/transport.h"
#include "output.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    enum exit_code (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"sweep", command_sweep, "Print one snapshot of the fabric"},
    {"ports", command_ports, "Show one node's ports, peers and counters"},
    {"sm", command_sm, "Check the subnet managers, LIDs, GUIDs and P_Keys"},
    {"routes", command_routes, "Check the forwarding tables"},
    {"trace", command_trace, "Show the path between two hosts"},
    {"doctor", command_doctor, "Find out why this host cannot see the fabric"},
    {"fattree", command_fattree, "Check the cabling of a fat tree"},
    {"check", command_check, "Check health, and compare with a baseline or a cabling plan"},
    {"diff", command_diff, "List what changed between two files"},
    {"status", command_status, "Show the daemon's verdict"},
    {"alerts", command_alerts, "List the daemon's alerts"},
    {"host", command_host, "Say whether a host's links are good"},
    {"top", command_top, "Rank links by use, congestion, errors or flaps"},
    {"job", command_job, "Find out why a job was slow"},
    {"cables", command_cables, "Rank the worst cables"},
    {"silence", command_silence, "Silence or acknowledge alerts"},
    {"mark", command_mark, "Count errors from a named moment"},
    {"retire", command_retire, "Forget links that are down for good"},
    {"test-alert", command_test_alert, "Send each receiver a test alert"},
    {"backup", command_backup, "Copy the database while the daemon runs"},
    {"export", command_export, "Print stored counters as CSV"},
};

static void print_usage(FILE *out)
{
    fputs("Usage: fabwatch COMMAND [OPTION...]\n\n"
          "A read-only monitor for InfiniBand and Omni-Path fabrics.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-11s %s\n", commands[i].name, commands[i].summary);
    fputs("\n'fabwatch COMMAND --help' lists a command's options.\n"
          "Exit codes: 0 nothing found, 1 findings, 2 could not run, 3 no verdict.\n",
          out);
}

static enum exit_code run(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_CANNOT_RUN;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return EXIT_CLEAN;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("fabwatch " FABWATCH_VERSION);
        return EXIT_CLEAN;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    return output_failure("there is no command '%s'; 'fabwatch --help' lists them", argv[1]);
}

int main(int argc, char **argv)
{
    opa_reader_take_over(argc, argv);
    /* Only the character set: numbers in our output never follow the locale. */
    setlocale(LC_CTYPE, "");
    enum exit_code code = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return output_failure("cannot write the output: %s", g_strerror(errno));
    return code;
}
