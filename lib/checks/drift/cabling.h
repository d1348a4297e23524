/* The rules about cables. */
#pragma once

#include "checks/drift/side.h"

/* cables-swapped and cable-moved. They come first: they explain links that are lost or gained. */
void cabling_report_replugged(struct side *before, GPtrArray *findings);

/* The links of one side that nothing else has explained. */
void cabling_report_unmatched(struct side *side, const char *rule, const char *wording,
                              GPtrArray *findings);

void cabling_report_rates(const struct side *before, GPtrArray *findings);
