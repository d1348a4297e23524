/* Findings about cables between switches. One fault is one finding, with its fix if that is known.
 */
#pragma once

#include "checks/fattree/layout.h"

/* In a layout with no ranks, only loopbacks are found. */
void cables_check(const struct layout *layout, GPtrArray *findings);
