/* Every path: who may ask for it, with which parameters, and which resource answers. */
#pragma once

#include "api/change.h"
#include "api/request.h"

/* For a request that has arrived whole. Answers it, or leaves it waiting for a query. */
void router_dispatch(struct request *request, const struct change_desk *desk, const char *method,
                     const GString *body);
