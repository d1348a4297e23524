/* What a check leaves in the analysis directory's latest/. */
#pragma once

#include "analysis/directory.h"
#include "model/finding.h"

bool record_faults(const struct directory *directory, const GPtrArray *faults, GError **error);

/* The snapshot and its listings; and, if there are changes, how they differ from the baseline's. */
bool record_fabric(const struct directory *directory, const struct snapshot *fabric,
                   const struct snapshot *baseline, const GPtrArray *changes, GError **error);
