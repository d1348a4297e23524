#include "checks/health/links.h"

#include "model/text.h"

bool links_leads_a_cable(const struct snapshot *fabric, uint32_t port, uint32_t far)
{
    return far != NO_INDEX && snapshot_leading_end(fabric, port) == port &&
           snapshot_node_of(fabric, far)->type != NODE_AGGREGATION;
}

static bool is_seen_down(const struct snapshot *fabric, uint32_t port)
{
    return port < fabric->port_count && fabric->ports[port].state == PORT_DOWN;
}

void links_check_down(const struct snapshot *fabric, GPtrArray *findings)
{
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t far = fabric->ports[port].lost_peer;
        if (!links_leads_a_cable(fabric, port, far) ||
            (!is_seen_down(fabric, port) && !is_seen_down(fabric, far)))
            continue;
        const struct node *beyond = snapshot_node_of(fabric, far);
        bool disabled = fabric->ports[port].physical_state == PHYSICAL_DISABLED ||
                        fabric->ports[far].physical_state == PHYSICAL_DISABLED;
        g_autofree char *link = finding_link_text(fabric, port);
        g_autofree char *since = text_from_time(fabric->ports[port].lost_at_us);
        struct finding *finding =
            findings_add(findings, RULE_LINK_DOWN,
                         beyond->absent_at_us && beyond->type == NODE_SWITCH ? SEVERITY_CRITICAL
                                                                             : SEVERITY_WARNING,
                         "%s has been down since %s%s%s%s%s", link, since,
                         disabled ? "; the port is disabled" : "", beyond->absent_at_us ? "; " : "",
                         beyond->absent_at_us ? beyond->name : "",
                         beyond->absent_at_us ? " is off the fabric" : "");
        finding_add_link(finding, fabric, port);
    }
}

struct rate links_best_rate(const struct snapshot *fabric, uint32_t port)
{
    const struct port *near = &fabric->ports[port];
    if (port_far_end(near) == NO_INDEX)
        return (struct rate){0};
    const struct port *far = &fabric->ports[port_far_end(near)];
    unsigned widths = near->widths_enabled & far->widths_enabled;
    unsigned speeds = near->speeds_enabled & far->speeds_enabled;
    /* Some devices leave bits enabled for what they cannot do. */
    if (near->widths_supported && far->widths_supported)
        widths &= near->widths_supported & far->widths_supported;
    if (near->speeds_supported && far->speeds_supported)
        speeds &= near->speeds_supported & far->speeds_supported;
    return rate_best(widths, speeds);
}

double links_usual_gbps(const struct snapshot *fabric, uint32_t port)
{
    double gbps = rate_gbps(snapshot_link_rate(fabric, port));
    return gbps > 0 ? gbps : rate_gbps(links_best_rate(fabric, port));
}

struct rate links_full_rate(const struct snapshot *fabric, uint32_t port)
{
    struct rate active = snapshot_link_rate(fabric, port), best = links_best_rate(fabric, port);
    return (struct rate){MAX(best.lanes, active.lanes), MAX(best.speed, active.speed)};
}

unsigned links_lanes_down(const struct snapshot *fabric, uint32_t port)
{
    unsigned near = port_lanes_down(&fabric->ports[port]);
    unsigned far = port_lanes_down(&fabric->ports[port_far_end(&fabric->ports[port])]);
    return MAX(near, far);
}

struct rate links_working_rate(const struct snapshot *fabric, uint32_t port)
{
    struct rate rate = snapshot_link_rate(fabric, port);
    unsigned dropped = links_lanes_down(fabric, port);
    rate.lanes -= MIN(dropped, rate.lanes);
    return rate;
}

bool links_is_slow(const struct snapshot *fabric, uint32_t port)
{
    double gbps = rate_gbps(links_working_rate(fabric, port));
    return gbps > 0 && gbps < rate_gbps(links_full_rate(fabric, port));
}

void links_check_slow(const struct snapshot *fabric, GPtrArray *findings)
{
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t far = fabric->ports[port].peer;
        if (!links_leads_a_cable(fabric, port, far) || !port_is_up(&fabric->ports[port]) ||
            !port_is_up(&fabric->ports[far]) || !links_is_slow(fabric, port))
            continue;
        struct rate active = links_working_rate(fabric, port), best = links_full_rate(fabric, port);
        unsigned dropped = links_lanes_down(fabric, port);
        g_autofree char *link = finding_link_text(fabric, port);
        g_autofree char *active_text = rate_describe(active), *best_text = rate_describe(best);
        g_autofree char *cause =
            dropped ? g_strdup_printf(" after dropping %u lane%s", dropped, text_plural(dropped))
                    : g_strdup("");
        struct finding *finding =
            findings_add(findings, RULE_LINK_SLOW, SEVERITY_WARNING,
                         "%s runs at %s (%g Gb/s)%s, but both ends enable %s (%g Gb/s); reseat or "
                         "replace the cable",
                         link, active_text, rate_gbps(active), cause, best_text, rate_gbps(best));
        finding_add_link(finding, fabric, port);
    }
}
