#include "checks/drift/drift.h"

#include "checks/drift/attributes.h"
#include "checks/drift/cabling.h"
#include "checks/drift/nodes.h"
#include "checks/drift/sm_changes.h"
#include "model/text.h"

unsigned drift_compare(const struct snapshot *before, const struct snapshot *now,
                       GPtrArray *findings)
{
    g_auto(Side) old = {before}, new = {now};
    sides_pair(&old, &new);
    cabling_report_replugged(&old, findings);
    nodes_report_unmatched(&old, RULE_NODE_MISSING, "is missing", SEVERITY_CRITICAL, findings);
    nodes_report_unmatched(&new, RULE_NODE_ADDED, "is new", SEVERITY_WARNING, findings);
    cabling_report_unmatched(&old, RULE_CABLE_MISSING, "is missing or down", findings);
    cabling_report_unmatched(&new, RULE_CABLE_ADDED, "is new", findings);
    cabling_report_rates(&old, findings);
    nodes_report_identities(&old, findings);
    attributes_report(&old, findings);
    sm_changes_report(&old, findings);
    return old.unseen_links + new.unseen_links;
}

void drift_report_unseen(unsigned links, GPtrArray *findings)
{
    if (links)
        findings_add(findings, RULE_COMPARISON_INCOMPLETE, SEVERITY_WARNING,
                     "%u link%s could not be compared: in one of the two snapshots, that part of "
                     "the fabric did not answer",
                     links, text_plural(links));
}
