/* fabwatch diff: what changed between two files. */
#include "checks/drift/drift.h"
#include "commands.h"
#include "formats/json_model.h"
#include "output.h"
#include "source.h"

#include <stdio.h>

static struct snapshot *read_file(const struct options *options, char *path, GError **error)
{
    struct options from_file = *options;
    from_file.from = path;
    return source_read(&from_file, SOURCE_TOPOLOGY, error);
}

enum exit_code command_diff(int argc, char **argv)
{
    const struct command_syntax syntax = {
        "List what changed between two files, each in any format that sweep --from reads.\n"
        "To compare one with the live fabric: fabwatch diff OLD <(fabwatch sweep)",
        "OLD NEW", 2};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    if (!options_parse(&options, &syntax, INPUT_FILES, argc, argv, &error))
        return output_failure("%s", error->message);
    g_autoptr(Snapshot) old = read_file(&options, options.arguments[0], &error);
    g_autoptr(Snapshot) new = old ? read_file(&options, options.arguments[1], &error) : NULL;
    if (!new)
        return output_failure("%s", error->message);

    g_autoptr(GPtrArray) findings = findings_new();
    drift_report_unseen(drift_compare(old, new, findings), findings);
    if (options.json) {
        struct writer writer = output_json_begin();
        writer_boolean(&writer, "simulated", old->simulated || new->simulated);
        json_model_findings(&writer, "findings", findings);
        output_json_end(&writer);
    } else if (findings->len) {
        output_findings(findings);
    } else {
        puts("No differences");
    }
    return output_exit_code(findings);
}
