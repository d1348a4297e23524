/* The changes that the API can ask for. They run one at a time, and never during a judgement. */
#pragma once

#include "api/change.h"
#include "daemon/judge.h"

struct action_context {
    const struct config *config;
    struct judge *judge;
    struct store_batch *batch; /* stored, and the view published again, if the action succeeds */
    GArray *links_to_forget;   /* struct port_key: lost links that the sweeper is to forget */
};

struct action {
    bool (*run)(const struct action_context *context, struct change *change, GError **error);
};

/* Each route's action is a struct action. */
extern const struct change_route action_routes[];
