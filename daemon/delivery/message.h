/* What is said to receivers, and how each kind wants it spelled. Bodies hold no secret. */
#pragma once

#include "config/alerting.h"
#include "report/alert_json.h"

/* One alert; or a summary of several; or, with no alerts, a notice. */
struct message {
    const GPtrArray *alerts; /* all firing or all resolved */
    const char *summary_id;  /* NULL for one alert and for a notice */
    const char *headline;    /* NULL for one alert */
    bool is_partial;         /* some of a summary's alerts have resolved, and others still fire */
    int64_t at_us;
};

/* Appends the bodies to send, which may be none. */
void message_spell(const struct message *message, enum receiver_type type,
                   const struct alert_origin *origin, GPtrArray *bodies);

/* The caller frees it. */
char *message_heartbeat(const struct alert_origin *origin, int64_t at_us);

/* As "3 link-down, 1 link-slow". The caller frees it. */
char *message_count_rules(const GPtrArray *alerts);
