/* pkey-mismatch: a host's P_Key table against that of the switch port which enforces it. */
#pragma once

#include "model/finding.h"
#include "model/pkeys.h"

#define RULE_PKEY_MISMATCH "pkey-mismatch"
#define RULE_PKEY_UNKNOWN "pkey-unknown"

/* `links` is a list of struct link_pkeys. */
void partitions_check(const struct snapshot *fabric, const GArray *links, GPtrArray *findings);
