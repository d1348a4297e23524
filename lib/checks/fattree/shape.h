/* Tells a fat tree with faults from a fabric of another shape. */
#pragma once

#include "checks/fattree/layout.h"

/* Why the fabric is not a fat tree, as a clause; NULL if it is one. The caller frees it. */
char *shape_objection(const struct layout *layout);
