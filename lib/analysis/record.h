/* What a check leaves in the analysis directory's latest/. */
#pragma once

#include "analysis/dossier.h"
#include "checks/plan/audit.h"

bool record_faults(const struct dossier *dossier, const GPtrArray *faults, GError **error);
bool record_work_list(const struct dossier *dossier, const struct audit *audit, GError **error);

/* The snapshot and its listings; and, if there are changes, how they differ from the baseline's. */
bool record_fabric(const struct dossier *dossier, const struct snapshot *fabric,
                   const struct snapshot *baseline, const GPtrArray *changes, GError **error);
