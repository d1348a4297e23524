/* How busy and how troubled the links were: top, job and traffic. */
#include "api/past.h"
#include "api/resources.h"
#include "checks/usage/job.h"
#include "checks/usage/top.h"
#include "formats/json_model.h"
#include "model/hostlist.h"
#include "model/text.h"
#include "store/usages.h"

#include <math.h>

enum { DEFAULT_ITEMS = 20, MAX_ITEMS = 100000 };

struct question {
    struct time_range range;
    bool is_live; /* about the last sweep, and not the range */
    uint64_t limit;
    int metric, grouping;
    const char *hosts;
};

/* The fabric at the end of a range, and what its ports did within it. */
struct study {
    struct view *view;
    struct history_plan plan;
    struct usage *usages;
};

static void study_clear(struct study *study)
{
    view_unref(study->view);
    history_plan_clear(&study->plan);
    g_free(study->usages);
}

typedef struct study Study;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)

static bool study_begin(struct study *study, const struct query *query, bool with_tree,
                        GError **error)
{
    const struct question *question = query->parameters;
    history_plan(&study->plan, query->database, question->range, RESOLUTION_DAY);
    study->view = past_view(query, study->plan.range.to_us, with_tree, error);
    return study->view;
}

static double percent(double share)
{
    return round(share * 1e4) / 100;
}

static void write_usage(struct writer *writer, const struct usage *usage)
{
    writer_number(writer, "use_percent", percent(usage_share(usage)));
    writer_number(writer, "peak_percent", percent(usage->peak_share));
    writer_number(writer, "transmit_percent", percent(usage->transmit_share));
    writer_number(writer, "receive_percent", percent(usage->receive_share));
    writer_number(writer, "transmit_bytes_per_second", round(usage->transmit));
    writer_number(writer, "receive_bytes_per_second", round(usage->receive));
    writer_number(writer, "wait_ticks_per_second", round(usage->wait_ticks_per_second * 1e3) / 1e3);
    writer_number(writer, "congestion_percent", percent(usage->congestion));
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

static GString *end_response(struct writer *writer)
{
    writer_close_object(writer);
    return g_string_append_c(writer->out, '\n');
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
    if (!study_begin(&study, query, question->grouping == TOP_BY_TIER, error))
        return NULL;
    const struct snapshot *snapshot = study.view->snapshot;
    study.usages = usages_read(query->database, &study.plan, snapshot, NULL);
    g_autoptr(GArray) items =
        top_rank(snapshot, study.view->fattree, study.usages, question->metric, question->grouping);

    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    past_write_range(&writer, study.view, study.plan.range);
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
    return end_response(&writer);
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
    writer_number(writer, "lost_rate_percent", percent(link->lost_share));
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
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    past_write_range(&writer, study->view, study->plan.range);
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
    return end_response(&writer);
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
    if (!study_begin(&study, query, false, error))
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

#define NODE_COLUMNS "[\"guid\",\"name\",\"type\",\"rank\",\"present\"]"
#define LINK_COLUMNS                                                                               \
    "[\"a\",\"a_port\",\"b\",\"b_port\",\"up\",\"gbps\",\"a_use_percent\",\"b_use_percent\","      \
    "\"peak_percent\",\"a_congestion_percent\",\"b_congestion_percent\",\"errors\",\"flaps\"]"

static void write_node_row(struct writer *writer, const struct view *view, const struct node *node)
{
    int rank = view->fattree ? fattree_rank(view->fattree, node->guid) : FATTREE_NO_RANK;
    writer_open_array(writer, NULL);
    writer_guid(writer, NULL, node->guid);
    writer_string(writer, NULL, node->name);
    writer_string(writer, NULL, node_type_names[node->type]);
    writer_number(writer, NULL, rank == FATTREE_NO_RANK ? NAN : (double)rank);
    writer_boolean(writer, NULL, !node->absent_at_us);
    writer_close_array(writer);
}

static void write_link_row(struct writer *writer, const struct study *study, uint32_t a)
{
    const struct snapshot *snapshot = study->view->snapshot;
    const struct port *port = &snapshot->ports[a];
    uint32_t b = port_far_end(port);
    struct usage link = usage_of_link(snapshot, study->usages, a);
    double gbps = port->peer == NO_INDEX ? 0 : rate_gbps(snapshot_link_rate(snapshot, a));
    const double shares[] = {link.transmit_share, link.receive_share, link.peak_share,
                             study->usages[a].congestion, study->usages[b].congestion};
    writer_open_array(writer, NULL);
    writer_integer(writer, NULL, port->node);
    writer_integer(writer, NULL, port->number);
    writer_integer(writer, NULL, snapshot->ports[b].node);
    writer_integer(writer, NULL, snapshot->ports[b].number);
    if (port->state == PORT_UNKNOWN && snapshot->ports[b].state == PORT_UNKNOWN)
        writer_raw(writer, NULL, "null");
    else
        writer_boolean(writer, NULL, port->peer != NO_INDEX);
    writer_number(writer, NULL, gbps > 0 ? gbps : NAN);
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++)
        writer_number(writer, NULL, round(shares[i] * 100));
    writer_number(writer, NULL, link.errors);
    writer_number(writer, NULL, link.flaps);
    writer_close_array(writer);
}

static void *run_traffic(const struct query *query, GError **error)
{
    g_auto(Study) study = {0};
    if (((const struct question *)query->parameters)->is_live) {
        study.view = view_ref(query->view);
        study.plan.range.to_us = study.view->snapshot->taken_at_us;
        study.usages = usages_of_sweep(study.view->snapshot);
    } else if (study_begin(&study, query, true, error)) {
        study.usages = usages_read(query->database, &study.plan, study.view->snapshot, NULL);
    } else {
        return NULL;
    }
    const struct snapshot *snapshot = study.view->snapshot;
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    past_write_range(&writer, study.view, study.plan.range);
    writer_raw(&writer, "node_columns", NODE_COLUMNS);
    writer_raw(&writer, "link_columns", LINK_COLUMNS);
    writer_open_array(&writer, "nodes");
    for (uint32_t node = 0; node < snapshot->known_node_count; node++)
        write_node_row(&writer, study.view, &snapshot->nodes[node]);
    writer_close_array(&writer);
    writer_open_array(&writer, "links");
    for (uint32_t port = 0; port < snapshot->known_port_count; port++)
        if (usage_leads_link(snapshot, port))
            write_link_row(&writer, &study, port);
    writer_close_array(&writer);
    return end_response(&writer);
}

void resource_traffic(struct request *request)
{
    struct question question;
    if (!read_question(request, &question))
        return;
    question.is_live = !request_parameter(request, "from") && !request_parameter(request, "to") &&
                       !request_parameter(request, "last");
    query_respond(request, "application/json", run_traffic, &question, sizeof question);
}
