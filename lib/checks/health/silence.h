/*
 * Silences and acknowledgements. Both only hold back notifications: alerts still fire, and all is
 * recorded. A silence covers what matches until it ends; an acknowledgement covers only the alerts
 * that were firing when it was made. Counted, and immutable once shared.
 */
#pragma once

#include "checks/health/selection.h"
#include "model/alert.h"

/* A port that is covered, or with number 0 a whole node. */
struct covered {
    struct port_key key;
    struct rate rate; /* of its link when the silence began; known at one end of each that was up */
};

struct silence {
    uint64_t id;
    bool is_acknowledgement;
    char *owner, *reason;
    char *scope;   /* in words; NULL for the whole fabric */
    char *rule;    /* a glob, or NULL for any */
    char *alert;   /* an id, or NULL for any */
    char *outcome; /* NULL until it has ended */
    int64_t created_at_us, expires_at_us, ended_at_us;
    GHashTable *covered; /* of struct covered, by key */
};

struct silence *silence_new(void);
struct silence *silence_ref(const struct silence *silence);
void silence_unref(struct silence *silence); /* accepts NULL */
GPtrArray *silences_list_new(void);

void silence_cover(struct silence *silence, struct covered covered);
void silence_cover_selection(struct silence *silence, const struct snapshot *fabric,
                             const struct selection *selection);

bool silence_applies(const struct silence *silence, const struct alert *alert);

/*
 * Returns it as ended, and appends an event body that says which links did not come back or came
 * back slower. `fabric` is NULL if it cannot be seen.
 */
struct silence *silence_end(const struct silence *silence, const struct snapshot *fabric,
                            int64_t wall_us, GPtrArray *bodies);
