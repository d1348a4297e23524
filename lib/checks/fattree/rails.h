/* In a rail-optimised fabric, all the compute adapters on one leaf belong to one rail. */
#pragma once

#include "checks/fattree/layout.h"

/* The first group of `pattern` is an adapter's rail. Adapters that do not match are not compute. */
void rails_check(const struct layout *layout, const GRegex *pattern, GPtrArray *findings);
