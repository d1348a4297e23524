#include "checks/subnet/transitions.h"

#include "checks/subnet/managers.h"

enum { MIN_LIDS_REASSIGNED = 4, MIN_PERCENT_REASSIGNED = 10 };

void last_master_clear(struct last_master *last)
{
    g_clear_pointer(&last->port.name, g_ref_string_release);
}

static void note_loss(struct last_master *last, GPtrArray *events)
{
    last->lost = true;
    finding_add_subject(findings_add(events, RULE_SM_CHANGED, SEVERITY_INFO,
                                     "the subnet manager on %s no longer answers as master",
                                     last->port.name),
                        last->port.guid, last->port.port, last->port.name);
}

void transitions_note_master(struct last_master *last, const struct snapshot *now,
                             GPtrArray *events)
{
    uint32_t master = managers_master(now);
    if (master == NO_INDEX) {
        if (last->port.name && !last->lost && managers_lack_master(now))
            note_loss(last, events);
        return;
    }
    const struct node *node = snapshot_node_of(now, master);
    bool same = node->guid == last->port.guid && now->ports[master].number == last->port.port;
    if (last->port.name && !same) {
        struct finding *event = findings_add(
            events, RULE_SM_CHANGED, SEVERITY_INFO,
            "the subnet manager on %s took over from the one on %s", node->name, last->port.name);
        finding_add_port(event, now, master);
        finding_add_subject(event, last->port.guid, last->port.port, last->port.name);
    } else if (last->lost) {
        finding_add_port(findings_add(events, RULE_SM_CHANGED, SEVERITY_INFO,
                                      "the subnet manager on %s is master again", node->name),
                         now, master);
    }
    last_master_clear(last);
    *last = (struct last_master){
        {node->guid, now->ports[master].number, g_ref_string_acquire(node->name)}};
}

void transitions_check_lids(const struct snapshot *before, const struct snapshot *now,
                            GPtrArray *findings)
{
    unsigned compared = 0, changed = 0;
    for (uint32_t port = 0; port < now->port_count; port++) {
        if (snapshot_addressed_port(now, port) != port || !port_has_lid(&now->ports[port]))
            continue;
        uint32_t old = snapshot_find_port(before, snapshot_port_key(now, port));
        if (old == NO_INDEX || !port_has_lid(&before->ports[old]))
            continue;
        compared++;
        changed += before->ports[old].lid != now->ports[port].lid;
    }
    if (changed >= MIN_LIDS_REASSIGNED && changed * 100 >= compared * MIN_PERCENT_REASSIGNED)
        findings_add(findings, RULE_LIDS_REASSIGNED, SEVERITY_WARNING,
                     "%u of %u LIDs were reassigned at once, which breaks open connections. A "
                     "subnet manager has started without its guid2lid file, or with reassign_lids",
                     changed, compared);
}
