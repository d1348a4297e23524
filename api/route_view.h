/* What the daemon last learned from the forwarding and P_Key tables. All is counted and immutable.
 */
#pragma once

#include "checks/routes/hop.h"
#include "checks/routes/routes.h"

/* All zeros until the tables have been read. */
struct route_view {
    struct tables *tables;
    GBytes *steady_lids; /* a bool for each LID: whether it was in use all through the reading */
    struct routes *routes;
    GPtrArray *findings; /* settled and folded */
    int64_t read_at_us;  /* wall time */
};

struct route_view route_view_copy(const struct route_view *view);
void route_view_clear(struct route_view *view);
