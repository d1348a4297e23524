#include "formats/csv_cell.h"
#include "formats/writers.h"

static void write_end(const struct snapshot *snapshot, uint32_t port, FILE *out)
{
    const struct node *node = snapshot_node_of(snapshot, port);
    g_autoptr(GString) name = g_string_new(NULL);
    csv_cell_append(name, node->name);
    fprintf(out, "%s," GUID_FORMAT ",%u,%s,", name->str, node->guid, snapshot->ports[port].number,
            node_type_names[node->type]);
}

/* What is unknown is left empty. */
static void write_rate(struct rate rate, FILE *out)
{
    char gbps[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (rate_gbps(rate) > 0)
        g_ascii_formatd(gbps, sizeof gbps, "%g", rate_gbps(rate));
    if (rate.lanes)
        fprintf(out, "%u", rate.lanes);
    fprintf(out, ",%s,%s", rate.speed ? rate_speed_name(rate.speed) : "", gbps);
}

void link_csv_write(const struct snapshot *snapshot, FILE *out)
{
    fputs("a_name,a_guid,a_port,a_type,b_name,b_guid,b_port,b_type,lanes,speed,gbps,simulated\n",
          out);
    for (uint32_t port = 0; port < snapshot->port_count; port++) {
        if (!snapshot_starts_link(snapshot, port))
            continue;
        write_end(snapshot, port, out);
        write_end(snapshot, snapshot->ports[port].peer, out);
        write_rate(snapshot_link_rate(snapshot, port), out);
        fputs(snapshot->simulated ? ",true\n" : ",false\n", out);
    }
}
