#include "checks/routes/credit.h"

#include "checks/routes/faults.h"
#include "checks/subnet/fold.h"

/* The next port that this one waits for, with a number after *number; or NO_INDEX. */
static uint32_t next_awaited(const struct route_survey *survey, uint32_t port, uint8_t *number)
{
    const struct node *next = snapshot_node_of(survey->fabric, survey->fabric->ports[port].peer);
    while (*number < next->port_count)
        if (port_set_has(&survey->waits_for[port], ++*number))
            return next->first_port + *number;
    return NO_INDEX;
}

/* Depth first. Returns NO_INDEX if there is no cycle. */
static uint32_t find_port_on_cycle(const struct route_survey *survey)
{
    enum { UNSEEN, ON_PATH, CLEARED };
    uint32_t ports = survey->fabric->port_count;
    g_autofree uint8_t *marks = g_new0(uint8_t, ports), *numbers = g_new0(uint8_t, ports);
    g_autofree uint32_t *path = g_new(uint32_t, ports);
    for (uint32_t start = 0; start < ports; start++) {
        unsigned length = 0;
        if (survey->routes[start] && marks[start] == UNSEEN)
            path[length++] = start;
        while (length) {
            uint32_t port = path[length - 1], next = next_awaited(survey, port, &numbers[port]);
            marks[port] = next == NO_INDEX ? CLEARED : ON_PATH;
            if (next == NO_INDEX)
                length--;
            else if (marks[next] == ON_PATH)
                return next;
            else if (marks[next] == UNSEEN)
                path[length++] = next;
        }
    }
    return NO_INDEX;
}

/* Breadth first, because a short cycle is one that a person can follow. */
static GArray *shortest_cycle(const struct route_survey *survey, uint32_t start)
{
    g_autofree uint32_t *came_from = g_new0(uint32_t, survey->fabric->port_count); /* plus one */
    g_autofree uint32_t *queue = g_new(uint32_t, survey->fabric->port_count + 1);
    queue[0] = start;
    for (uint32_t at = 0, queued = 1; at < queued && !came_from[start]; at++) {
        uint8_t number = 0;
        for (uint32_t next; (next = next_awaited(survey, queue[at], &number)) != NO_INDEX;) {
            if (!came_from[next]) {
                came_from[next] = queue[at] + 1;
                queue[queued++] = next;
            }
        }
    }
    GArray *cycle = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint32_t port = start;
    do {
        port = came_from[port] - 1;
        g_array_prepend_val(cycle, port);
    } while (port != start);
    return cycle;
}

void credit_check(const struct route_survey *survey, bool is_tree, GPtrArray *findings)
{
    const struct snapshot *fabric = survey->fabric;
    uint32_t start = find_port_on_cycle(survey);
    if (start == NO_INDEX)
        return;
    g_autoptr(GArray) cycle = shortest_cycle(survey, start);
    bool several_vls = true;
    for (unsigned i = 0; i < cycle->len; i++)
        several_vls &= fabric->ports[g_array_index(cycle, uint32_t, i)].data_vls > 1;

    /* Routing for tori and meshes (torus-2QoS, DFSSSP, LASH, Dragonfly+) breaks cycles with VLs. */
    bool may_be_harmless = several_vls && !is_tree;
    g_autofree char *text = faults_describe_cycle(fabric, cycle);
    struct finding *finding = findings_add(
        findings, RULE_ROUTE_CREDIT_LOOP, may_be_harmless ? SEVERITY_INFO : SEVERITY_WARNING,
        "these links wait on each other for credits, and can deadlock: %s. %s", text,
        may_be_harmless ? "That is harmless if the routing engine spreads them over its several "
                          "VLs, which this analysis does not follow"
                        : "The analysis assumes one VL. Use a routing engine that is free of "
                          "deadlock, such as ftree or updn");
    finding->identifying_subjects = 0;
    for (unsigned i = 0; i < MIN(cycle->len, FOLD_MAX_SUBJECTS); i++)
        finding_add_port(finding, fabric, g_array_index(cycle, uint32_t, i));
}
