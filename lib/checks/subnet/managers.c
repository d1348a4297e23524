#include "checks/subnet/managers.h"

#include "model/text.h"

enum { MAX_SUBJECTS = 64 };

static uint32_t port_of(const struct snapshot *fabric, const struct manager *manager)
{
    return snapshot_find_port(fabric, manager->port);
}

static bool is_in_state(const struct snapshot *fabric, const struct manager *manager,
                        enum manager_state state)
{
    return manager->state == state && port_of(fabric, manager) != NO_INDEX;
}

static unsigned count_in_state(const struct snapshot *fabric, enum manager_state state)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < fabric->manager_count; i++)
        count += is_in_state(fabric, &fabric->managers[i], state);
    return count;
}

/* The one with the highest priority, or NULL. */
static const struct manager *best_in_state(const struct snapshot *fabric, enum manager_state state)
{
    const struct manager *best = NULL;
    for (uint32_t i = 0; i < fabric->manager_count; i++) {
        const struct manager *manager = &fabric->managers[i];
        if (is_in_state(fabric, manager, state) && (!best || manager->priority > best->priority))
            best = manager;
    }
    return best;
}

static const char *name_of(const struct snapshot *fabric, const struct manager *manager)
{
    return snapshot_node_of(fabric, port_of(fabric, manager))->name;
}

uint32_t managers_master(const struct snapshot *fabric)
{
    return count_in_state(fabric, MANAGER_MASTER) == 1
               ? port_of(fabric, best_in_state(fabric, MANAGER_MASTER))
               : NO_INDEX;
}

/* ---- No master ---- */

static uint16_t own_sm_lid(const struct snapshot *fabric)
{
    uint32_t local = snapshot_find_port(fabric, fabric->local);
    return local == NO_INDEX ? 0 : fabric->ports[local].sm_lid;
}

/* The port, present or absent, that our own still takes for the master's; or NO_INDEX. */
static uint32_t find_last_master(const struct snapshot *fabric)
{
    uint16_t lid = own_sm_lid(fabric);
    for (uint32_t port = 0; port < fabric->known_port_count; port++)
        if (port_owns_lid(&fabric->ports[port], lid))
            return port;
    return NO_INDEX;
}

static bool has_unidentified_devices(const struct snapshot *fabric)
{
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        const struct port *port = &fabric->ports[index];
        if (port->number && port->peer == NO_INDEX && port->state > PORT_INIT)
            return true;
    }
    return false;
}

/* Whether the master may be at work in a part of the fabric that we could not read. */
static bool may_be_hidden(const struct snapshot *fabric, uint32_t last_master)
{
    if (last_master == NO_INDEX)
        return own_sm_lid(fabric) && has_unidentified_devices(fabric);
    const struct port *port = &fabric->ports[last_master];
    return snapshot_node_of(fabric, last_master)->silent ||
           (port->peer != NO_INDEX && port->state == PORT_UNKNOWN);
}

bool managers_lack_master(const struct snapshot *fabric)
{
    /* A file's manager whose state is unknown was not asked, and may well be the master. */
    bool all_known = fabric->managers_read ||
                     (fabric->manager_count && !count_in_state(fabric, MANAGER_UNKNOWN));
    return all_known && !count_in_state(fabric, MANAGER_MASTER) &&
           !may_be_hidden(fabric, find_last_master(fabric));
}

static char *explain_no_master(const struct snapshot *fabric)
{
    const struct manager *starting = best_in_state(fabric, MANAGER_DISCOVERING);
    const struct manager *silent = best_in_state(fabric, MANAGER_UNKNOWN);
    const struct manager *standby = best_in_state(fabric, MANAGER_STANDBY);
    if (starting)
        return g_strdup_printf("the one on %s is still discovering the fabric",
                               name_of(fabric, starting));
    if (silent)
        return g_strdup_printf("the one on %s is silent, though its port answers; restart it",
                               name_of(fabric, silent));
    if (standby)
        return g_strdup_printf("the standby on %s has not taken over", name_of(fabric, standby));
    return g_strdup("none is active, so no link will come up and no fault will be routed around; "
                    "start one");
}

static void report_no_master(const struct snapshot *fabric, GPtrArray *findings)
{
    uint32_t last_master = find_last_master(fabric);
    struct finding *finding;
    if (!managers_lack_master(fabric)) {
        finding = findings_add(findings, RULE_SM_UNKNOWN, SEVERITY_INFO,
                               "whether there is a master subnet manager is unknown: the port on "
                               "which it last ran could not be read");
    } else {
        g_autofree char *why = explain_no_master(fabric);
        finding = findings_add(findings, RULE_SM_NONE, SEVERITY_CRITICAL,
                               "there is no master subnet manager: %s", why);
    }
    finding->identifying_subjects = 0;
    if (last_master != NO_INDEX)
        finding_add_link(finding, fabric, last_master);
}

/* ---- One master, or more ---- */

static void report_masters(const struct snapshot *fabric, GPtrArray *findings)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t i = 0; i < fabric->manager_count; i++)
        if (is_in_state(fabric, &fabric->managers[i], MANAGER_MASTER))
            g_string_append_printf(names, "%s%s (priority %u)", names->len ? ", " : "",
                                   name_of(fabric, &fabric->managers[i]),
                                   fabric->managers[i].priority);
    struct finding *finding = findings_add(findings, RULE_SM_MULTIPLE_MASTERS, SEVERITY_CRITICAL,
                                           "%u subnet managers act as master: %s. Check that they "
                                           "share an SM_Key, or stop all but one",
                                           count_in_state(fabric, MANAGER_MASTER), names->str);
    finding->identifying_subjects = 0;
    for (uint32_t i = 0; i < fabric->manager_count; i++)
        if (is_in_state(fabric, &fabric->managers[i], MANAGER_MASTER))
            finding_add_port(finding, fabric, port_of(fabric, &fabric->managers[i]));
}

static void check_standbys(const struct snapshot *fabric, const struct manager *master,
                           GPtrArray *findings)
{
    const struct manager *standby = best_in_state(fabric, MANAGER_STANDBY);
    if (!standby) {
        finding_add_port(findings_add(findings, RULE_SM_NO_STANDBY, SEVERITY_INFO,
                                      "no standby subnet manager is ready to take over from %s",
                                      name_of(fabric, master)),
                         fabric, port_of(fabric, master));
    } else if (standby->priority > master->priority) {
        struct finding *finding = findings_add(
            findings, RULE_SM_OUTRANKED, SEVERITY_WARNING,
            "the master subnet manager on %s (priority %u) has not handed over to the standby on "
            "%s (priority %u); check that they share an SM_Key",
            name_of(fabric, master), master->priority, name_of(fabric, standby), standby->priority);
        finding_add_port(finding, fabric, port_of(fabric, master));
        finding_add_port(finding, fabric, port_of(fabric, standby));
        finding->identifying_subjects = 1;
    }
}

static bool names_another_sm(const struct snapshot *fabric, uint32_t index, uint32_t master)
{
    const struct port *port = &fabric->ports[index];
    bool in_use =
        port->number ? port->state == PORT_ACTIVE : !snapshot_node_of(fabric, index)->silent;
    return in_use && snapshot_addressed_port(fabric, index) == index && port->sm_lid &&
           !port_owns_lid(&fabric->ports[master], port->sm_lid);
}

static void check_sm_lids(const struct snapshot *fabric, uint32_t master, GPtrArray *findings)
{
    g_autoptr(GArray) strays = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (names_another_sm(fabric, port, master))
            g_array_append_val(strays, port);
    if (!strays->len || !port_has_lid(&fabric->ports[master]))
        return;
    uint32_t first = g_array_index(strays, uint32_t, 0);
    g_autofree char *example = finding_port_text(fabric, first);
    struct finding *finding = findings_add(
        findings, RULE_SM_LID_MISMATCH, SEVERITY_WARNING,
        "traps and path queries from %u port%s miss the master subnet manager on %s (LID %u): %s "
        "sends them to LID %u",
        strays->len, text_plural(strays->len), snapshot_node_of(fabric, master)->name,
        fabric->ports[master].lid, example, fabric->ports[first].sm_lid);
    finding->identifying_subjects = 0;
    for (unsigned i = 0; i < MIN(strays->len, MAX_SUBJECTS); i++)
        finding_add_port(finding, fabric, g_array_index(strays, uint32_t, i));
}

static void check_sa(const struct snapshot *fabric, uint32_t master, GPtrArray *findings)
{
    if (fabric->sa_state != SA_SILENT)
        return;
    struct finding *finding = findings_add(
        findings, RULE_SA_UNREACHABLE, SEVERITY_WARNING,
        "the subnet administrator on %s does not answer, though its port does: hosts cannot look "
        "up paths or join multicast groups. The subnet manager is overloaded or hung",
        snapshot_node_of(fabric, master)->name);
    finding_add_port(finding, fabric, master);
    finding->identifying_subjects = 0;
}

void managers_check(const struct snapshot *fabric, GPtrArray *findings)
{
    if (!fabric->managers_read && !fabric->manager_count)
        return;
    const struct manager *master = best_in_state(fabric, MANAGER_MASTER);
    if (!master) {
        report_no_master(fabric, findings);
    } else if (count_in_state(fabric, MANAGER_MASTER) > 1) {
        report_masters(fabric, findings);
    } else {
        check_sa(fabric, port_of(fabric, master), findings);
        check_sm_lids(fabric, port_of(fabric, master), findings);
        check_standbys(fabric, master, findings);
    }
}
