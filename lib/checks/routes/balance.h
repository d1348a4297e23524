/*
 * route-imbalance: links that could share their routes evenly, and do not. In a tree those are a
 * switch's uplinks; in any fabric, they are the cables between one pair of switches.
 */
#pragma once

#include "checks/fattree/fattree.h"
#include "checks/routes/survey.h"

void balance_check(const struct route_survey *survey, const struct fattree *tree,
                   GPtrArray *findings);
