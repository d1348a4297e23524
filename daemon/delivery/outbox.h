/*
 * One receiver's bodies that are waiting to be sent, and what it has been told. Every change is
 * also added to a batch for the database, in the same transaction as the alerts that caused it.
 */
#pragma once

#include "store/store.h"

/* Past this many waiting bodies, no more are made until there is room. */
enum { OUTBOX_LIMIT = 1000 };

struct post {
    int64_t id;
    char *body; /* a GRefString */
};

struct told {
    struct alert *alert; /* as last known */
    enum severity severity;
    char *summary_id; /* NULL if it was told alone */
};

struct outbox {
    char *receiver;
    GQueue posts;
    GHashTable *told; /* by alert id */

    /* How delivery has gone in this run. */
    uint64_t delivered, failures, shed;
    int64_t failing_since_us; /* steady; 0 while it works */
    char *failure;
};

struct outboxes;

/* Reads them within the caller's transaction; with no database, there are none. */
struct outboxes *outboxes_new(struct database *database, const GPtrArray *alerts);
void outboxes_free(struct outboxes *outboxes);

/* Made if need be. One whose receiver has left the configuration waits for it to come back. */
struct outbox *outboxes_get(struct outboxes *outboxes, const char *receiver);

void outbox_push(struct outboxes *outboxes, struct outbox *outbox, const char *body,
                 struct store_batch *batch);
void outbox_pop(struct outbox *outbox, struct store_batch *batch);

void outbox_note_told(struct outbox *outbox, const struct alert *alert, const char *summary_id,
                      struct store_batch *batch);
void outbox_forget_told(struct outbox *outbox, const char *id, struct store_batch *batch);
