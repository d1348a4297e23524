#include "checks/fattree/wording.h"

enum { MAX_NAMES = 5 };

const char *wording_separator(unsigned position, unsigned count)
{
    return position == 0 ? "" : position + 1 == count ? " and " : ", ";
}

char *wording_names(const struct graph *graph, const GArray *vertices)
{
    GString *text = g_string_new(NULL);
    unsigned count = vertices->len, named = count > MAX_NAMES ? MAX_NAMES - 1 : count;
    for (unsigned i = 0; i < named; i++)
        g_string_append_printf(text, "%s%s", wording_separator(i, count),
                               graph_name(graph, list_at(vertices, i)));
    if (named < count)
        g_string_append_printf(text, " and %u more", count - named);
    return g_string_free(text, FALSE);
}

void wording_add_switch(struct finding *finding, const struct graph *graph, uint32_t vertex)
{
    const struct node *node = graph->vertices[vertex].node;
    finding_add_subject(finding, node->guid, SUBJECT_WHOLE_NODE, node->name);
}
