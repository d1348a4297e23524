#include "checks/routes/survey.h"

/* A switch, and what becomes of the present LID from there. Packed, since it is the inner loop. */
struct stop {
    const struct forwarding_table *table;
    uint32_t first_port, port_count;
    uint32_t hosts;
    uint32_t visit; /* the rest is valid if this is the present one */
    uint32_t exit;  /* a port */
    uint32_t hops;
    struct hop end; /* FATE_FORWARDED while it is being followed */
    uint64_t lost_paths;
};

struct follower {
    struct route_survey *survey;
    struct stop *stops;   /* by node */
    uint32_t *next_nodes; /* by port; NO_INDEX unless it is a trunk */
    uint32_t *trail;
    GArray *sources; /* nodes with hosts */
    GArray *lacking; /* nodes met that have no right entry for the present LID */

    uint32_t visit;
    uint32_t destination;
    unsigned lid;
    bool to_host;
};

static uint32_t lowest_in_loop(const struct follower *follower, uint32_t start)
{
    uint32_t lowest = start;
    for (uint32_t node = start; (node = follower->next_nodes[follower->stops[node].exit]) != start;)
        lowest = MIN(lowest, node);
    return lowest;
}

static void count_route(struct follower *follower, const struct stop *stop, const struct stop *next)
{
    struct route_survey *survey = follower->survey;
    if (!follower->to_host || stop->end.fate == FATE_LOOP)
        return;
    survey->routes[stop->exit]++;
    if (next->hops) {
        unsigned number = next->exit - next->first_port;
        survey->waits_for[stop->exit].bits[number / 64] |= UINT64_C(1) << number % 64;
    }
}

/* Goes as far as a switch that is already done, so each is looked at once for each LID. */
static void follow(struct follower *follower, uint32_t node)
{
    unsigned length = 0;
    struct stop *stop = &follower->stops[node];
    while (stop->visit != follower->visit) {
        unsigned exit = forwarding_table_exit(stop->table, follower->lid);
        stop->visit = follower->visit;
        stop->hops = 0;
        stop->exit = stop->first_port + (exit <= stop->port_count ? exit : 0);
        if (follower->next_nodes[stop->exit] == NO_INDEX) {
            stop->end = hop_take(follower->survey->fabric, node, exit, follower->destination);
            if (stop->end.fate == FATE_NO_ENTRY || stop->end.fate == FATE_MISDELIVERED)
                g_array_append_val(follower->lacking, node);
            break;
        }
        stop->end.fate = FATE_FORWARDED;
        follower->trail[length++] = node;
        node = follower->next_nodes[stop->exit];
        stop = &follower->stops[node];
    }
    if (stop->end.fate == FATE_FORWARDED)
        stop->end =
            (struct hop){FATE_LOOP, follower->stops[lowest_in_loop(follower, node)].first_port};
    while (length--) {
        const struct stop *next = stop;
        stop = &follower->stops[follower->trail[length]];
        stop->end = next->end;
        stop->hops = next->hops + 1;
        count_route(follower, stop, next);
    }
}

static void add_loss(const struct follower *follower, struct loss *loss, uint64_t paths)
{
    if (!loss->lids || (paths && !loss->paths)) {
        loss->lid = follower->lid;
        loss->destination = follower->destination;
    }
    loss->paths += paths;
    loss->lids += loss->last_lid != follower->lid;
    loss->last_lid = follower->lid;
}

static void count_paths(struct follower *follower, const struct stop *source, uint64_t paths)
{
    struct route_survey *survey = follower->survey;
    if (source->end.fate == FATE_DELIVERED) {
        unsigned links = source->hops + 2;
        if (paths && links >= survey->paths_by_hops->len)
            g_array_set_size(survey->paths_by_hops, links + 1);
        if (paths)
            g_array_index(survey->paths_by_hops, uint64_t, links) += paths;
        survey->paths.delivered += paths;
        return;
    }
    if (source->end.fate == FATE_UNKNOWN) {
        survey->paths.unknown += paths;
        return;
    }
    uint32_t node = survey->fabric->ports[source->end.port].node;
    survey->paths.broken += paths;
    if (source->end.fate == FATE_DEAD_PORT) {
        survey->paths.at_dead_ports += paths;
        add_loss(follower, &survey->losses[source->end.port], paths);
    } else if (source->end.fate == FATE_LOOP) {
        add_loss(follower, &survey->loops[node], paths);
    } else {
        follower->stops[node].lost_paths += paths;
    }
}

/* A LID that most switches lack is the destination's trouble; otherwise it is those switches'. */
static void blame_lacking(struct follower *follower)
{
    struct route_survey *survey = follower->survey;
    unsigned count = follower->lacking->len;
    bool everywhere = count > 1 && count > follower->sources->len / 2;
    for (unsigned i = 0; i < count; i++) {
        struct stop *stop = &follower->stops[g_array_index(follower->lacking, uint32_t, i)];
        add_loss(follower, everywhere ? &survey->unrouted : &survey->losses[stop->first_port],
                 stop->lost_paths);
        stop->lost_paths = 0;
    }
    if (everywhere)
        g_array_append_val(survey->unrouted_ports, follower->destination);
    g_array_set_size(follower->lacking, 0);
}

static void follow_lid(struct follower *follower, uint32_t destination, unsigned lid)
{
    const struct snapshot *fabric = follower->survey->fabric;
    follower->visit++;
    follower->destination = destination;
    follower->lid = lid;
    follower->to_host = snapshot_is_host_port(fabric, destination);
    uint32_t home =
        follower->to_host ? fabric->ports[fabric->ports[destination].peer].node : NO_INDEX;
    for (unsigned i = 0; i < follower->sources->len; i++) {
        uint32_t node = g_array_index(follower->sources, uint32_t, i);
        uint32_t senders = follower->stops[node].hosts - (node == home);
        if (!senders)
            continue;
        follow(follower, node);
        count_paths(follower, &follower->stops[node], follower->to_host ? senders : 0);
    }
    blame_lacking(follower);
}

static void prepare(struct follower *follower)
{
    struct route_survey *survey = follower->survey;
    const struct snapshot *fabric = survey->fabric;
    for (uint32_t node = 0; node < fabric->node_count; node++)
        follower->stops[node] = (struct stop){survey->tables[node], fabric->nodes[node].first_port,
                                              fabric->nodes[node].port_count};
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t peer = fabric->ports[port].peer;
        uint32_t beyond = peer == NO_INDEX ? NO_INDEX : fabric->ports[peer].node;
        follower->next_nodes[port] = survey_is_trunk(survey, port) ? beyond : NO_INDEX;
        if (!snapshot_is_host_port(fabric, port) || !hop_is_destination(fabric, port) ||
            fabric->nodes[beyond].type != NODE_SWITCH)
            continue;
        survey->hosts++;
        if (!follower->stops[beyond].hosts++)
            g_array_append_val(follower->sources, beyond);
    }
}

/* In order of LID, so that each table is read from start to end. */
static int compare_lids(const void *left, const void *right, void *fabric)
{
    const struct port *ports = ((const struct snapshot *)fabric)->ports;
    return ports[*(const uint32_t *)left].lid - ports[*(const uint32_t *)right].lid;
}

static void follow_all(struct route_survey *survey, const bool *steady_lids)
{
    const struct snapshot *fabric = survey->fabric;
    g_autofree struct stop *stops = g_new0(struct stop, fabric->node_count);
    g_autofree uint32_t *next_nodes = g_new0(uint32_t, fabric->port_count);
    g_autofree uint32_t *trail = g_new(uint32_t, fabric->node_count);
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) lacking = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) destinations = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct follower follower = {survey, stops, next_nodes, trail, sources, lacking};
    prepare(&follower);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (hop_is_destination(fabric, port))
            g_array_append_val(destinations, port);
    g_array_sort_with_data(destinations, compare_lids, (void *)fabric);

    for (unsigned i = 0; i < destinations->len; i++) {
        uint32_t index = g_array_index(destinations, uint32_t, i);
        const struct port *port = &fabric->ports[index];
        for (unsigned lid = port->lid; port_owns_lid(port, lid); lid++)
            if (!steady_lids || steady_lids[lid])
                follow_lid(&follower, index, lid);
    }
}

void survey_run(struct route_survey *survey, const struct snapshot *fabric,
                const struct tables *tables, const bool *steady_lids)
{
    *survey = (struct route_survey){
        .fabric = fabric,
        .tables = g_new(const struct forwarding_table *, fabric->node_count),
        .paths_by_hops = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
        .routes = g_new0(uint32_t, fabric->port_count),
        .waits_for = g_new0(struct port_set, fabric->port_count),
        .losses = g_new0(struct loss, fabric->port_count),
        .loops = g_new0(struct loss, fabric->node_count),
        .unrouted_ports = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
    };
    for (uint32_t node = 0; node < fabric->node_count; node++)
        survey->tables[node] = fabric->nodes[node].type == NODE_SWITCH
                                   ? tables_find(tables, fabric->nodes[node].guid)
                                   : NULL;
    follow_all(survey, steady_lids);
}

void survey_clear(struct route_survey *survey)
{
    g_free(survey->tables);
    g_array_unref(survey->paths_by_hops);
    g_free(survey->routes);
    g_free(survey->waits_for);
    g_free(survey->losses);
    g_free(survey->loops);
    g_array_unref(survey->unrouted_ports);
}
