/* switch-down. */
#pragma once

#include "checks/fattree/fattree.h"

#define RULE_SWITCH_DOWN "switch-down"

/*
 * One finding for each absent switch that a present one was cabled to. Its subjects are the switch,
 * and then the nodes cut off behind it. `tree` may be NULL.
 */
void outages_check(const struct snapshot *fabric, const struct fattree *tree, GPtrArray *findings);
