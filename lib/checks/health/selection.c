#include "checks/health/selection.h"

#include "model/error.h"
#include "model/finding.h"
#include "model/host.h"
#include "model/hostlist.h"
#include "model/lookup.h"
#include "model/text.h"

#include <string.h>

struct selecting {
    struct selection *selection;
    const struct snapshot *fabric;
    bool *taken; /* by port */
    GString *description;
};

static void take_link(struct selecting *selecting, uint32_t port)
{
    uint32_t ends[] = {port, port_far_end(&selecting->fabric->ports[port])};
    for (size_t end = 0; end < G_N_ELEMENTS(ends); end++) {
        if (ends[end] != NO_INDEX && !selecting->taken[ends[end]]) {
            selecting->taken[ends[end]] = true;
            g_array_append_val(selecting->selection->ports, ends[end]);
        }
    }
}

static void take_node(struct selecting *selecting, uint32_t index)
{
    const struct node *node = &selecting->fabric->nodes[index];
    g_array_append_val(selecting->selection->nodes, index);
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (port_far_end(&selecting->fabric->ports[port]) != NO_INDEX)
            take_link(selecting, port);
}

static void describe(struct selecting *selecting, const char *kind, const char *name)
{
    g_autofree char *clean = text_clean(name, G_MAXSSIZE);
    g_string_append_printf(selecting->description, "%s%s %s",
                           selecting->description->len ? "; " : "", kind, clean);
}

static bool take_hosts(struct selecting *selecting, const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = hostlist_expand(list, error);
    if (!names)
        return false;
    g_autoptr(Hosts) hosts = hosts_new(selecting->fabric);
    GPtrArray *unknown = selecting->selection->unknown_hosts;
    for (unsigned i = 0; i < names->len; i++) {
        const GArray *adapters = hosts_find(hosts, names->pdata[i]);
        if (!adapters)
            g_ptr_array_add(unknown, text_clean(names->pdata[i], G_MAXSSIZE));
        for (unsigned adapter = 0; adapters && adapter < adapters->len; adapter++)
            take_node(selecting, g_array_index(adapters, uint32_t, adapter));
    }
    describe(selecting, "hosts", list);
    return unknown->len < names->len ||
           error_set(error, "no adapter on the fabric belongs to a host such as '%s'",
                     (char *)unknown->pdata[0]);
}

static bool take_switch(struct selecting *selecting, const char *name, GError **error)
{
    uint32_t index = lookup_known_node(selecting->fabric, name, error);
    if (index == NO_INDEX)
        return false;
    const struct node *node = &selecting->fabric->nodes[index];
    take_node(selecting, index);
    describe(selecting, "switch", node->name);
    return node->type == NODE_SWITCH || error_set(error, "%s is not a switch", node->name);
}

static bool take_cable(struct selecting *selecting, const char *cable, GError **error)
{
    const char *colon = strrchr(cable, ':');
    uint64_t number;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, NODE_MAX_PORTS, &number, NULL))
        return error_set(error, "a cable is named by one end, as NODE:PORT, not '%s'", cable);
    g_autofree char *name = g_strndup(cable, colon - cable);
    uint32_t index = lookup_known_node(selecting->fabric, name, error);
    if (index == NO_INDEX)
        return false;
    uint32_t port = node_port(&selecting->fabric->nodes[index], number);
    if (port == NO_INDEX)
        return error_set(error, "%s has no port %" PRIu64, selecting->fabric->nodes[index].name,
                         number);
    g_autofree char *link = finding_link_text(selecting->fabric, port);
    take_link(selecting, port);
    describe(selecting, "cable", link);
    return true;
}

bool selection_make(struct selection *selection, const struct snapshot *fabric,
                    const struct selection_request *request, GError **error)
{
    *selection = (struct selection){g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                    g_array_new(FALSE, FALSE, sizeof(uint32_t)), NULL,
                                    g_ptr_array_new_with_free_func(g_free)};
    if (!request->hosts && !request->switch_name && !request->cable)
        return true;
    if (!fabric)
        return error_set(error, "the fabric has not been swept yet");
    g_autofree bool *taken = g_new0(bool, fabric->known_port_count + 1);
    struct selecting selecting = {selection, fabric, taken, g_string_new(NULL)};
    bool found = (!request->hosts || take_hosts(&selecting, request->hosts, error)) &&
                 (!request->switch_name || take_switch(&selecting, request->switch_name, error)) &&
                 (!request->cable || take_cable(&selecting, request->cable, error));
    selection->description = g_string_free(selecting.description, FALSE);
    return found;
}

void selection_clear(struct selection *selection)
{
    g_clear_pointer(&selection->nodes, g_array_unref);
    g_clear_pointer(&selection->ports, g_array_unref);
    g_clear_pointer(&selection->unknown_hosts, g_ptr_array_unref);
    g_clear_pointer(&selection->description, g_free);
}
