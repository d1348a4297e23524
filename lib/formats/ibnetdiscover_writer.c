#include "formats/writers.h"

#include "model/text.h"

#include <string.h>

/* A NodeDescription's size. ibsim reads lines into a buffer that is little longer. */
enum { MAX_PEER_NAME_CHARACTERS = 64 };

static const struct {
    const char *keyword, *guid_setting;
    char letter;
} spellings[NODE_TYPE_COUNT] = {
    [NODE_SWITCH] = {"Switch", "switchguid", 'S'},
    [NODE_ADAPTER] = {"Ca", "caguid", 'H'},
    [NODE_AGGREGATION] = {"Ca", "caguid", 'H'},
    [NODE_ROUTER] = {"Rt", "rtguid", 'R'},
};

/* The name from a name map, as ibnetdiscover would print; else the description to the letter. */
static const char *text_of(const struct node *node)
{
    g_autofree char *plain = g_strstrip(g_strdup(node->description));
    uint64_t guid;
    bool is_default = *plain ? strcmp(plain, node->name) == 0
                             : guid_parse(node->name, &guid) && guid == node->guid;
    return is_default ? node->description : node->name;
}

static void write_id(const struct node *node, FILE *out)
{
    fprintf(out, "\"%c-%016" PRIx64 "\"", spellings[node->type].letter, node->guid);
}

static void write_port_number(const struct snapshot *snapshot, uint32_t port, FILE *out)
{
    fprintf(out, "[%u]", snapshot->ports[port].number);
    if (snapshot_node_of(snapshot, port)->type != NODE_SWITCH)
        fprintf(out, "(%" PRIx64 ") ", snapshot->ports[port].guid);
}

static void write_link(const struct snapshot *snapshot, uint32_t index, FILE *out)
{
    const struct port *port = &snapshot->ports[index];
    const struct node *far_node = snapshot_node_of(snapshot, port->peer);
    write_port_number(snapshot, index, out);
    fputc('\t', out);
    write_id(far_node, out);
    write_port_number(snapshot, port->peer, out);
    fputs("\t\t# ", out);
    if (snapshot_node_of(snapshot, index)->type != NODE_SWITCH)
        fprintf(out, "lid %u lmc %u ", port->lid, port->lmc);

    const char *text = text_of(far_node);
    g_autofree char *far_name =
        g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), MAX_PEER_NAME_CHARACTERS));
    /* ibsim takes any "=" on this line for a setting of the port, even within a name. */
    fprintf(out, "\"%s\" lid %u ", g_strdelimit(far_name, "=", '-'),
            snapshot->ports[port->peer].lid);

    struct rate rate = snapshot_link_rate(snapshot, index);
    if (rate.lanes)
        fprintf(out, "%ux", rate.lanes);
    else
        fputs("??", out);
    fprintf(out, "%s\n", rate.speed ? rate_speed_name(rate.speed) : "???");
}

static void write_node(const struct snapshot *snapshot, const struct node *node, FILE *out)
{
    bool is_switch = node->type == NODE_SWITCH;
    const struct port *management = is_switch ? &snapshot->ports[node->first_port] : NULL;
    fprintf(out, "\nvendid=0x%x\ndevid=0x%x\n", node->vendor_id, node->device_id);
    if (node->system_guid)
        fprintf(out, "sysimgguid=0x%" PRIx64 "\n", node->system_guid);
    fprintf(out, "%s=0x%" PRIx64, spellings[node->type].guid_setting, node->guid);
    if (is_switch)
        fprintf(out, "(%" PRIx64 ")", management->guid);
    fprintf(out, "\n%s\t%u ", spellings[node->type].keyword, node->port_count);
    write_id(node, out);
    fprintf(out, "\t\t# \"%s\"", text_of(node));
    if (is_switch)
        fprintf(out, " %s port 0 lid %u lmc %u", node->enhanced_port0 ? "enhanced" : "base",
                management->lid, management->lmc);
    fputc('\n', out);
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (snapshot->ports[port].peer != NO_INDEX)
            write_link(snapshot, port, out);
}

void ibnetdiscover_write(const struct snapshot *snapshot, FILE *out)
{
    g_autofree char *time = snapshot->taken_at_us ? text_from_time(snapshot->taken_at_us) : NULL;
    fprintf(out, "#\n# Topology file: generated %s%s\n#\n", time ? "on " : "by fabwatch",
            time ? time : "");
    if (snapshot->simulated)
        fputs(SIMULATED_COMMENT "\n", out);
    uint32_t local = snapshot_local_port(snapshot);
    if (local != NO_INDEX)
        fprintf(out, "# Initiated from node %016" PRIx64 " port %016" PRIx64 "\n",
                snapshot->local.guid, snapshot->ports[local].guid);

    static const enum node_type order[] = {NODE_SWITCH, NODE_AGGREGATION, NODE_ADAPTER,
                                           NODE_ROUTER};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        for (uint32_t node = 0; node < snapshot->node_count; node++)
            if (snapshot->nodes[node].type == order[i])
                write_node(snapshot, &snapshot->nodes[node], out);
}
