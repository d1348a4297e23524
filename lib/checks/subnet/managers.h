/* The rules about subnet managers and the subnet administrator. */
#pragma once

#include "model/finding.h"

#define RULE_SM_NONE "sm-none"
#define RULE_SM_MULTIPLE_MASTERS "sm-multiple-masters"
#define RULE_SM_OUTRANKED "sm-outranked"
#define RULE_SM_NO_STANDBY "sm-no-standby"
#define RULE_SM_LID_MISMATCH "sm-lid-mismatch"
#define RULE_SM_UNKNOWN "sm-unknown"
#define RULE_SA_UNREACHABLE "sa-unreachable"

/* Says nothing of a source that names no managers and did not look for any. */
void managers_check(const struct snapshot *fabric, GPtrArray *findings);

/* Whether no SM is master, and none can be at work where we could not look. */
bool managers_lack_master(const struct snapshot *fabric);

/* The port of the master, if exactly one answers as such; otherwise NO_INDEX. */
uint32_t managers_master(const struct snapshot *fabric);
