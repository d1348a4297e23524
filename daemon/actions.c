#include "daemon/actions.h"

#include "daemon/baseline_judge.h"

#define ACTION(function) (&(const struct action){function})

const struct change_route action_routes[] = {
    {"POST", "/api/v1/baseline", ACTION(baseline_judge_take)},
    {"DELETE", "/api/v1/baseline", ACTION(baseline_judge_drop)},
    {0},
};
