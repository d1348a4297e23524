/* sm-changed. */
#pragma once

#include "checks/drift/side.h"

/* Whether both snapshots list their subnet managers. */
bool sm_changes_are_known(const struct side *side);

/* One finding for all of them, since one event, such as a handover, changes several. */
void sm_changes_report(const struct side *before, GPtrArray *findings);
