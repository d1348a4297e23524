/*
 * Follows the forwarding tables from every host to every LID. docs/subnet.md gives the rules. The
 * work grows with switches times LIDs. Any thread may run it, and may read a result.
 */
#pragma once

#include "model/finding.h"
#include "model/tables.h"

#define RULE_ROUTE_UNREACHABLE "route-unreachable"
#define RULE_ROUTE_STALE "route-stale"
#define RULE_ROUTE_LOOP "route-loop"
#define RULE_ROUTE_CREDIT_LOOP "route-credit-loop"
#define RULE_ROUTE_IMBALANCE "route-imbalance"
#define RULE_ROUTE_UNKNOWN "route-unknown"

/* One direction of a link between switches. */
struct link_load {
    struct subject from, to;
    uint32_t routes; /* the hosts' LIDs that some host reaches through it */
};

/* A path leads from one host to one LID of another. */
struct path_counts {
    uint64_t delivered, broken, unknown;
    uint64_t at_dead_ports; /* of the broken */
};

/* Immutable and counted. It holds nothing of the snapshot that it came from. */
struct routes {
    unsigned switches, tables_read, hosts;
    struct path_counts paths;
    GArray *paths_by_hops; /* of uint64_t, for those delivered; the index is the links crossed */
    GArray *loads;         /* of struct link_load, for each switch whose table was read */
    GPtrArray *findings;   /* as seen at this moment: see subnet/settling.h */
    double analysis_seconds;
};

/*
 * `steady_lids` is NULL, or says of each LID whether to follow it. Tables take a while to read, and
 * say nothing reliable of a host that came or went meanwhile.
 */
struct routes *routes_analyse(const struct snapshot *fabric, const struct tables *tables,
                              const bool *steady_lids);

/* Zeros if there is no link between switches. */
struct load_range {
    uint32_t minimum, maximum;
    double mean;
};

struct load_range routes_load_range(const struct routes *routes);

/* Whether paths have gone on ending at dead ports, by the findings after settling. */
bool routes_are_stale(const struct routes *routes, const GPtrArray *settled);

struct routes *routes_ref(const struct routes *routes);
void routes_unref(struct routes *routes); /* accepts NULL */

typedef struct routes Routes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Routes, routes_unref)
