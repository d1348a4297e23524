#include "checks/routes/dead_ports.h"

/* Pairing takes time in the square of the ports. Past this many, no single cable is the cause. */
enum { MAX_PORTS_PAIRED = 256 };

struct grouping {
    const struct route_survey *survey;
    const struct snapshot *fabric;
    GArray *outages;
    GHashTable *by_cause; /* an outage's ports, by the port that names its cause */
    GArray *strangers;    /* ports whose far end we never saw; NO_INDEX once paired */
    const bool *lids_in_use;
};

static void clear_outage(void *outage)
{
    g_array_unref(((struct outage *)outage)->ports);
}

static GArray *add_outage(struct grouping *grouping, int kind)
{
    struct outage outage = {kind, g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_array_append_val(grouping->outages, outage);
    return outage.ports;
}

/* `to_the_living`: some of its entries are for LIDs in use, so it was no host's port. */
static void add_port(struct grouping *grouping, uint32_t port, bool to_the_living)
{
    const struct snapshot *fabric = grouping->fabric;
    uint32_t far = port_far_end(&fabric->ports[port]);
    if (far == NO_INDEX) {
        g_array_append_vals(to_the_living ? grouping->strangers : add_outage(grouping, OUTAGE_LINK),
                            &port, 1);
        return;
    }
    const struct node *beyond = snapshot_node_of(fabric, far);
    bool switch_died = beyond->type == NODE_SWITCH && beyond->absent_at_us;
    void *cause = GUINT_TO_POINTER(switch_died ? beyond->first_port : MIN(port, far));
    GArray *ports = g_hash_table_lookup(grouping->by_cause, cause);
    if (!ports) {
        ports = add_outage(grouping, switch_died ? OUTAGE_SWITCH : OUTAGE_LINK);
        g_hash_table_insert(grouping->by_cause, cause, ports);
    }
    g_array_append_val(ports, port);
}

static void add_ports_of(struct grouping *grouping, uint32_t node)
{
    const struct forwarding_table *table = grouping->survey->tables[node];
    bool named[TABLE_NO_ROUTE + 1] = {0}, to_the_living[TABLE_NO_ROUTE + 1] = {0};
    for (unsigned i = 0; i < table->size; i++) {
        named[table->exits[i]] |= table->first_lid + i > 0;
        to_the_living[table->exits[i]] |= grouping->lids_in_use[table->first_lid + i];
    }
    for (unsigned number = 1; number <= grouping->fabric->nodes[node].port_count; number++) {
        struct hop hop = hop_take(grouping->fabric, node, number, NO_INDEX);
        if (named[number] && hop.fate == FATE_DEAD_PORT)
            add_port(grouping, hop.port, to_the_living[number]);
    }
}

/* ---- Which two were one cable? ---- */

/* For each switch, 1 or 2 by whether it is an even or odd number of hops from the first. */
static uint8_t *colour_switches(const struct route_survey *survey, uint32_t first)
{
    const struct snapshot *fabric = survey->fabric;
    uint8_t *colours = g_new0(uint8_t, fabric->node_count);
    g_autofree uint32_t *queue = g_new(uint32_t, fabric->node_count);
    queue[0] = first;
    colours[first] = 1;
    for (uint32_t next = 0, queued = 1; next < queued; next++) {
        const struct node *node = &fabric->nodes[queue[next]];
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            if (!survey_is_trunk(survey, port))
                continue;
            uint32_t far = fabric->ports[fabric->ports[port].peer].node;
            if (!colours[far]) {
                colours[far] = 3 - colours[queue[next]];
                queue[queued++] = far;
            }
        }
    }
    return colours;
}

/* How much suggests that the port led to that switch: its route there, or a cable beside it. */
static unsigned evidence(const struct route_survey *survey, const struct port *port,
                         uint32_t target)
{
    const struct snapshot *fabric = survey->fabric;
    const struct node *node = &fabric->nodes[port->node];
    unsigned lid = fabric->ports[fabric->nodes[target].first_port].lid;
    unsigned points = forwarding_table_exit(survey->tables[port->node], lid) == port->number;
    for (uint32_t other = node->first_port; other < node_end_port(node); other++)
        if (fabric->ports[other].peer != NO_INDEX &&
            fabric->ports[fabric->ports[other].peer].node == target)
            return points + 1;
    return points;
}

/* Over one cable, that LID would have gone to and fro. */
static bool share_a_lid(const struct route_survey *survey, const struct port *a,
                        const struct port *b)
{
    const struct forwarding_table *table = survey->tables[a->node];
    for (unsigned i = 0; i < table->size; i++)
        if (table->exits[i] == a->number &&
            forwarding_table_exit(survey->tables[b->node], table->first_lid + i) == b->number)
            return true;
    return false;
}

/* In a tree a cable joins unlike colours, while the neighbours of a dead switch are all alike. */
static bool could_be_one_cable(const struct grouping *grouping, const uint8_t *colours,
                               const uint32_t ends[2], unsigned least_evidence)
{
    const struct route_survey *survey = grouping->survey;
    const struct port *a = &grouping->fabric->ports[ends[0]],
                      *b = &grouping->fabric->ports[ends[1]];
    return a->node != b->node &&
           (colours[a->node] != colours[b->node] || grouping->strangers->len == 2) &&
           evidence(survey, a, b->node) + evidence(survey, b, a->node) >= least_evidence &&
           !share_a_lid(survey, a, b);
}

static void pair_strangers(struct grouping *grouping)
{
    uint32_t *ports = (uint32_t *)grouping->strangers->data;
    unsigned count = grouping->strangers->len;
    if (count < 2 || count > MAX_PORTS_PAIRED)
        return;
    g_autofree uint8_t *colours =
        colour_switches(grouping->survey, grouping->fabric->ports[ports[0]].node);
    for (unsigned least_evidence = 4; least_evidence; least_evidence--) {
        for (unsigned i = 0; i < count; i++) {
            for (unsigned j = i + 1; ports[i] != NO_INDEX && j < count; j++) {
                const uint32_t ends[] = {ports[i], ports[j]};
                if (ports[j] == NO_INDEX ||
                    !could_be_one_cable(grouping, colours, ends, least_evidence))
                    continue;
                g_array_append_vals(add_outage(grouping, OUTAGE_LIKELY_LINK), ends, 2);
                ports[i] = ports[j] = NO_INDEX;
            }
        }
    }
}

static void group_the_rest(struct grouping *grouping)
{
    g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (unsigned i = 0; i < grouping->strangers->len; i++)
        if (g_array_index(grouping->strangers, uint32_t, i) != NO_INDEX)
            g_array_append_val(rest, g_array_index(grouping->strangers, uint32_t, i));
    if (rest->len > 1)
        g_array_append_vals(add_outage(grouping, OUTAGE_MANY_PORTS), rest->data, rest->len);
    else if (rest->len)
        g_array_append_vals(add_outage(grouping, OUTAGE_LINK), rest->data, 1);
}

GArray *dead_ports_group(const struct route_survey *survey)
{
    g_autoptr(GHashTable) by_cause = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) strangers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree bool *lids_in_use = hop_lids_in_use(survey->fabric);
    struct grouping grouping = {
        survey,   survey->fabric, g_array_new(FALSE, FALSE, sizeof(struct outage)),
        by_cause, strangers,      lids_in_use};
    g_array_set_clear_func(grouping.outages, clear_outage);
    for (uint32_t node = 0; node < survey->fabric->node_count; node++)
        if (survey->tables[node])
            add_ports_of(&grouping, node);
    pair_strangers(&grouping);
    group_the_rest(&grouping);
    return grouping.outages;
}
