#include "checks/routes/trace.h"

#include "checks/routes/routes.h"
#include "model/error.h"
#include "model/host.h"
#include "model/lookup.h"

#include <string.h>

/* The first by name, so that two like hosts are traced on the same rail. */
static uint32_t find_adapter_of_host(const struct snapshot *fabric, const char *name)
{
    g_autoptr(Hosts) hosts = hosts_new(fabric);
    const GArray *adapters = hosts_find(hosts, name);
    uint32_t best = NO_INDEX;
    for (unsigned i = 0; adapters && i < adapters->len; i++) {
        uint32_t index = g_array_index(adapters, uint32_t, i);
        const struct node *node = &fabric->nodes[index];
        for (uint32_t port = node->first_port; port < node_end_port(node); port++)
            if (hop_is_destination(fabric, port) &&
                (best == NO_INDEX || strcmp(node->name, fabric->nodes[best].name) < 0))
                best = index;
    }
    return best;
}

bool trace_find_end(const struct snapshot *fabric, const char *text, struct trace_end *end,
                    GError **error)
{
    g_autoptr(GError) failure = NULL;
    uint32_t index = lookup_node(fabric, text, &failure);
    if (index == NO_INDEX)
        index = find_adapter_of_host(fabric, text);
    if (index == NO_INDEX)
        return error_set(error, "%s", failure->message);
    uint64_t guid = 0, lid = 0;
    guid_parse(text, &guid);
    g_ascii_string_to_unsigned(text, 10, 1, LID_MAX_UNICAST, &lid, NULL);
    const struct node *node = &fabric->nodes[index];
    *end = (struct trace_end){NO_INDEX};
    for (uint32_t at = node->first_port; at < node_end_port(node); at++) {
        const struct port *port = &fabric->ports[at];
        bool by_lid = port_owns_lid(port, lid);
        if (hop_is_destination(fabric, at) &&
            (end->port == NO_INDEX || by_lid || (guid && port->guid == guid)))
            *end = (struct trace_end){at, by_lid ? lid : port->lid};
    }
    return end->port != NO_INDEX ||
           error_set(error, "%s has no active port with a LID; 'fabwatch sm' says why", node->name);
}

struct trace trace_follow(const struct snapshot *fabric, const struct tables *tables,
                          struct trace_end from, struct trace_end to)
{
    struct trace trace = {from, to, g_array_new(FALSE, FALSE, sizeof(uint32_t)), FATE_DELIVERED,
                          fabric->ports[from.port].node};
    g_autofree bool *visited = g_new0(bool, fabric->node_count);
    /* An adapter has no table: all that it sends leaves by its own port. */
    for (unsigned exit = fabric->ports[from.port].number; from.port != to.port;) {
        const struct node *node = &fabric->nodes[trace.last_node];
        if (node->type == NODE_SWITCH)
            exit = forwarding_table_exit(tables_find(tables, node->guid), to.lid);
        struct hop hop = hop_take(fabric, trace.last_node, exit, to.port);
        trace.fate = visited[trace.last_node] ? FATE_LOOP : hop.fate;
        visited[trace.last_node] = true;
        if (trace.fate != FATE_LOOP && fabric->ports[hop.port].number)
            g_array_append_val(trace.exits, hop.port);
        if (trace.fate != FATE_FORWARDED)
            break;
        trace.last_node = fabric->ports[fabric->ports[hop.port].peer].node;
    }
    return trace;
}

void trace_clear(struct trace *trace)
{
    g_clear_pointer(&trace->exits, g_array_unref);
}

static bool is_subject(const struct snapshot *fabric, uint32_t port, const struct subject *subject)
{
    return port != NO_INDEX && snapshot_node_of(fabric, port)->guid == subject->guid &&
           (subject->port == SUBJECT_WHOLE_NODE || subject->port == fabric->ports[port].number);
}

bool trace_hop_is_subject(const struct snapshot *fabric, uint32_t exit,
                          const struct finding *finding)
{
    for (unsigned i = 0; i < finding->subjects->len; i++) {
        const struct subject *subject = &g_array_index(finding->subjects, struct subject, i);
        if (is_subject(fabric, exit, subject) ||
            is_subject(fabric, fabric->ports[exit].peer, subject))
            return true;
    }
    return false;
}

static void report_fate(const struct snapshot *fabric, const struct trace *trace,
                        GPtrArray *findings)
{
    static const struct {
        const char *rule, *what;
        enum severity severity;
    } fates[FATE_COUNT] = {
        [FATE_UNKNOWN] = {RULE_ROUTE_UNKNOWN, "cannot be followed past"},
        [FATE_NO_ENTRY] = {RULE_ROUTE_UNREACHABLE, "has no entry in the table of",
                           SEVERITY_WARNING},
        [FATE_DEAD_PORT] = {RULE_ROUTE_UNREACHABLE, "ends at a dead port:", SEVERITY_WARNING},
        [FATE_MISDELIVERED] = {RULE_ROUTE_UNREACHABLE, "is sent to the wrong port by",
                               SEVERITY_WARNING},
        [FATE_LOOP] = {RULE_ROUTE_LOOP, "goes round in a loop through", SEVERITY_CRITICAL},
    };
    uint32_t dead = trace->fate == FATE_DEAD_PORT
                        ? g_array_index(trace->exits, uint32_t, trace->exits->len - 1)
                        : NO_INDEX;
    g_autofree char *where = dead == NO_INDEX ? g_strdup(fabric->nodes[trace->last_node].name)
                                              : finding_link_text(fabric, dead);
    struct finding *finding = findings_add(
        findings, fates[trace->fate].rule, fates[trace->fate].severity,
        "the route from %s to %s (LID %u) %s %s", snapshot_node_of(fabric, trace->from.port)->name,
        snapshot_node_of(fabric, trace->to.port)->name, trace->to.lid, fates[trace->fate].what,
        where);
    if (dead == NO_INDEX)
        finding_add_node(finding, fabric, trace->last_node);
    else
        finding_add_link(finding, fabric, dead);
}

void trace_check(const struct snapshot *fabric, const struct trace *trace, const GPtrArray *known,
                 GPtrArray *findings)
{
    if (trace->fate != FATE_DELIVERED)
        report_fate(fabric, trace, findings);
    for (unsigned i = 0; i < known->len; i++)
        for (unsigned hop = 0; hop < trace->exits->len; hop++)
            if (trace_hop_is_subject(fabric, g_array_index(trace->exits, uint32_t, hop),
                                     known->pdata[i]) &&
                !g_ptr_array_find(findings, known->pdata[i], NULL))
                g_ptr_array_add(findings, finding_ref(known->pdata[i]));
}
