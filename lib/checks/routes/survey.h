/* The one pass over all routes, whose tallies the other files of this folder turn into findings. */
#pragma once

#include "checks/routes/hop.h"
#include "checks/routes/routes.h"

/* The routes that end in one way at one place. */
struct loss {
    uint64_t paths; /* between hosts; routes to switches add none */
    uint32_t lids;
    uint32_t destination; /* the port that owns `lid` */
    uint16_t lid;         /* an example, and a host's if there is one */
    uint16_t last_lid;
};

/* A bit for each port number of a switch. */
struct port_set {
    uint64_t bits[4];
};

struct route_survey {
    const struct snapshot *fabric;
    const struct forwarding_table **tables; /* by node */
    unsigned hosts;
    struct path_counts paths;
    GArray *paths_by_hops;

    /* By port. */
    uint32_t *routes;
    struct port_set *waits_for; /* the next switch's ports by which those routes go on */
    struct loss
        *losses; /* at a dead port; or, at port 0, for want of a right entry in the switch */

    struct loss *loops;   /* by node: the one of each loop with the lowest index */
    struct loss unrouted; /* to LIDs that most switches have no right entry for */
    GArray *unrouted_ports;
};

void survey_run(struct route_survey *survey, const struct snapshot *fabric,
                const struct tables *tables, const bool *steady_lids);
void survey_clear(struct route_survey *survey);

static inline bool port_set_has(const struct port_set *set, unsigned number)
{
    return set->bits[number / 64] >> number % 64 & 1;
}

static inline struct hop survey_hop(const struct route_survey *survey, uint32_t node, unsigned lid,
                                    uint32_t destination)
{
    return hop_take(survey->fabric, node, forwarding_table_exit(survey->tables[node], lid),
                    destination);
}

/* Whether the port's link leads to another switch, and carries data. */
static inline bool survey_is_trunk(const struct route_survey *survey, uint32_t index)
{
    const struct port *port = &survey->fabric->ports[index];
    return survey->fabric->nodes[port->node].type == NODE_SWITCH &&
           hop_take(survey->fabric, port->node, port->number, NO_INDEX).fate == FATE_FORWARDED;
}
