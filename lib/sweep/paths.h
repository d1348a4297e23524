/* Directed routes through a topology that is already known, for the passes after the walk. */
#pragma once

#include "mad/wire.h"
#include "model/snapshot.h"

struct paths;

/* Borrows a sealed snapshot. The routes are shortest ones, and avoid silent switches. */
struct paths *paths_new(const struct snapshot *fabric);
void paths_free(struct paths *paths);

typedef struct paths Paths;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_free)

/* The route to the agent that speaks for a port. False if there is none, or the node is silent. */
bool paths_route(const struct paths *paths, uint32_t port, struct route *route);
