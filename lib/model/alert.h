/* A finding with a state. Counted and immutable: a change makes a new one with the same id. */
#pragma once

#include "model/finding.h"

struct alert {
    char *id; /* finding_identity() */
    struct finding *finding;
    int64_t started_at_us;  /* wall times */
    int64_t resolved_at_us; /* 0 while it fires */
};

struct alert *alert_new(const char *id, const struct finding *finding, int64_t started_at_us,
                        int64_t resolved_at_us);
struct alert *alert_ref(const struct alert *alert);
void alert_unref(struct alert *alert); /* accepts NULL */

/* An empty list that owns the alerts added to it. */
GPtrArray *alerts_new(void);

const char *alert_state_name(const struct alert *alert);
