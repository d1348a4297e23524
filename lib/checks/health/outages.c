#include "checks/health/outages.h"

#include "checks/health/links.h"
#include "model/host.h"
#include "model/hostlist.h"
#include "model/text.h"

#include <math.h>

enum { MAX_HOSTS_IN_A_MESSAGE = 8 };

static unsigned count_links_seen_down(const struct snapshot *fabric, const struct node *node)
{
    unsigned links = 0;
    for (uint32_t port = node->first_port; node->type == NODE_SWITCH && port < node_end_port(node);
         port++) {
        uint32_t far = fabric->ports[port].lost_peer;
        links += far < fabric->port_count && snapshot_node_of(fabric, far)->type == NODE_SWITCH;
    }
    return links;
}

/* The switch, and the nodes that lost their link to it or to one behind it. */
static GArray *list_cut_off(const struct snapshot *fabric, uint32_t first, bool *claimed)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(nodes, first);
    for (unsigned next = 0; next < nodes->len; next++) {
        const struct node *node = &fabric->nodes[g_array_index(nodes, uint32_t, next)];
        for (uint32_t port = node->first_port;
             node->type == NODE_SWITCH && port < node_end_port(node); port++) {
            uint32_t far = fabric->ports[port].lost_peer;
            if (far == NO_INDEX || claimed[fabric->ports[far].node])
                continue;
            const struct node *beyond = snapshot_node_of(fabric, far);
            if (beyond->type == NODE_AGGREGATION ||
                (beyond->type == NODE_SWITCH &&
                 (!beyond->absent_at_us || count_links_seen_down(fabric, beyond))))
                continue;
            claimed[fabric->ports[far].node] = true;
            g_array_append_val(nodes, fabric->ports[far].node);
        }
    }
    return nodes;
}

static void describe_cut_off(GString *text, const struct snapshot *fabric,
                             const struct finding *finding)
{
    unsigned switches = 0;
    for (unsigned i = 1; i < finding->subjects->len; i++) {
        uint64_t guid = g_array_index(finding->subjects, struct subject, i).guid;
        switches += fabric->nodes[snapshot_recall_node(fabric, guid)].type == NODE_SWITCH;
    }
    g_autoptr(GPtrArray) hosts = host_names_in(fabric, finding);
    g_autofree char *names = hostlist_abridge(hosts, MAX_HOSTS_IN_A_MESSAGE);
    if (hosts->len)
        g_string_append_printf(text, ". It cuts off %u host%s: %s", hosts->len,
                               text_plural(hosts->len), names);
    else
        g_string_append(text, ". It cuts off no host");
    if (switches)
        g_string_append_printf(text, "; and %u more switch%s", switches, switches == 1 ? "" : "es");
}

static char *describe_capacity_left(const struct snapshot *fabric, const struct fattree *tree)
{
    double up_gbps = 0, all_gbps = 0;
    for (uint32_t port = 0; port < fabric->known_port_count; port++) {
        uint32_t far = port_far_end(&fabric->ports[port]);
        if (far == NO_INDEX || snapshot_node_of(fabric, port)->type != NODE_SWITCH ||
            snapshot_node_of(fabric, far)->type != NODE_SWITCH)
            continue;
        all_gbps += links_usual_gbps(fabric, port);
        up_gbps += fabric->ports[port].peer == far ? links_usual_gbps(fabric, port) : 0;
    }
    GString *text = g_string_new(NULL);
    if (all_gbps > 0)
        g_string_printf(text, ". %.1f%% of the capacity between switches is left",
                        floor(1000 * up_gbps / all_gbps) / 10);
    if (text->len && tree && tree->bisection_gbps > 0)
        g_string_append_printf(text, ", and %.0f Gb/s of bisection", tree->bisection_gbps);
    return g_string_free(text, FALSE);
}

void outages_check(const struct snapshot *fabric, const struct fattree *tree, GPtrArray *findings)
{
    g_autofree bool *claimed = g_new0(bool, fabric->known_node_count + 1);
    g_autofree char *capacity = NULL;
    for (uint32_t index = fabric->node_count; index < fabric->known_node_count; index++) {
        const struct node *node = &fabric->nodes[index];
        unsigned links = count_links_seen_down(fabric, node);
        if (!links)
            continue;
        g_autoptr(GArray) cut_off = list_cut_off(fabric, index, claimed);
        struct finding *finding =
            findings_add(findings, RULE_SWITCH_DOWN, SEVERITY_CRITICAL, "%s", "");
        for (unsigned i = 0; i < cut_off->len; i++)
            finding_add_node(finding, fabric, g_array_index(cut_off, uint32_t, i));
        finding->identifying_subjects = 1;

        g_autofree char *since = text_from_time(node->absent_at_us);
        GString *text = g_string_new(NULL);
        g_string_printf(
            text,
            "switch %s has been off the fabric since %s, with %u link%s to other switches down",
            node->name, since, links, text_plural(links));
        describe_cut_off(text, fabric, finding);
        if (!capacity)
            capacity = describe_capacity_left(fabric, tree);
        g_free(finding->message);
        finding->message = g_string_free(g_string_append(text, capacity), FALSE);
    }
}
