#include "checks/subnet/link_ends.h"

static void check_equal(const struct snapshot *fabric, uint32_t port, const char *rule,
                        const char *what, unsigned near, unsigned far, GPtrArray *findings)
{
    if (!near || !far || near == far)
        return;
    g_autofree char *link = finding_link_text(fabric, port);
    finding_add_link(findings_add(findings, rule, SEVERITY_WARNING,
                                  "the ends of %s disagree on %s, %u against %u, so packets can be "
                                  "dropped",
                                  link, what, near, far),
                     fabric, port);
}

static void report_inactive(const struct snapshot *fabric, uint32_t port, enum port_state state,
                            GPtrArray *findings)
{
    g_autofree char *link = finding_link_text(fabric, port);
    finding_add_link(findings_add(findings, RULE_PORT_NOT_ACTIVE, SEVERITY_WARNING,
                                  "%s is trained but in state %s: it carries no data until the "
                                  "subnet manager activates it",
                                  link, port_state_names[state]),
                     fabric, port);
}

void link_ends_check(const struct snapshot *fabric, GPtrArray *findings)
{
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        const struct port *near = &fabric->ports[port];
        if (near->peer == NO_INDEX || snapshot_leading_end(fabric, port) != port)
            continue;
        const struct port *far = &fabric->ports[near->peer];
        enum port_state state = MIN(near->state, far->state);
        if (state == PORT_INIT || state == PORT_ARMED)
            report_inactive(fabric, port, state, findings);
        if (state != PORT_ACTIVE || fabric->kind != FABRIC_INFINIBAND)
            continue;
        check_equal(fabric, port, RULE_LINK_MTU_MISMATCH, "the MTU in bytes", near->mtu_bytes,
                    far->mtu_bytes, findings);
        check_equal(fabric, port, RULE_LINK_VL_MISMATCH, "the number of VLs", near->data_vls,
                    far->data_vls, findings);
    }
}
