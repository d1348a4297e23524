#include "checks/routes/faults.h"

#include "checks/routes/dead_ports.h"
#include "checks/subnet/fold.h"
#include "model/text.h"

enum { MAX_CYCLE_SHOWN = 32 };

/* As "12 paths between hosts, such as those to gpu7 (LID 9)". */
static char *describe_loss(const struct snapshot *fabric, const struct loss *loss)
{
    g_autofree char *amount = loss->paths ? g_strdup_printf("%" PRIu64 " path%s between hosts",
                                                            loss->paths, text_plural(loss->paths))
                                          : g_strdup_printf("management traffic to %u LID%s",
                                                            loss->lids, text_plural(loss->lids));
    return g_strdup_printf("%s, %sto %s (LID %u)", amount, loss->lids > 1 ? "such as " : "",
                           snapshot_node_of(fabric, loss->destination)->name, loss->lid);
}

/* Deadlock-free routing leaves out some routes to switches, and no job needs them. */
static enum severity severity_of(const struct loss *loss)
{
    return loss->paths ? SEVERITY_WARNING : SEVERITY_INFO;
}

/* ---- Dead ports ---- */

static char *describe_outage(const struct snapshot *fabric, const struct outage *outage)
{
    uint32_t first = g_array_index(outage->ports, uint32_t, 0);
    g_autofree char *near = finding_port_text(fabric, first);
    g_autofree char *link = finding_link_text(fabric, first);
    g_autofree char *last =
        finding_port_text(fabric, g_array_index(outage->ports, uint32_t, outage->ports->len - 1));
    switch (outage->kind) {
    case OUTAGE_SWITCH:
        return g_strdup_printf("to %s, which has left the fabric",
                               snapshot_node_of(fabric, fabric->ports[first].lost_peer)->name);
    case OUTAGE_LIKELY_LINK:
        return g_strdup_printf("to %s and %s, which are down and seem to be the ends of one cable",
                               near, last);
    case OUTAGE_MANY_PORTS:
        return g_strdup_printf(
            "to %u ports that are down, such as %s and %s, as when a switch dies",
            outage->ports->len, near, last);
    default:
        return g_strdup_printf("to %s, which is %s", link,
                               fabric->ports[first].peer == NO_INDEX ? "down" : "not active");
    }
}

static void add_outage_subjects(struct finding *finding, const struct snapshot *fabric,
                                const struct outage *outage)
{
    uint32_t first = g_array_index(outage->ports, uint32_t, 0);
    if (outage->kind == OUTAGE_LINK) {
        finding_add_link(finding, fabric, first);
        return;
    }
    if (outage->kind == OUTAGE_SWITCH)
        finding_add_node(finding, fabric, fabric->ports[fabric->ports[first].lost_peer].node);
    if (outage->kind != OUTAGE_LIKELY_LINK)
        finding->identifying_subjects = finding->subjects->len;
    for (unsigned i = 0; i < MIN(outage->ports->len, FOLD_MAX_SUBJECTS); i++)
        finding_add_port(finding, fabric, g_array_index(outage->ports, uint32_t, i));
}

static struct loss sum_losses(const struct route_survey *survey, const GArray *ports)
{
    struct loss sum = {0};
    for (unsigned i = 0; i < ports->len; i++) {
        struct loss loss = survey->losses[g_array_index(ports, uint32_t, i)];
        if (loss.paths > sum.paths || !sum.lids) {
            sum.lid = loss.lid;
            sum.destination = loss.destination;
        }
        sum.paths += loss.paths;
        sum.lids += loss.lids;
    }
    return sum;
}

static void report_outage(const struct route_survey *survey, const struct outage *outage,
                          GPtrArray *findings)
{
    const struct snapshot *fabric = survey->fabric;
    struct loss loss = sum_losses(survey, outage->ports);
    g_autofree char *where = describe_outage(fabric, outage);
    g_autofree char *lost = loss.lids ? describe_loss(fabric, &loss) : NULL;
    struct finding *finding =
        lost ? findings_add(findings, RULE_ROUTE_UNREACHABLE, severity_of(&loss),
                            "routes still lead %s. That breaks %s", where, lost)
             : findings_add(findings, RULE_ROUTE_STALE, SEVERITY_INFO,
                            "table entries still lead %s; no host that is up uses them", where);
    add_outage_subjects(finding, fabric, outage);
}

/* ---- Wrong entries ---- */

static void report_switch(const struct route_survey *survey, uint32_t node, GPtrArray *findings)
{
    const struct snapshot *fabric = survey->fabric;
    const struct loss *loss = &survey->losses[fabric->nodes[node].first_port];
    struct hop hop = survey_hop(survey, node, loss->lid, loss->destination);
    uint32_t recipient = fabric->ports[hop.port].number ? fabric->ports[hop.port].peer : hop.port;
    g_autofree char *lost = describe_loss(fabric, loss);
    g_autofree char *instead =
        hop.fate == FATE_MISDELIVERED
            ? g_strconcat(", which it sends to ", snapshot_node_of(fabric, recipient)->name, NULL)
            : g_strdup("");
    struct finding *finding =
        findings_add(findings, RULE_ROUTE_UNREACHABLE, severity_of(loss),
                     "the table of %s lacks the right entry for %u LID%s. That breaks %s%s",
                     fabric->nodes[node].name, loss->lids, text_plural(loss->lids), lost, instead);
    finding_add_node(finding, fabric, node);
    finding_add_port(finding, fabric, loss->destination);
    finding->identifying_subjects = 1;
}

static void report_unrouted(const struct route_survey *survey, GPtrArray *findings)
{
    const struct loss *loss = &survey->unrouted;
    g_autofree char *lost = describe_loss(survey->fabric, loss);
    struct finding *finding =
        findings_add(findings, RULE_ROUTE_UNREACHABLE, severity_of(loss),
                     "most switches have no route to %u LID%s. That breaks %s", loss->lids,
                     text_plural(loss->lids), lost);
    finding->identifying_subjects = 0;
    for (unsigned i = 0; i < MIN(survey->unrouted_ports->len, FOLD_MAX_SUBJECTS); i++)
        finding_add_port(finding, survey->fabric,
                         g_array_index(survey->unrouted_ports, uint32_t, i));
}

static void report_loop(const struct route_survey *survey, uint32_t start, GPtrArray *findings)
{
    const struct snapshot *fabric = survey->fabric;
    const struct loss *loss = &survey->loops[start];
    g_autoptr(GArray) exits = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t node = start;
    do {
        uint32_t exit = survey_hop(survey, node, loss->lid, loss->destination).port;
        g_array_append_val(exits, exit);
        node = fabric->ports[fabric->ports[exit].peer].node;
    } while (node != start);

    g_autofree char *cycle = faults_describe_cycle(fabric, exits);
    g_autofree char *lost = describe_loss(fabric, loss);
    struct finding *finding = findings_add(findings, RULE_ROUTE_LOOP, SEVERITY_CRITICAL,
                                           "packets go round %s. That breaks %s", cycle, lost);
    finding_add_node(finding, fabric, start);
    finding->identifying_subjects = 1;
    for (unsigned i = 0; i < MIN(exits->len, FOLD_MAX_SUBJECTS); i++)
        finding_add_port(finding, fabric, g_array_index(exits, uint32_t, i));
}

char *faults_describe_cycle(const struct snapshot *fabric, const GArray *exits)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(exits->len, MAX_CYCLE_SHOWN); i++) {
        g_autofree char *exit = finding_port_text(fabric, g_array_index(exits, uint32_t, i));
        g_string_append_printf(text, "%s -> ", exit);
    }
    g_string_append_printf(text, "%s%s", exits->len > MAX_CYCLE_SHOWN ? "... -> " : "",
                           snapshot_node_of(fabric, g_array_index(exits, uint32_t, 0))->name);
    return g_string_free(text, FALSE);
}

void faults_report(const struct route_survey *survey, GPtrArray *findings)
{
    const struct snapshot *fabric = survey->fabric;
    g_autoptr(GArray) outages = dead_ports_group(survey);
    for (unsigned i = 0; i < outages->len; i++)
        report_outage(survey, &g_array_index(outages, struct outage, i), findings);
    if (survey->unrouted.lids)
        report_unrouted(survey, findings);
    for (uint32_t node = 0; node < fabric->node_count; node++) {
        if (survey->tables[node] && survey->losses[fabric->nodes[node].first_port].lids)
            report_switch(survey, node, findings);
        if (survey->loops[node].lids)
            report_loop(survey, node, findings);
    }
}
