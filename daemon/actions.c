#include "daemon/actions.h"

#define ACTION(function) (&(const struct action){function})

const struct change_route action_routes[] = {
    {0},
};
