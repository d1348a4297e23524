/*
 * Groups the dead ports at which table entries point by what has died. A sweep that saw a link up
 * knows its ends; a single look at the fabric has only the tables to tell.
 */
#pragma once

#include "checks/routes/survey.h"

struct outage {
    enum {
        OUTAGE_LINK,        /* its ends are known, or it is one port with nothing to pair it to */
        OUTAGE_SWITCH,      /* the ports faced a switch that is now absent */
        OUTAGE_LIKELY_LINK, /* two ports, each of which routes to the other's switch */
        OUTAGE_MANY_PORTS,  /* all that are left over */
    } kind;
    GArray *ports; /* of uint32_t */
};

/* An array of struct outage, which owns their ports. */
GArray *dead_ports_group(const struct route_survey *survey);
