/* fabwatch check: health, and changes from a baseline or a plan, in place of opafabricanalysis. */
#include "check_fabric.h"
#include "commands.h"
#include "formats/json_model.h"
#include "output.h"

#include <stdio.h>

static void print_json(const GPtrArray *results, const GPtrArray *findings)
{
    struct writer writer = output_json_begin();
    writer_boolean(&writer, "simulated", ((struct check_result *)results->pdata[0])->simulated);
    json_model_findings(&writer, "findings", findings);
    writer_open_array(&writer, "fabrics");
    for (unsigned i = 0; i < results->len; i++) {
        const struct check_result *result = results->pdata[i];
        g_autofree char *error =
            result->error ? g_utf8_make_valid(result->error->message, -1) : NULL;
        writer_open_object(&writer, NULL);
        writer_string(&writer, "port", result->port);
        writer_string(&writer, "error", error);
        if (result->findings)
            json_model_findings(&writer, "findings", result->findings);
        writer_close_object(&writer);
    }
    writer_close_array(&writer);
    output_json_end(&writer);
}

static void print_text(const struct check_job *job, const struct check_result *result)
{
    if (job->ports->len > 1 && result->findings->len)
        printf("Port %s:\n", result->port);
    if (result->simulated)
        puts("Simulated by fabwatch: this is not a real fabric");
    output_findings(result->findings);
}

static const char *verdict(enum check_mode mode, enum exit_code code)
{
    if (code == EXIT_CLEAN)
        return mode == CHECK_BASELINE ? "Baselined" : "Fabric(s) OK";
    return mode == CHECK_BASELINE ? "Baselined, with the faults above"
           : mode == CHECK_HEALTH ? "Possible fabric errors found"
                                  : "Possible fabric errors or changes found";
}

static enum exit_code check_all(struct check_job *job, bool json)
{
    g_autoptr(GPtrArray) results =
        g_ptr_array_new_with_free_func((GDestroyNotify)check_result_free);
    g_autoptr(GPtrArray) findings = findings_new();
    unsigned failures = 0;
    bool saved = false;
    for (unsigned i = 0; i < job->ports->len; i++) {
        struct check_result *result =
            check_fabric(job, g_array_index(job->ports, struct port_spec, i));
        g_ptr_array_add(results, result);
        saved |= result->saved;
        if (result->error) {
            failures++;
            if (job->ports_named)
                output_failure("port %s: %s", result->port, result->error->message);
            else
                output_failure("%s", result->error->message);
            continue;
        }
        findings_extend(findings, result->findings);
        if (!json)
            print_text(job, result);
    }
    if (saved)
        fprintf(stderr, "Failure information saved to: %s/%s/\n", job->directory, job->history);
    if (json && failures < results->len)
        print_json(results, findings);
    else if (!failures)
        puts(verdict(job->mode, output_exit_code(findings)));
    return failures ? EXIT_CANNOT_RUN : output_exit_code(findings);
}

enum exit_code command_check(int argc, char **argv)
{
    g_auto(CheckOptions) own = {0};
    const GOptionEntry entries[] = {
        {"baseline", 'b', 0, G_OPTION_ARG_NONE, &own.baseline, "Record the baseline", NULL},
        {"health", 'e', 0, G_OPTION_ARG_NONE, &own.health, "Do not compare with the baseline",
         NULL},
        {"save", 's', 0, G_OPTION_ARG_NONE, &own.save, "Keep the files of a check that fails",
         NULL},
        {"directory", 'd', 0, G_OPTION_ARG_FILENAME, &own.directory,
         "Keep baselines and results here", "DIR"},
        {"thresholds", 'c', 0, G_OPTION_ARG_FILENAME, &own.thresholds,
         "Take limits from an opamon.conf or an ibqueryerrors file", "FILE"},
        {"ports-file", 't', 0, G_OPTION_ARG_FILENAME, &own.ports_file,
         "Check the fabrics on the ports that this file lists", "FILE"},
        {"ports", 'p', 0, G_OPTION_ARG_STRING, &own.ports,
         "Check the fabrics on these ports, as '1:1 2:1'", "PORTS"},
        {"plan", 'T', 0, G_OPTION_ARG_FILENAME_ARRAY, &own.plans,
         "Compare with a cabling plan, or NONE; %P stands for the port. May be repeated", "PLAN"},
        {0},
    };
    const struct command_syntax syntax = {
        "Check the fabric's health, and that it is as its baseline and its plans have it.",
        .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_auto(CheckJob) job = {0};
    if (!options_parse(&options, &syntax, argc, argv, &error) ||
        !check_job_prepare(&job, &options, &own, &error))
        return output_failure("%s", error->message);
    return check_all(&job, options.json);
}
