/* Every node and link with its use, as rows: what the dashboard's map draws. */
#include "api/resources.h"
#include "api/study.h"

#include <math.h>

#define NODE_COLUMNS "[\"guid\",\"name\",\"type\",\"rank\",\"present\"]"
#define LINK_COLUMNS                                                                               \
    "[\"a\",\"a_port\",\"b\",\"b_port\",\"up\",\"gbps\",\"a_use_percent\",\"b_use_percent\","      \
    "\"peak_percent\",\"a_congestion_percent\",\"b_congestion_percent\",\"errors\",\"flaps\","     \
    "\"incomplete\"]"

struct question {
    struct time_range range;
    bool is_live; /* about the last sweep, and not the range */
};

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
    writer_boolean(writer, NULL, link.incomplete);
    writer_close_array(writer);
}

static void *run_traffic(const struct query *query, GError **error)
{
    const struct question *question = query->parameters;
    g_auto(Study) study = {0};
    if (question->is_live) {
        study.view = view_ref(query->view);
        study.plan.range.to_us = study.view->snapshot->taken_at_us;
        study.usages = usages_of_sweep(study.view->snapshot);
    } else if (study_begin(&study, query, question->range, true, error)) {
        study.usages = usages_read(query->database, &study.plan, study.view->snapshot, NULL);
    } else {
        return NULL;
    }
    const struct snapshot *snapshot = study.view->snapshot;
    struct writer writer = study_open_response(&study);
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
    return study_close_response(&writer);
}

void resource_traffic(struct request *request)
{
    struct question question;
    if (!request_snapshot(request) || !past_range(request, &question.range))
        return;
    question.is_live = !request_parameter(request, "from") && !request_parameter(request, "to") &&
                       !request_parameter(request, "last");
    query_respond(request, "application/json", run_traffic, &question, sizeof question);
}
