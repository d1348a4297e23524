/*
 * What differs between two snapshots of one fabric. One cause is one finding, only what both know
 * is compared, and LIDs never are. A finding about a cable has both its ports among its subjects.
 */
#pragma once

#include "model/finding.h"

#define RULE_CABLE_MISSING "cable-missing"
#define RULE_CABLE_ADDED "cable-added"
#define RULE_CABLE_MOVED "cable-moved"
#define RULE_CABLES_SWAPPED "cables-swapped"
#define RULE_LINK_RATE_CHANGED "link-rate-changed"
#define RULE_NODE_MISSING "node-missing"
#define RULE_NODE_ADDED "node-added"
#define RULE_NODE_REPLACED "node-replaced"
#define RULE_NODE_RENAMED "node-renamed"
#define RULE_SETTING_CHANGED "setting-changed"
#define RULE_SM_CHANGED "sm-changed"
#define RULE_COMPARISON_INCOMPLETE "comparison-incomplete"

/* Returns how many links could not be compared, because one snapshot could not see them. */
unsigned drift_compare(const struct snapshot *before, const struct snapshot *now,
                       GPtrArray *findings);

/* Adds a finding for those links, if there are any: for callers that report no other blindness. */
void drift_report_unseen(unsigned links, GPtrArray *findings);
