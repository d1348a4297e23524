/* How busy and how troubled the links were: top and job. */
#include "api/resources.h"
#include "api/study.h"
#include "checks/usage/job.h"
#include "checks/usage/top.h"
#include "formats/json_model.h"
#include "model/hostlist.h"
#include "model/text.h"

#include <math.h>

enum { DEFAULT_ITEMS = 20, MAX_ITEMS = 100000 };

struct question {
    struct time_range range;
    uint64_t limit;
    int metric, grouping;
    const char *hosts;
};

static void write_usage(struct writer *writer, const struct usage *usage)
{
    writer_number(writer, "use_percent", text_percent(usage_share(usage)));
    writer_number(writer, "peak_percent", text_percent(usage->peak_share));
    writer_number(writer, "transmit_percent", text_percent(usage->transmit_share));
    writer_number(writer, "receive_percent", text_percent(usage->receive_share));
    writer_number(writer, "transmit_bytes_per_second", round(usage->transmit));
    writer_number(writer, "receive_bytes_per_second", round(usage->receive));
    writer_number(writer, "wait_ticks_per_second", round(usage->wait_ticks_per_second * 1e3) / 1e3);
    writer_number(writer, "congestion_percent", text_percent(usage->congestion));
    writer_number(writer, "errors", usage->errors);
    writer_number(writer, "flaps", usage->flaps);
    writer_number(writer, "down_seconds", round(usage->down_seconds * 1e3) / 1e3);
    writer_boolean(writer, "incomplete", usage->incomplete);
}

static void write_ends(struct writer *writer, const struct snapshot *snapshot, uint32_t port)
{
    json_model_end(writer, "a", snapshot, port);
    json_model_end(writer, "b", snapshot, port_far_end(&snapshot->ports[port]));
}

static void write_node(struct writer *writer, const struct node *node)
{
    writer_guid(writer, "guid", node->guid);
    writer_string(writer, "name", node->name);
}

static void open_item(struct writer *writer)
{
    writer_new_line(writer);
    writer_open_object(writer, NULL);
}

static void write_top_item(struct writer *writer, const struct snapshot *snapshot,
                           enum top_grouping grouping, const struct top_item *item)
{
    open_item(writer);
    if (grouping == TOP_BY_TIER) {
        g_autofree char *name = top_tier_name(item->subject);
        writer_string(writer, "name", name);
    } else if (grouping == TOP_BY_SWITCH) {
        write_node(writer, &snapshot->nodes[item->subject]);
    } else if (grouping == TOP_BY_CABLE) {
        write_ends(writer, snapshot, item->subject);
    } else {
        write_node(writer, snapshot_node_of(snapshot, item->subject));
        writer_integer(writer, "port", snapshot->ports[item->subject].number);
        json_model_end(writer, "peer", snapshot, port_far_end(&snapshot->ports[item->subject]));
    }
    writer_integer(writer, "links", item->links);
    write_usage(writer, &item->usage);
    writer_close_object(writer);
}

/* So that an empty list cannot pass for a sound fabric. */
static void write_coverage(struct writer *writer, const struct study *study)
{
    const struct snapshot *snapshot = study->view->snapshot;
    unsigned links = 0, unread = 0;
    for (uint32_t port = 0; port < snapshot->known_port_count; port++) {
        if (!usage_leads_link(snapshot, port))
            continue;
        links++;
        unread += usage_of_link(snapshot, study->usages, port).incomplete;
    }
    writer_integer(writer, "links", links);
    writer_integer(writer, "links_incomplete", unread);
}

static void *run_top(const struct query *query, GError **error)
{
    const struct question *question = query->parameters;
    g_auto(Study) study = {0};
    if (!study_begin(&study, query, question->range, question->grouping == TOP_BY_TIER, error))
        return NULL;
    const struct snapshot *snapshot = study.view->snapshot;
    study.usages = usages_read(query->database, &study.plan, snapshot, NULL);
    g_autoptr(GArray) items =
        top_rank(snapshot, study.view->fattree, study.usages, question->metric, question->grouping);

    struct writer writer = study_open_response(&study);
    writer_string(&writer, "metric", top_metric_names[question->metric]);
    writer_string(&writer, "by", top_grouping_names[question->grouping]);
    write_coverage(&writer, &study);
    writer_integer(&writer, "ranked", items->len);
    writer_open_array(&writer, "items");
    for (unsigned i = 0; i < MIN(items->len, question->limit); i++)
        write_top_item(&writer, snapshot, question->grouping,
                       &g_array_index(items, struct top_item, i));
    writer_close_array(&writer);
    writer_string(&writer, "next", NULL);
    return study_close_response(&writer);
}

static bool read_question(struct request *request, struct question *question)
{
    *question = (struct question){.limit = DEFAULT_ITEMS, .grouping = TOP_BY_CABLE};
    return request_snapshot(request) && past_range(request, &question->range) &&
           request_integer(request, "limit", 1, MAX_ITEMS, &question->limit);
}

void resource_top(struct request *request)
{
    struct question question;
    if (read_question(request, &question) &&
        request_choice(request, "metric", top_metric_names, TOP_METRIC_COUNT, &question.metric) &&
        request_choice(request, "by", top_grouping_names, TOP_GROUPING_COUNT, &question.grouping))
        query_respond(request, "application/json", run_top, &question, sizeof question);
}

static void write_job_link(struct writer *writer, const struct job *job,
                           const struct job_link *link)
{
    g_autofree char *reason = job_explain(link);
    open_item(writer);
    writer_string(writer, "role", link->is_access ? "access" : "uplink");
    write_ends(writer, job->snapshot, link->port);
    writer_number(writer, "score", round(link->score * 10) / 10);
    writer_boolean(writer, "suspect", link->score >= JOB_SUSPECT_SCORE);
    writer_string(writer, "reason", reason);
    writer_number(writer, "lost_rate_percent", text_percent(link->lost_share));
    write_usage(writer, &link->usage);
    writer_close_object(writer);
}

static void write_job_leaf(struct writer *writer, const struct job *job,
                           const struct job_leaf *leaf)
{
    open_item(writer);
    write_node(writer, &job->snapshot->nodes[leaf->node]);
    writer_number(writer, "score", round(leaf->score * 10) / 10);
    writer_integer(writer, "links", leaf->sum.count);
    writer_integer(writer, "access_links", leaf->access_links);
    writer_integer(writer, "suspect_links", leaf->suspect_links);
    write_usage(writer, &leaf->sum.total);
    writer_close_object(writer);
}

static void write_job_counts(struct writer *writer, const struct job *job)
{
    unsigned access = 0, suspect = 0, incomplete = 0;
    for (unsigned i = 0; i < job->links->len; i++) {
        const struct job_link *link = &g_array_index(job->links, struct job_link, i);
        access += link->is_access;
        suspect += link->score >= JOB_SUSPECT_SCORE;
        incomplete += link->usage.incomplete;
    }
    writer_integer(writer, "hosts", job->hosts);
    writer_open_array(writer, "unknown_hosts");
    for (unsigned i = 0; i < job->unknown_hosts->len; i++) {
        g_autofree char *name = text_clean(job->unknown_hosts->pdata[i], HOSTLIST_MAX_NAME_BYTES);
        writer_string(writer, NULL, name);
    }
    writer_close_array(writer);
    writer_integer(writer, "access_links", access);
    writer_integer(writer, "uplinks", job->links->len - access);
    writer_integer(writer, "suspect_links", suspect);
    writer_integer(writer, "links_incomplete", incomplete);
}

static GString *write_job(const struct study *study, const struct job *job, uint64_t limit)
{
    struct writer writer = study_open_response(study);
    write_job_counts(&writer, job);
    writer_open_array(&writer, "leaves");
    for (unsigned i = 0; i < MIN(job->leaves->len, limit); i++)
        write_job_leaf(&writer, job, &g_array_index(job->leaves, struct job_leaf, i));
    writer_close_array(&writer);
    writer_open_array(&writer, "items");
    for (unsigned i = 0; i < MIN(job->links->len, limit); i++)
        write_job_link(&writer, job, &g_array_index(job->links, struct job_link, i));
    writer_close_array(&writer);
    writer_string(&writer, "next", NULL);
    return study_close_response(&writer);
}

static bool *mark_ports(const struct job *job)
{
    bool *marks = g_new0(bool, job->snapshot->known_port_count + 1);
    for (unsigned i = 0; i < job->links->len; i++) {
        uint32_t port = g_array_index(job->links, struct job_link, i).port;
        marks[port] = marks[port_far_end(&job->snapshot->ports[port])] = true;
    }
    return marks;
}

static void *run_job(const struct query *query, GError **error)
{
    const struct question *question = query->parameters;
    g_autoptr(GError) fault = NULL;
    g_autoptr(GPtrArray) names = hostlist_expand(question->hosts, &fault);
    if (!names)
        return query_refuse(error, MHD_HTTP_BAD_REQUEST, "hosts: %s", fault->message);
    g_auto(Study) study = {0};
    if (!study_begin(&study, query, question->range, false, error))
        return NULL;
    g_autoptr(Job) job = job_new(study.view->snapshot, names);
    if (!job->hosts) {
        g_autofree char *list = hostlist_abridge(names, 3);
        return query_refuse(error, MHD_HTTP_NOT_FOUND,
                            "no adapter's name begins with %s. Hosts are known by their adapters' "
                            "descriptions, or by the node name map",
                            list);
    }
    g_autofree bool *wanted = mark_ports(job);
    study.usages = usages_read(query->database, &study.plan, job->snapshot, wanted);
    job_rank(job, study.usages, (study.plan.range.to_us - study.plan.range.from_us) / 1e6);
    return write_job(&study, job, question->limit);
}

void resource_job(struct request *request)
{
    struct question question;
    if (!read_question(request, &question))
        return;
    question.hosts = request_parameter(request, "hosts");
    if (question.hosts)
        query_respond(request, "application/json", run_job, &question, sizeof question);
    else
        request_refuse(request, MHD_HTTP_BAD_REQUEST,
                       "hosts is needed: a Slurm host list, as gpu[001-064]");
}
