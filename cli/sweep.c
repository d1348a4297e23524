/* fabwatch sweep: prints one snapshot, and exits 0 whatever the fabric's health. */
#include "checks/fattree/fattree.h"
#include "commands.h"
#include "formats/json_model.h"
#include "formats/writers.h"
#include "model/text.h"
#include "output.h"
#include "source.h"

enum format {
    FORMAT_JSON,
    FORMAT_IBNETDISCOVER,
    FORMAT_DOT,
    FORMAT_CSV,
    FORMAT_SLURM,
    FORMAT_COUNT
};

static const char *const format_names[FORMAT_COUNT] = {"json", "ibnetdiscover", "dot", "csv",
                                                       "slurm"};

#define FORMAT_CHOICES "json, ibnetdiscover, dot, csv or slurm"

static void (*const writers[])(const struct snapshot *, FILE *) = {
    [FORMAT_JSON] = json_model_write_snapshot,
    [FORMAT_IBNETDISCOVER] = ibnetdiscover_write,
    [FORMAT_DOT] = dot_write,
    [FORMAT_CSV] = link_csv_write,
};

static enum exit_code write_slurm(const struct snapshot *snapshot)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Fattree) tree = fattree_analyse(snapshot, &(struct fattree_options){0}, NULL, &error);
    if (!tree)
        return output_failure("%s", error->message);
    if (!tree->rank_count)
        return output_failure("Slurm's topology.conf describes a tree, and this fabric is not one; "
                              "'fabwatch fattree' says why");
    g_autofree int *ranks = g_new(int, snapshot->node_count);
    for (uint32_t node = 0; node < snapshot->node_count; node++)
        ranks[node] = fattree_rank(tree, snapshot->nodes[node].guid);
    if (!slurm_write(snapshot, ranks, stdout, &error))
        return output_failure("%s", error->message);
    return EXIT_CLEAN;
}

enum exit_code command_sweep(int argc, char **argv)
{
    gboolean no_counters = FALSE;
    g_autofree char *format_name = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_name,
         "Print " FORMAT_CHOICES "; only json, the default, has counters", "FORMAT"},
        {"no-counters", 0, 0, G_OPTION_ARG_NONE, &no_counters, "Read the topology alone", NULL},
        {0},
    };
    const struct command_syntax syntax = {"Print one snapshot of the fabric.", .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    if (!options_parse(&options, &syntax, INPUT_FABRIC, argc, argv, &error))
        return output_failure("%s", error->message);
    int format = format_name ? text_index(format_names, FORMAT_COUNT, format_name) : FORMAT_JSON;
    if (format < 0)
        return output_failure("there is no format '%s'; choose " FORMAT_CHOICES, format_name);
    if (options.json && format != FORMAT_JSON)
        return output_failure("--json cannot go with --format %s", format_name);

    bool with_counters = format == FORMAT_JSON && !no_counters;
    g_autoptr(Snapshot) swept =
        source_read(&options, with_counters ? SOURCE_WITH_COUNTERS : SOURCE_TOPOLOGY, &error);
    if (!swept)
        return output_failure("%s", error->message);
    /* A file can hold counters that were not asked for. */
    g_autoptr(Snapshot) snapshot =
        with_counters ? snapshot_ref(swept) : snapshot_without_readings(swept);
    if (format == FORMAT_SLURM)
        return write_slurm(snapshot);
    writers[format](snapshot, stdout);
    return EXIT_CLEAN;
}
