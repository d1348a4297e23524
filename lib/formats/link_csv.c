#include "formats/writers.h"

#include <csv.h>
#include <string.h>

/* A spreadsheet runs a cell that starts with one of these, even in quotes, unless "'" comes first.
 */
static const char FORMULA_STARTS[] = "=+-@";

static void write_text(const char *text, FILE *out)
{
    g_autofree char *safe = g_strconcat(strspn(text, FORMULA_STARTS) ? "'" : "", text, NULL);
    csv_fwrite(out, safe, strlen(safe));
}

static void write_end(const struct snapshot *snapshot, uint32_t port, FILE *out)
{
    const struct node *node = snapshot_node_of(snapshot, port);
    write_text(node->name, out);
    fprintf(out, "," GUID_FORMAT ",%u,%s,", node->guid, snapshot->ports[port].number,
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
