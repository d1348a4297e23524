#include "report/subnet_json.h"

#include "formats/json_model.h"

#include <math.h>

void subnet_json_managers(struct writer *writer, const struct snapshot *fabric,
                          const GPtrArray *findings)
{
    json_model_managers(writer, "managers", fabric);
    writer_boolean(writer, "managers_read", fabric->managers_read);
    writer_string(writer, "sa_state", sa_state_names[fabric->sa_state]);
    json_model_findings(writer, "findings", findings);
}

static void write_hop_counts(struct writer *writer, const GArray *paths_by_hops)
{
    writer_open_array(writer, "hop_counts");
    for (unsigned hops = 0; hops < paths_by_hops->len; hops++) {
        if (!g_array_index(paths_by_hops, uint64_t, hops))
            continue;
        writer_open_object(writer, NULL);
        writer_integer(writer, "hops", hops);
        writer_integer(writer, "paths", g_array_index(paths_by_hops, uint64_t, hops));
        writer_close_object(writer);
    }
    writer_close_array(writer);
}

void subnet_json_routes(struct writer *writer, const struct routes *routes,
                        const GPtrArray *findings)
{
    writer_integer(writer, "switches", routes->switches);
    writer_integer(writer, "tables_read", routes->tables_read);
    writer_integer(writer, "hosts", routes->hosts);
    writer_open_object(writer, "paths");
    writer_integer(writer, "delivered", routes->paths.delivered);
    writer_integer(writer, "broken", routes->paths.broken);
    writer_integer(writer, "unknown", routes->paths.unknown);
    writer_close_object(writer);
    write_hop_counts(writer, routes->paths_by_hops);

    struct load_range range = routes_load_range(routes);
    bool any = routes->loads->len;
    writer_open_object(writer, "routes_per_link");
    writer_number(writer, "minimum", any ? (double)range.minimum : NAN);
    writer_number(writer, "mean", any ? round(range.mean * 100) / 100 : NAN);
    writer_number(writer, "maximum", any ? (double)range.maximum : NAN);
    writer_close_object(writer);
    writer_number(writer, "analysis_seconds", routes->analysis_seconds);
    json_model_findings(writer, "findings", findings);
}

static void write_subject(struct writer *writer, const char *key, const struct subject *subject)
{
    writer_open_object(writer, key);
    json_model_subject_members(writer, subject);
    writer_close_object(writer);
}

void subnet_json_loads(struct writer *writer, const struct routes *routes, uint64_t guid)
{
    writer_open_array(writer, "links");
    for (unsigned i = 0; i < routes->loads->len; i++) {
        const struct link_load *load = &g_array_index(routes->loads, struct link_load, i);
        if (guid && load->from.guid != guid)
            continue;
        writer_new_line(writer);
        writer_open_object(writer, NULL);
        write_subject(writer, "from", &load->from);
        write_subject(writer, "to", &load->to);
        writer_integer(writer, "routes", load->routes);
        writer_close_object(writer);
    }
    writer_close_array(writer);
}

static void write_trace_end(struct writer *writer, const char *key, const struct snapshot *fabric,
                            struct trace_end end)
{
    const struct node *node = snapshot_node_of(fabric, end.port);
    writer_open_object(writer, key);
    json_model_subject_members(
        writer, &(struct subject){node->guid, fabric->ports[end.port].number, node->name});
    writer_integer(writer, "lid", end.lid);
    writer_close_object(writer);
}

static void write_hop(struct writer *writer, const struct snapshot *fabric, uint32_t exit,
                      const GPtrArray *findings)
{
    g_autoptr(GPtrArray) own = findings_new();
    for (unsigned i = 0; i < findings->len; i++)
        if (trace_hop_is_subject(fabric, exit, findings->pdata[i]))
            g_ptr_array_add(own, finding_ref(findings->pdata[i]));
    writer_new_line(writer);
    writer_open_object(writer, NULL);
    json_model_port_members(writer, fabric, exit);
    if (fabric->readings && fabric->ports[exit].peer != NO_INDEX)
        json_model_counters(writer, "peer_counters", &fabric->readings[fabric->ports[exit].peer],
                            fabric->kind);
    json_model_findings(writer, "findings", own);
    writer_close_object(writer);
}

static void write_hops(struct writer *writer, const char *key, const struct snapshot *fabric,
                       const struct trace *trace, const GPtrArray *findings)
{
    writer_open_array(writer, key);
    for (unsigned i = 0; i < trace->exits->len; i++)
        write_hop(writer, fabric, g_array_index(trace->exits, uint32_t, i), findings);
    writer_close_array(writer);
}

void subnet_json_traces(struct writer *writer, const struct snapshot *fabric,
                        const struct trace *there, const struct trace *back,
                        const GPtrArray *findings)
{
    write_trace_end(writer, "from", fabric, there->from);
    write_trace_end(writer, "to", fabric, there->to);
    writer_string(writer, "outcome", fate_names[there->fate]);
    writer_string(writer, "return_outcome", fate_names[back->fate]);
    writer_string(writer, "note", TRACE_CAVEAT);
    write_hops(writer, "hops", fabric, there, findings);
    write_hops(writer, "return_hops", fabric, back, findings);
    json_model_findings(writer, "findings", findings);
}
