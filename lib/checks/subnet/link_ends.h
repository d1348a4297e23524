/* The rules about how the subnet manager has set up the two ends of each link. */
#pragma once

#include "model/finding.h"

#define RULE_PORT_NOT_ACTIVE "port-not-active"
#define RULE_LINK_MTU_MISMATCH "link-mtu-mismatch"
#define RULE_LINK_VL_MISMATCH "link-vl-mismatch"

/* A link with an end that could not be read, as a booting host's, is left alone. */
void link_ends_check(const struct snapshot *fabric, GPtrArray *findings);
