/*
 * route-credit-loop: links that each wait for buffer space on the next, in a circle, can deadlock.
 * Only routes between hosts count, and all are taken to share one VL.
 */
#pragma once

#include "checks/routes/survey.h"

void credit_check(const struct route_survey *survey, bool is_tree, GPtrArray *findings);
