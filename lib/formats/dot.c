#include "formats/writers.h"

static const char *const shapes[NODE_TYPE_COUNT] = {
    [NODE_SWITCH] = "box",
    [NODE_ADAPTER] = "ellipse",
    [NODE_AGGREGATION] = "point",
    [NODE_ROUTER] = "diamond",
};

/* Graphviz gives a meaning to backslashes and to entities, even within quotes. */
static void write_quoted(const char *text, FILE *out)
{
    fputc('"', out);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc(*text, out);
        if (*text == '&')
            fputs("amp;", out);
    }
    fputc('"', out);
}

void dot_write(const struct snapshot *snapshot, FILE *out)
{
    fputs("graph fabric {\n", out);
    if (snapshot->simulated)
        fputs("  label=\"Simulated fabric\";\n", out);
    for (uint32_t index = 0; index < snapshot->node_count; index++) {
        const struct node *node = &snapshot->nodes[index];
        fprintf(out, "  \"" GUID_FORMAT "\" [shape=%s, label=", node->guid, shapes[node->type]);
        write_quoted(node->name, out);
        fputs("];\n", out);
    }
    for (uint32_t port = 0; port < snapshot->port_count; port++) {
        if (!snapshot_starts_link(snapshot, port))
            continue;
        struct port_key a = snapshot_port_key(snapshot, port),
                        b = snapshot_port_key(snapshot, snapshot->ports[port].peer);
        g_autofree char *rate = rate_describe(snapshot_link_rate(snapshot, port));
        fprintf(out,
                "  \"" GUID_FORMAT "\" -- \"" GUID_FORMAT
                "\" [taillabel=%u, headlabel=%u, tooltip=\"%s\"];\n",
                a.guid, b.guid, a.number, b.number, rate);
    }
    fputs("}\n", out);
}
