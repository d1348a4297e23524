/* Links that their settings or their hardware hold back. Links that are alike share a finding. */
#pragma once

#include "model/finding.h"

#define RULE_LINK_LIMITED "link-limited"
#define RULE_LINK_MISMATCHED "link-mismatched"

/* Less is enabled than both ends support. */
void link_settings_check_limited(const struct snapshot *fabric, enum severity severity,
                                 GPtrArray *findings);

/* One end supports less than the other. */
void link_settings_check_mismatched(const struct snapshot *fabric, GPtrArray *findings);
