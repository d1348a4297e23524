/* fabwatch check: health, and changes from a baseline or a plan, in place of opafabricanalysis. */
#include "check_fabric.h"
#include "commands.h"
#include "formats/json_model.h"
#include "output.h"
#include "patience.h"
#include "report/audit_report.h"

#include <stdio.h>
#include <string.h>

enum output { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

static void write_plan(struct writer *writer, const struct audit *audit)
{
    if (!audit)
        return;
    writer_open_object(writer, "plan");
    audit_json_members(writer, audit);
    writer_close_object(writer);
}

/* For several fabrics, whose own plans are in "fabrics". */
static void write_plan_total(struct writer *writer, const GPtrArray *results)
{
    unsigned plans = 0, matched = 0;
    for (unsigned i = 0; i < results->len; i++) {
        const struct audit *audit = ((struct check_result *)results->pdata[i])->audit;
        plans += audit != NULL;
        matched += audit ? audit->matched : 0;
    }
    if (!plans)
        return;
    writer_open_object(writer, "plan");
    writer_integer(writer, "matched", matched);
    writer_close_object(writer);
}

static void print_json(const GPtrArray *results, const GPtrArray *findings)
{
    struct writer writer = output_json_begin();
    const struct check_result *first = results->pdata[0];
    writer_boolean(&writer, "simulated", first->simulated);
    json_model_findings(&writer, "findings", findings);
    if (results->len == 1)
        write_plan(&writer, first->audit);
    else
        write_plan_total(&writer, results);
    writer_open_array(&writer, "fabrics");
    for (unsigned i = 0; i < results->len; i++) {
        const struct check_result *result = results->pdata[i];
        g_autofree char *error =
            result->error ? g_utf8_make_valid(result->error->message, -1) : NULL;
        writer_open_object(&writer, NULL);
        writer_string(&writer, "port", result->port);
        writer_string(&writer, "error", error);
        if (result->findings && results->len > 1) {
            json_model_findings(&writer, "findings", result->findings);
            write_plan(&writer, result->audit);
        }
        writer_close_object(&writer);
    }
    writer_close_array(&writer);
    output_json_end(&writer);
}

static void print_text(const struct check_job *job, const struct check_result *result)
{
    if (job->ports->len > 1 && (result->findings->len || result->audit))
        printf("Port %s:\n", result->port);
    if (result->simulated)
        puts("Simulated by fabwatch: this is not a real fabric");
    output_findings(result->findings);
    if (result->audit) {
        g_autofree char *summary = audit_text_summary(result->audit);
        g_autofree char *work = audit_text_work_list(result->audit);
        printf("%s%s", summary, work);
    }
}

static void print_csv(const struct audit *audit, bool with_header)
{
    g_autofree char *csv = audit_csv_work_list(audit);
    fputs(with_header ? csv : strchr(csv, '\n') + 1, stdout);
}

static const char *verdict(enum check_mode mode, enum exit_code code)
{
    if (code == EXIT_CLEAN)
        return mode == CHECK_BASELINE ? "Baselined" : "Fabric(s) OK";
    return mode == CHECK_BASELINE ? "Baselined, with the faults above"
           : mode == CHECK_HEALTH ? "Possible fabric errors found"
                                  : "Possible fabric errors or changes found";
}

static enum exit_code check_all(struct check_job *job, enum output output)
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
        if (output == OUTPUT_TEXT)
            print_text(job, result);
        else if (output == OUTPUT_CSV)
            print_csv(result->audit, i == failures);
    }
    if (saved)
        fprintf(stderr, "Failure information saved to: %s/%s/\n", job->directory, job->history);
    if (output == OUTPUT_JSON && failures < results->len)
        print_json(results, findings);
    else if (output == OUTPUT_TEXT && !failures)
        puts(verdict(job->mode, output_exit_code(findings)));
    return failures ? EXIT_CANNOT_RUN : output_exit_code(findings);
}

enum exit_code command_check(int argc, char **argv)
{
    g_auto(CheckOptions) own = {.wait_seconds = PATIENCE_BY_SIZE};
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
        {"csv", 0, 0, G_OPTION_ARG_NONE, &own.csv, "Print the plan's work list alone, as CSV",
         NULL},
        PATIENCE_OPTION(&own.wait_seconds),
        {0},
    };
    const struct command_syntax syntax = {
        "Check the fabric's health, and that it is as its baseline and its plans have it.",
        .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_auto(CheckJob) job = {0};
    if (!options_parse(&options, &syntax, INPUT_FABRIC, argc, argv, &error) ||
        !check_job_prepare(&job, &options, &own, &error))
        return output_failure("%s", error->message);
    return check_all(&job, options.json ? OUTPUT_JSON : own.csv ? OUTPUT_CSV : OUTPUT_TEXT);
}
