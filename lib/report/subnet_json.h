/* The JSON of `sm`, `routes` and `trace`: members of an object that the caller has opened. */
#pragma once

#include "checks/routes/routes.h"
#include "checks/routes/trace.h"
#include "formats/json_writer.h"

/* Each also writes `findings`. */
void subnet_json_managers(struct writer *writer, const struct snapshot *fabric,
                          const GPtrArray *findings);
void subnet_json_routes(struct writer *writer, const struct routes *routes,
                        const GPtrArray *findings);
void subnet_json_traces(struct writer *writer, const struct snapshot *fabric,
                        const struct trace *there, const struct trace *back,
                        const GPtrArray *findings);

/* `links`: the routes on each link that leaves this switch, or any switch if the GUID is 0. */
void subnet_json_loads(struct writer *writer, const struct routes *routes, uint64_t guid);
