/* Every rule, what to do about it, and the configuration's changes to its terms. */
#pragma once

#include "checks/fattree/fattree.h"

enum { RULE_UNSET = -3, RULE_OFF = SEVERITY_COUNT };

enum link_kind { LINK_ACCESS, LINK_BETWEEN_SWITCHES, LINK_KIND_COUNT };

/* One `rule` section. What it leaves out is RULE_UNSET or NULL. */
struct rule_override {
    char *name; /* may hold * and ? */
    int counter;
    /* Its scope. Each must hold for one end of the link, or for the node. */
    int links; /* enum link_kind */
    int rank;
    char *match; /* a glob */

    int severity; /* enum severity, or RULE_OFF */
    int64_t limit, window_us;
};

struct rulebook {
    const GPtrArray *overrides; /* may be NULL; later ones win */
    const struct snapshot *fabric;
    const struct fattree *tree; /* both may be NULL */
};

struct rule_terms {
    int severity;
    int64_t limit, window_us;
};

/* Changes the terms as the overrides say for this port. `counter` may be RULE_UNSET. */
void rulebook_amend(const struct rulebook *book, const char *rule, int counter, uint32_t port,
                    struct rule_terms *terms);

/* For the finding's first subject. Only its severity is set by default. */
struct rule_terms rulebook_terms(const struct rulebook *book, const struct finding *finding);

/* A new list: the findings at their configured severities, without those that are off. */
GPtrArray *rulebook_apply(const struct rulebook *book, const GPtrArray *findings);

/* Whether a name or glob fits any rule. */
bool rulebook_knows(const char *pattern);

/* What the person on call should do first. */
const char *rulebook_next_step(const char *rule);
