/* fabwatch sweep: prints one snapshot, and exits 0 whatever the fabric's health. */
#include "commands.h"
#include "formats/json_model.h"
#include "output.h"
#include "source.h"

enum exit_code command_sweep(int argc, char **argv)
{
    gboolean no_counters = FALSE;
    const GOptionEntry entries[] = {
        {"no-counters", 0, 0, G_OPTION_ARG_NONE, &no_counters, "Read the topology alone", NULL},
        {0},
    };
    const struct command_syntax syntax = {"Print one snapshot of the fabric.", .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    if (!options_parse(&options, &syntax, argc, argv, &error))
        return output_failure("%s", error->message);

    g_autoptr(Snapshot) snapshot =
        source_read(&options, no_counters ? SOURCE_TOPOLOGY : SOURCE_WITH_COUNTERS, &error);
    if (!snapshot)
        return output_failure("%s", error->message);
    json_model_write_snapshot(snapshot, stdout);
    return EXIT_CLEAN;
}
