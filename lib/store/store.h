/* The one writer of a fabric's database. Use it from one thread at a time. */
#pragma once

#include "store/journal.h"
#include "store/policy.h"

struct store;

/* Refuses a database that holds the other kind of data, simulated or real. */
struct store *store_open(const char *path, bool simulated, GError **error);
void store_close(struct store *store); /* accepts NULL */

/* One moment, on the wall clock and on one that never steps. */
struct moment {
    int64_t wall_us, steady_us;
};

/* For reading at the start, in a transaction of the caller's own. */
struct database *store_database(struct store *store);

/* Within that transaction: the last snapshot, with its readings; NULL if there has been none. */
struct snapshot *store_recall(struct store *store, const struct moment *now);

/* When the last sweep is filed, which is later than now if the clock has been set back. */
int64_t store_swept_at_us(struct database *database);

/* Any other write. It runs on the writer's thread, so its data must be its own or immutable. */
struct store_write {
    void (*write)(struct database *database, const void *data);
    void *data;
    GDestroyNotify free; /* may be NULL */
};

/* What one judgement or one change adds. */
struct store_batch {
    struct snapshot *snapshot; /* NULL if there was no sweep */
    int64_t at_us;
    GArray *increases; /* struct error_increase */
    GArray *events;
    GPtrArray *alerts; /* those that changed */
    GArray *writes;    /* struct store_write */
};

struct store_batch *store_batch_new(int64_t at_us);
void store_batch_free(struct store_batch *batch); /* accepts NULL */

/* Writes are made in order, and are tried again after a failure. */
void store_batch_add(struct store_batch *batch, struct store_write write);

/* One statement, which must be a literal, with texts to bind. They end in NULL, and are copied. */
void store_batch_add_sql(struct store_batch *batch, const char *sql, const char *const *texts);

/* All or nothing. It also drops a little of what the policy no longer keeps. */
bool store_write(struct store *store, const struct store_batch *batch,
                 const struct store_policy *policy, GError **error);
