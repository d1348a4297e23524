/*
 * The thread that writes the database, so that a slow or full disk delays nothing else. When it
 * falls behind, sweeps are dropped from the history; events and alerts wait for the next write.
 */
#pragma once

#include "store/store.h"

struct recorder;

/* Takes over the store. */
struct recorder *recorder_start(struct store *store);

/* Writes what is waiting, then ends. Accepts NULL. */
void recorder_stop(struct recorder *recorder);

/* Takes over the batch. */
void recorder_submit(struct recorder *recorder, struct store_batch *batch,
                     const struct store_policy *policy);

/* Why the last write failed, or NULL. The caller frees it. */
char *recorder_failure(struct recorder *recorder);
uint64_t recorder_sweeps_dropped(struct recorder *recorder);

/* As store_swept_at_us(), after the last write; 0 if that failed. */
int64_t recorder_swept_at_us(struct recorder *recorder);
