/* A finding with a state. Counted and immutable: a change makes a new one with the same id. */
#pragma once

#include "model/finding.h"

enum alert_ending {
    ALERT_FIRING,
    ALERT_RECOVERED,
    ALERT_SUPERSEDED, /* a graver alert now explains it */
    ALERT_RULE_RETIRED,
    ALERT_DEVICE_RETIRED,
    ALERT_ENDING_COUNT
};

/* NULL for ALERT_FIRING. */
extern const char *const alert_ending_names[ALERT_ENDING_COUNT];

struct alert {
    char *id; /* finding_identity() */
    struct finding *finding;
    GPtrArray *evidence;    /* the findings that it explains */
    GPtrArray *hosts;       /* the names of those affected */
    int64_t started_at_us;  /* wall times */
    int64_t resolved_at_us; /* 0 while it fires */
    enum alert_ending ending;

    /* Not stored. */
    bool quiet;                            /* its fault is gone, and it waits to resolve */
    uint64_t silenced_by, acknowledged_by; /* ids; 0 for none */
};

/* Takes its own references to what `contents` points at. Its two lists may be NULL. */
struct alert *alert_new(const struct alert *contents);
struct alert *alert_ref(const struct alert *alert);
void alert_unref(struct alert *alert); /* accepts NULL */

/* An empty list that owns the alerts added to it. */
GPtrArray *alerts_new(void);

const char *alert_state_name(const struct alert *alert);
