/* The check of the cabling plans, and its work list. */
#include "api/csv_table.h"
#include "api/resources.h"
#include "formats/json_model.h"
#include "report/audit_report.h"

enum format { FORMAT_JSON, FORMAT_CSV, FORMAT_TEXT, FORMAT_COUNT };

static void respond_json(struct request *request, const struct audit *audit)
{
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_boolean(&writer, "simulated", request->view->vitals.simulated);
    audit_json_members(&writer, audit);
    json_model_findings(&writer, "findings", audit->findings);
    writer_close_object(&writer);
    request_respond_json(request, &writer);
}

static void respond_csv(struct request *request, const struct audit *audit)
{
    g_autofree char *csv = audit_csv_work_list(audit);
    request_respond(request, MHD_HTTP_OK, CSV_TABLE_TYPE, body_from_text(g_string_new(csv)));
}

static void respond_text(struct request *request, const struct audit *audit)
{
    g_autofree char *summary = audit_text_summary(audit), *list = audit_text_work_list(audit);
    g_autofree char *text = g_strconcat(
        request->view->vitals.simulated ? "Simulated by fabwatch: this is not a real fabric\n" : "",
        summary, list, NULL);
    request_respond_text(request, MHD_HTTP_OK, text);
}

void resource_plan(struct request *request)
{
    static const char *const names[FORMAT_COUNT] = {"json", "csv", "text"};
    static void (*const responders[FORMAT_COUNT])(struct request *, const struct audit *) = {
        respond_json, respond_csv, respond_text};
    int format = FORMAT_JSON;
    if (!request_choice(request, "format", names, FORMAT_COUNT, &format))
        return;
    if (!request->view->config->plan)
        request_refuse(request, MHD_HTTP_NOT_FOUND,
                       "there is no cabling plan: list its files as plans in the configuration");
    else if (!request->view->audit)
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                       "the plan cannot be checked now; /api/v1/findings says why");
    else
        responders[format](request, request->view->audit);
}
