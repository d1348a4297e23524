/* Findings for people to read. */
#pragma once

#include "model/finding.h"

/* One line a finding. The caller frees it. */
char *findings_text(const GPtrArray *findings);
