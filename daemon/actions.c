#include "daemon/actions.h"

#include "daemon/alerts/desk_actions.h"
#include "daemon/baseline_judge.h"

#define ACTION(function) (&(const struct action){function})

const struct change_route action_routes[] = {
    {"POST", "/api/v1/baseline", ACTION(baseline_judge_take)},
    {"DELETE", "/api/v1/baseline", ACTION(baseline_judge_drop)},
    {"POST", "/api/v1/silences", ACTION(action_add_silence)},
    {"DELETE", "/api/v1/silences/{id}", ACTION(action_end_silence)},
    {"POST", "/api/v1/marks", ACTION(action_set_mark)},
    {"DELETE", "/api/v1/marks/{name}", ACTION(action_delete_mark)},
    {"POST", "/api/v1/retirements", ACTION(action_retire)},
    {"POST", "/api/v1/receivers/test", ACTION(action_send_test)},
    {0},
};
