#include "checks/subnet/subnet.h"

#include "checks/subnet/addresses.h"
#include "checks/subnet/link_ends.h"
#include "checks/subnet/managers.h"
#include "model/text.h"

#include <string.h>

void subnet_check(const struct snapshot *fabric, GPtrArray *findings)
{
    unsigned first = findings->len;
    managers_check(fabric, findings);
    bool unmanaged = managers_lack_master(fabric);
    link_ends_check(fabric, findings);
    addresses_check(fabric, findings);

    /* With no master, these are only its consequences. */
    for (unsigned i = first; unmanaged && i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];
        if (strcmp(finding->rule, RULE_PORT_NOT_ACTIVE) == 0)
            finding->severity = SEVERITY_INFO;
    }
}

static bool is_between_switches(const struct snapshot *fabric, const struct finding *link)
{
    uint64_t far = g_array_index(link->subjects, struct subject, link->subjects->len - 1).guid;
    return fabric->nodes[snapshot_recall_node(fabric, far)].type == NODE_SWITCH;
}

void subnet_check_stalled(const struct snapshot *fabric, bool routes_are_stale, GPtrArray *findings)
{
    unsigned inactive = 0;
    bool switches_wait = false;
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        if (finding->severity > SEVERITY_INFO && strcmp(finding->rule, RULE_PORT_NOT_ACTIVE) == 0) {
            inactive++;
            switches_wait |= is_between_switches(fabric, finding);
        }
    }
    /* A single host that stays inactive is more likely to be at fault itself. */
    bool links_wait = switches_wait || inactive > 1;
    uint32_t master = managers_master(fabric);
    if (master == NO_INDEX || (!links_wait && !routes_are_stale))
        return;
    g_autofree char *links =
        g_strdup_printf("activated %u link%s", inactive, text_plural(inactive));
    struct finding *finding = findings_add(
        findings, RULE_SM_STALLED, SEVERITY_CRITICAL,
        "the master subnet manager on %s answers, but has not %s%s%s. Read its log, and restart it",
        snapshot_node_of(fabric, master)->name, links_wait ? links : "",
        links_wait && routes_are_stale ? " or " : "",
        routes_are_stale ? "routed around dead ports" : "");
    finding_add_port(finding, fabric, master);
    finding->identifying_subjects = 0;
}
