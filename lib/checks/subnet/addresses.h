/* The rules about what should be unique: LIDs, GUIDs and descriptions. */
#pragma once

#include "model/finding.h"

#define RULE_LID_MISSING "lid-missing"
#define RULE_LID_DUPLICATE "lid-duplicate"
#define RULE_GUID_DUPLICATE "guid-duplicate"
#define RULE_DESCRIPTION_DUPLICATE "description-duplicate"

void addresses_check(const struct snapshot *fabric, GPtrArray *findings);
