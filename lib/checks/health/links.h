/* link-down and link-slow. */
#pragma once

#include "model/finding.h"

#define RULE_LINK_DOWN "link-down"
#define RULE_LINK_SLOW "link-slow"

/* Links that were seen up, and are now seen down. */
void links_check_down(const struct snapshot *fabric, GPtrArray *findings);

/* Links narrower or slower than the best that both ends enable, or that have dropped lanes. */
void links_check_slow(const struct snapshot *fabric, GPtrArray *findings);

/* What the port's link should run at, in the parts that both ends' settings tell. */
struct rate links_best_rate(const struct snapshot *fabric, uint32_t port);

/* The same, but never less than its active width and speed. */
struct rate links_full_rate(const struct snapshot *fabric, uint32_t port);

/* For a port that has a link. An Omni-Path link that drops lanes keeps its active width. */
unsigned links_lanes_down(const struct snapshot *fabric, uint32_t port);
struct rate links_working_rate(const struct snapshot *fabric, uint32_t port); /* without those */
bool links_is_slow(const struct snapshot *fabric, uint32_t port);

/* The link's rate or, while it is down, what it should run at; 0 if neither is known. */
double links_usual_gbps(const struct snapshot *fabric, uint32_t port);

/* Whether the port is the leading end of a link to `far`. One to a SHARP node is inside a chip. */
bool links_leads_a_cable(const struct snapshot *fabric, uint32_t port, uint32_t far);
