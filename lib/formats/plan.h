/* Reads cabling plans: UFM's NDT, a CSV with two ends a row, Omni-Path topology XML, or any dump.
 */
#pragma once

#include "model/plan.h"

/* All the files, whose list ends with NULL, as one plan. One that is absent or empty is an error.
 */
struct plan *plan_load(const char *const *paths, GError **error);
