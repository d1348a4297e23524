/* fabwatch ports: what people log in to a switch for. */
#include "checks/health/counters.h"
#include "checks/health/coverage.h"
#include "checks/health/links.h"
#include "commands.h"
#include "formats/json_model.h"
#include "link_errors.h"
#include "model/lookup.h"
#include "output.h"
#include "source.h"
#include "table.h"

#include <stdio.h>

static void add_state(struct table *table, const struct port *port)
{
    if (port->state == PORT_DOWN && port->physical_state != PHYSICAL_UNKNOWN)
        table_add(table, "down (%s)", physical_state_names[port->physical_state]);
    else
        table_add(table, "%s", port_state_names[port->state]);
}

static void add_link(struct table *table, const struct snapshot *fabric, uint32_t index)
{
    const struct port *port = &fabric->ports[index];
    struct rate rate = snapshot_link_rate(fabric, index);
    g_autofree char *rate_text = rate.lanes && port->number ? rate_describe(rate) : NULL;
    g_autofree char *peer = port->peer == NO_INDEX ? NULL : finding_port_text(fabric, port->peer);
    table_add(table, "%s", rate_text ? rate_text : "");
    if (rate_text && rate_gbps(rate) > 0)
        table_add(table, "%g", rate_gbps(rate));
    else
        table_add(table, "%s", "");
    table_add(table, "%s",
              peer               ? peer
              : !port->number    ? "(management)"
              : port_is_up(port) ? "(no answer)"
                                 : "");
}

static void add_data(struct table *table, const struct reading *reading, enum counter counter)
{
    uint64_t bytes = 0;
    bool known = reading && reading->state[counter] == COUNTER_OK;
    if (known && !g_uint64_checked_mul(&bytes, reading_total(reading, counter),
                                       counter_table[counter].scale))
        bytes = UINT64_MAX;
    g_autofree char *size = g_format_size(bytes);
    table_add(table, "%s", known ? size : reading && reading->wanted ? "?" : "");
}

static void print_table(const struct snapshot *fabric, const struct node *node)
{
    printf("%s: %s " GUID_FORMAT, node->name, node_type_names[node->type], node->guid);
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (snapshot_addressed_port(fabric, port) == port && port_has_lid(&fabric->ports[port]))
            printf(", LID %u", fabric->ports[port].lid);
    printf("%s%s\n\n", fabric->simulated ? " (simulated)" : "",
           fabric->readings ? "" : "; this source has no counters");

    struct table *table = table_new(">PORT", "STATE", "RATE", ">Gb/s", "PEER", ">SENT", ">RECEIVED",
                                    "ERRORS SINCE LAST CLEARED", NULL);
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        const struct reading *reading = fabric->readings ? &fabric->readings[port] : NULL;
        table_add(table, "%u", fabric->ports[port].number);
        add_state(table, &fabric->ports[port]);
        add_link(table, fabric, port);
        add_data(table, reading, COUNTER_TRANSMIT_DATA);
        add_data(table, reading, COUNTER_RECEIVE_DATA);
        g_autofree char *errors = link_errors_describe(fabric, port);
        table_add(table, "%s", errors);
    }
    table_print(table);
}

static void print_json(const struct snapshot *fabric, const struct node *node,
                       const GPtrArray *findings)
{
    struct writer writer = output_json_begin();
    writer_guid(&writer, "guid", node->guid);
    writer_string(&writer, "name", node->name);
    writer_boolean(&writer, "simulated", fabric->simulated);
    writer_open_array(&writer, "ports");
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        writer_new_line(&writer);
        json_model_port(&writer, fabric, port);
    }
    writer_close_array(&writer);
    json_model_findings(&writer, "findings", findings);
    output_json_end(&writer);
}

static GPtrArray *check_node(const struct snapshot *fabric, uint64_t guid)
{
    g_autoptr(GPtrArray) all = findings_new();
    links_check_slow(fabric, all);
    counters_check_saturated(fabric, all);
    coverage_check(fabric, all);
    GPtrArray *findings = findings_new();
    for (unsigned i = 0; i < all->len; i++)
        if (finding_is_about(all->pdata[i], guid))
            g_ptr_array_add(findings, finding_ref(all->pdata[i]));
    return findings;
}

/* Counters are read from this node and its peers alone. */
static struct snapshot *read_node(const struct options *options, uint64_t *guid, GError **error)
{
    g_auto(Source) source = {0};
    if (!source_open(&source, options, error))
        return NULL;
    g_autoptr(Snapshot) topology = source_sweep(&source, SWEEP_LINKS, error);
    uint32_t node = topology ? lookup_node(topology, options->arguments[0], error) : NO_INDEX;
    if (node == NO_INDEX)
        return NULL;
    *guid = topology->nodes[node].guid;
    for (unsigned number = 0; source.sweeper && number <= topology->nodes[node].port_count;
         number++)
        sweeper_focus(source.sweeper, (struct port_key){*guid, number});
    return source_sweep(&source, SWEEP_COUNTERS, error);
}

enum exit_code command_ports(int argc, char **argv)
{
    const struct command_syntax syntax = {
        "Show the state, rate, peer and counters of each port of a switch or adapter.\n"
        "NODE is its name, a part of its name, its GUID or its LID.",
        "NODE", 1};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    if (!options_parse(&options, &syntax, INPUT_FABRIC, argc, argv, &error))
        return output_failure("%s", error->message);
    uint64_t guid = 0;
    g_autoptr(Snapshot) fabric = read_node(&options, &guid, &error);
    uint32_t node = fabric ? snapshot_find_node(fabric, guid) : NO_INDEX;
    if (node == NO_INDEX)
        return output_failure("%s", error ? error->message : "the node has just left the fabric");

    g_autoptr(GPtrArray) findings = check_node(fabric, guid);
    if (options.json) {
        print_json(fabric, &fabric->nodes[node], findings);
    } else {
        print_table(fabric, &fabric->nodes[node]);
        if (findings->len)
            putchar('\n');
        output_findings(findings);
    }
    return output_exit_code(findings);
}
