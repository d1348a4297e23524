#include "checks/health/coverage.h"

#include <string.h>

enum { MAX_SEPARATE_FINDINGS = 32, MAX_LISTED_DEVICES = 1000 };

/* In the order in which one cause explains the next. */
enum cause { CAUSE_NO_SMP, CAUSE_NO_LID, CAUSE_NO_PMA, CAUSE_COUNT };

static const struct {
    const char *symptom, *hint_for_many;
} causes[CAUSE_COUNT] = {
    [CAUSE_NO_SMP] = {"does not answer subnet management packets",
                      "They do not answer subnet management packets: a switch may be hung, or they "
                      "may need an M_Key (m_key_file)"},
    [CAUSE_NO_LID] = {"has not been given an active LID by the subnet manager",
                      "They have no active LID: check that a subnet manager is running"},
    [CAUSE_NO_PMA] = {"does not answer performance queries",
                      "They answer subnet management packets but not performance queries: check "
                      "that this port is a full member of the management partition (P_Key 0xffff; "
                      "see pkey_index), that no PM_Key is set, and that the subnet manager has "
                      "routed the fabric"},
};

static const char OMNI_PATH_HINT[] = "The fabric's manager has no counters for them: read its log";

/* A device that we cannot read. */
struct gap {
    uint32_t port; /* its own; or, if it was never identified, the one that faces it */
    bool unidentified;
    enum cause cause;
};

void coverage_report_blind(const char *cause, GPtrArray *findings)
{
    findings_add(findings, RULE_MONITOR_BLIND, SEVERITY_CRITICAL,
                 "fabwatch cannot see the fabric: %s", cause);
}

static bool is_unread(const struct snapshot *fabric, uint32_t port)
{
    return fabric->readings[port].wanted && !reading_is_fresh(&fabric->readings[port]);
}

/* A node with no neighbour that answers is hidden by another's fault. */
static bool has_answering_neighbour(const struct snapshot *fabric, const struct node *node)
{
    for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
        uint32_t peer = fabric->ports[port].peer;
        if (peer != NO_INDEX && !snapshot_node_of(fabric, peer)->silent)
            return true;
    }
    return false;
}

static enum cause cause_at(const struct snapshot *fabric, uint32_t index)
{
    const struct port *port = &fabric->ports[snapshot_addressed_port(fabric, index)];
    if (snapshot_node_of(fabric, index)->silent || (port->number && port->state == PORT_UNKNOWN))
        return CAUSE_NO_SMP;
    return !port_has_lid(port) || (port->number && port->state < PORT_ARMED) ? CAUSE_NO_LID
                                                                             : CAUSE_NO_PMA;
}

/* Returns how many devices should have been read. */
static unsigned find_gaps(const struct snapshot *fabric, GArray *gaps)
{
    unsigned devices = 0;
    uint32_t last_counted = NO_INDEX, last_listed = NO_INDEX;
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        const struct port *port = &fabric->ports[index];
        const struct node *node = &fabric->nodes[port->node];
        uint32_t device = snapshot_addressed_port(fabric, index);
        if (port->number && port_is_up(port) && port->peer == NO_INDEX && !port->duplicate_guid) {
            g_array_append_val(gaps, ((struct gap){index, true, CAUSE_NO_SMP}));
            devices++;
        }
        if (fabric->readings[index].wanted && device != last_counted) {
            last_counted = device;
            devices++;
        }
        if (is_unread(fabric, index) && device != last_listed) {
            last_listed = device;
            if (!node->silent || has_answering_neighbour(fabric, node))
                g_array_append_val(gaps, ((struct gap){index, false, cause_at(fabric, index)}));
        }
    }
    return devices;
}

/* A host is found by the switch port that faces it, so that comes first. */
static void add_subjects(struct finding *finding, const struct snapshot *fabric,
                         const struct gap *gap)
{
    if (!gap->unidentified && snapshot_node_of(fabric, gap->port)->type == NODE_SWITCH)
        finding_add_node(finding, fabric, fabric->ports[gap->port].node);
    else
        finding_add_link(finding, fabric, snapshot_leading_end(fabric, gap->port));
}

static char *describe_device(const struct snapshot *fabric, const struct gap *gap)
{
    const struct node *node = snapshot_node_of(fabric, gap->port);
    if (!gap->unidentified && node->type == NODE_SWITCH)
        return g_strconcat("switch ", node->name, NULL);
    uint32_t facing = gap->unidentified ? gap->port : fabric->ports[gap->port].peer;
    if (facing == NO_INDEX)
        return g_strdup(node->name);
    g_autofree char *where = finding_port_text(fabric, facing);
    return g_strdup_printf("%s on %s", gap->unidentified ? "the device" : node->name, where);
}

static void report_one(const struct snapshot *fabric, const struct gap *gap, GPtrArray *findings)
{
    g_autofree char *device = describe_device(fabric, gap);
    struct finding *finding = findings_add(findings, RULE_COUNTERS_UNREACHABLE, SEVERITY_WARNING,
                                           "the counters of %s cannot be read: it %s", device,
                                           causes[gap->cause].symptom);
    add_subjects(finding, fabric, gap);
    finding->identifying_subjects = 1;
}

static void report_together(const struct snapshot *fabric, const GArray *gaps, unsigned devices,
                            GPtrArray *findings)
{
    unsigned tally[CAUSE_COUNT] = {0};
    for (unsigned i = 0; i < gaps->len; i++)
        tally[g_array_index(gaps, struct gap, i).cause]++;
    enum cause commonest = 0;
    for (enum cause cause = 1; cause < CAUSE_COUNT; cause++)
        if (tally[cause] > tally[commonest])
            commonest = cause;
    struct finding *finding = findings_add(
        findings, RULE_COUNTERS_UNREACHABLE,
        gaps->len > devices / 2 ? SEVERITY_CRITICAL : SEVERITY_WARNING,
        "the counters of %u of %u devices cannot be read. %s", gaps->len, devices,
        fabric->kind == FABRIC_OMNI_PATH ? OMNI_PATH_HINT : causes[commonest].hint_for_many);
    for (unsigned i = 0; i < MIN(gaps->len, MAX_LISTED_DEVICES); i++)
        add_subjects(finding, fabric, &g_array_index(gaps, struct gap, i));
    finding->identifying_subjects = 0;
}

void coverage_check(const struct snapshot *fabric, GPtrArray *findings)
{
    if (!fabric->readings)
        return;
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(struct gap));
    unsigned devices = find_gaps(fabric, gaps);
    if (gaps->len > MAX_SEPARATE_FINDINGS || (gaps->len > 1 && gaps->len > devices / 2)) {
        report_together(fabric, gaps, devices, findings);
        return;
    }
    for (unsigned i = 0; i < gaps->len; i++)
        report_one(fabric, &g_array_index(gaps, struct gap, i), findings);
}

static bool hides_port(const struct snapshot *fabric, uint32_t index, const char *rule)
{
    const struct port *port = &fabric->ports[index];
    bool link_is_lost = port->lost_peer != NO_INDEX;
    /* An absent port whose place another has taken will not come back. */
    if (index >= fabric->port_count)
        return link_is_lost;
    if (port->state == PORT_UNKNOWN && (port->number || snapshot_node_of(fabric, index)->silent))
        return port_far_end(port) != NO_INDEX || !port->number;
    if (strcmp(rule, RULE_COUNTERS_UNREACHABLE) == 0)
        return port->peer != NO_INDEX && fabric->readings && is_unread(fabric, port->peer);
    return link_is_lost ||
           (g_str_has_prefix(rule, "counter") && fabric->readings && is_unread(fabric, index));
}

bool coverage_hides(const struct snapshot *fabric, const struct finding *finding)
{
    for (unsigned i = 0; i < MIN(finding->subjects->len, finding->identifying_subjects); i++) {
        const struct subject *subject = &g_array_index(finding->subjects, struct subject, i);
        uint32_t node = snapshot_recall_node(fabric, subject->guid);
        if (node == NO_INDEX)
            continue;
        uint32_t port = finding_subject_port(fabric, subject);
        if (port == NO_INDEX ? fabric->nodes[node].silent : hides_port(fabric, port, finding->rule))
            return true;
    }
    return false;
}
