/* The repeated sections of the configuration: `rule` and `receiver`. */
#pragma once

#include "checks/health/rulebook.h"

enum receiver_type {
    RECEIVER_WEBHOOK,
    RECEIVER_ALERTMANAGER,
    RECEIVER_SLACK,
    RECEIVER_PAGERDUTY,
    RECEIVER_HEARTBEAT,
    RECEIVER_TYPE_COUNT
};

extern const char *const receiver_type_names[RECEIVER_TYPE_COUNT + 1]; /* ends in NULL */

struct receiver {
    char *name;
    int type;     /* enum receiver_type */
    int severity; /* the least that it is told of */
    char *url;    /* may hold a secret: never print it */
    char *url_file, *secret_file, *ca_file;
    char *secret;        /* NULL if it has none */
    int64_t interval_us; /* between heartbeats, or repeats to an Alertmanager */
};

/* Appends the settings of both sections to a table of struct setting. */
void alerting_add_settings(GArray *settings, size_t rules_offset, size_t receivers_offset);

/* Adds a receiver that is given by its URL alone, and named for its type. */
void alerting_add_receiver(GPtrArray **receivers, enum receiver_type type, const char *url);

/* Reads the files that hold secrets, and checks what can only be checked then. */
bool alerting_finish_receivers(GPtrArray *receivers, GError **error);
