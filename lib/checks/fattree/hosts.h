/* Findings about the hosts of each neighborhood. */
#pragma once

#include "checks/fattree/layout.h"

/* Leaves with more or fewer hosts than is usual in their neighborhood. */
void hosts_check_counts(const struct layout *layout, GPtrArray *findings);

/* A FLID that hosts of several neighborhoods have. */
void hosts_check_flids(const struct layout *layout, GPtrArray *findings);
