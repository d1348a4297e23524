/* What happened between two sweeps, for the event log. What is merely unknown has not happened. */
#pragma once

#include "model/finding.h"

/* Appends event bodies. Past a few hundred of one type, the rest are summed up in one. */
void changes_list(const struct snapshot *before, const struct snapshot *now, GPtrArray *events);
