#include "checks/subnet/addresses.h"

#include "checks/subnet/fold.h"

/* Whether the port should have an address of its own, and we know what it has. */
static bool is_in_service(const struct snapshot *fabric, uint32_t index)
{
    const struct port *port = &fabric->ports[index];
    /* A file may give no states. A live sweep gives none only for what it could not read. */
    bool unread = port->state == PORT_UNKNOWN && fabric->managers_read;
    if (snapshot_addressed_port(fabric, index) != index || unread)
        return false;
    const struct node *node = snapshot_node_of(fabric, index);
    uint32_t end = node->type == NODE_SWITCH ? node_end_port(node) : index + 1;
    while (index < end && !snapshot_link_forwards(fabric, index))
        index++;
    return index < end;
}

static void report_missing(const struct snapshot *fabric, uint32_t port, GPtrArray *findings)
{
    g_autofree char *where = finding_port_text(fabric, port);
    struct finding *finding =
        findings_add(findings, RULE_LID_MISSING, SEVERITY_WARNING,
                     "%s has no valid LID (it has %u), so nothing can be sent to it", where,
                     fabric->ports[port].lid);
    finding_add_port(finding, fabric, port);
}

static void report_clash(const struct snapshot *fabric, uint32_t a, uint32_t b, GPtrArray *findings)
{
    const struct port *first = &fabric->ports[a], *second = &fabric->ports[b];
    g_autofree char *one = finding_port_text(fabric, a), *other = finding_port_text(fabric, b);
    struct finding *finding =
        first->lid == second->lid
            ? findings_add(findings, RULE_LID_DUPLICATE, SEVERITY_CRITICAL,
                           "%s and %s both have LID %u, so only one of them can be reached", one,
                           other, first->lid)
            : findings_add(findings, RULE_LID_DUPLICATE, SEVERITY_CRITICAL,
                           "the LIDs of %s (%u, LMC %u) overlap those of %s (%u, LMC %u)", one,
                           first->lid, first->lmc, other, second->lid, second->lmc);
    finding_add_port(finding, fabric, a);
    finding_add_port(finding, fabric, b);
}

static bool gives_lids(const struct snapshot *fabric)
{
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (fabric->ports[port].lid)
            return true;
    return fabric->managers_read;
}

/* The planes of an XDR adapter share a port GUID and a LID by design. */
static bool are_planes_of_one_port(const struct port *a, const struct port *b)
{
    return a->node == b->node && a->guid && a->guid == b->guid;
}

static void check_lids(const struct snapshot *fabric, GPtrArray *findings)
{
    g_autofree uint32_t *owners = g_new0(uint32_t, UINT16_MAX + 1); /* plus one */
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        const struct port *port = &fabric->ports[index];
        if (!is_in_service(fabric, index))
            continue;
        uint32_t rival = NO_INDEX;
        for (unsigned lid = port->lid; port_owns_lid(port, lid); lid++) {
            if (owners[lid])
                rival = owners[lid] - 1;
            else
                owners[lid] = index + 1;
        }
        if (!port_has_lid(port))
            report_missing(fabric, index, findings);
        else if (rival != NO_INDEX && !are_planes_of_one_port(port, &fabric->ports[rival]))
            report_clash(fabric, rival, index, findings);
    }
}

static void report_twin(const struct snapshot *fabric, uint32_t facing, GPtrArray *findings)
{
    uint64_t guid = fabric->ports[facing].duplicate_guid;
    uint32_t node = snapshot_find_node(fabric, guid);
    if (node == NO_INDEX)
        return;
    g_autofree char *where = finding_port_text(fabric, facing);
    uint32_t own_link = fabric->nodes[node].type == NODE_SWITCH
                            ? NO_INDEX
                            : fabric->ports[fabric->nodes[node].first_port].peer;
    g_autofree char *own_place = own_link == NO_INDEX ? NULL : finding_port_text(fabric, own_link);
    struct finding *finding = findings_add(
        findings, RULE_GUID_DUPLICATE, SEVERITY_CRITICAL,
        "two devices have the GUID " GUID_FORMAT ": %s%s%s, and the one on %s. Unplug one, and "
        "give it another GUID",
        guid, fabric->nodes[node].name, own_place ? " on " : "", own_place ? own_place : "", where);
    finding_add_node(finding, fabric, node);
    finding_add_port(finding, fabric, facing);
    finding->identifying_subjects = 1;
}

static void report_shared_port_guid(const struct snapshot *fabric, uint32_t a, uint32_t b,
                                    GPtrArray *findings)
{
    g_autofree char *one = finding_port_text(fabric, a), *other = finding_port_text(fabric, b);
    struct finding *finding = findings_add(findings, RULE_GUID_DUPLICATE, SEVERITY_CRITICAL,
                                           "%s and %s both have the port GUID " GUID_FORMAT, one,
                                           other, fabric->ports[a].guid);
    finding_add_port(finding, fabric, a);
    finding_add_port(finding, fabric, b);
}

static void check_guids(const struct snapshot *fabric, GPtrArray *findings)
{
    g_autoptr(GHashTable) twins = guid_table_new(NULL), owners = guid_table_new(NULL);
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        struct port *port = &fabric->ports[index];
        if (port->duplicate_guid && g_hash_table_add(twins, GUID_KEY(port->duplicate_guid)))
            report_twin(fabric, index, findings);
        if (!port->guid || !is_in_service(fabric, index))
            continue;
        const struct port *rival = g_hash_table_lookup(owners, GUID_KEY(port->guid));
        if (!rival)
            g_hash_table_insert(owners, GUID_KEY(port->guid), port);
        else if (!are_planes_of_one_port(port, rival))
            report_shared_port_guid(fabric, rival - fabric->ports, index, findings);
    }
}

static unsigned count_named(GHashTable *counts, const struct node *node)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, node->name));
}

/* By name, so that a node name map mends it. SHARP nodes all have one name, and that is normal. */
static void check_descriptions(const struct snapshot *fabric, GPtrArray *findings)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const struct node *commonest = NULL, *end = fabric->nodes + fabric->node_count;
    unsigned sharing = 0;
    for (const struct node *node = fabric->nodes; node < end; node++) {
        if (node->type == NODE_AGGREGATION)
            continue;
        unsigned count = count_named(counts, node) + 1;
        g_hash_table_insert(counts, node->name, GUINT_TO_POINTER(count));
        sharing += count == 2 ? 2 : count > 2;
        if (!commonest || count > count_named(counts, commonest))
            commonest = node;
    }
    if (!sharing)
        return;
    struct finding *finding = findings_add(
        findings, RULE_DESCRIPTION_DUPLICATE, SEVERITY_INFO,
        "%u nodes share their description with another; %u are called \"%s\". Run rdma-ndd on the "
        "hosts, or give a node name map",
        sharing, count_named(counts, commonest), commonest->name);
    finding->identifying_subjects = 0;
    for (uint32_t node = 0; node < fabric->node_count; node++)
        if (count_named(counts, &fabric->nodes[node]) > 1 &&
            finding->subjects->len < FOLD_MAX_SUBJECTS)
            finding_add_node(finding, fabric, node);
}

void addresses_check(const struct snapshot *fabric, GPtrArray *findings)
{
    /* Omni-Path has LIDs that are wider than ours. */
    if (fabric->kind == FABRIC_INFINIBAND && gives_lids(fabric))
        check_lids(fabric, findings);
    check_guids(fabric, findings);
    check_descriptions(fabric, findings);
}
