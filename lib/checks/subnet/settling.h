/*
 * Gives the subnet manager time. Whatever it may be in the middle of mending is only info until it
 * has been seen in every reading for as long as a deadline.
 */
#pragma once

#include "model/finding.h"

struct settling;

struct settling *settling_new(void);
void settling_free(struct settling *settling);

typedef struct settling Settling;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settling, settling_free)

/* On a steady clock. A fault has lasted from the end of one reading to the start of a later one. */
struct settling_round {
    int64_t began_us, ended_us;
    int64_t deadline_us; /* 0 holds nothing back */
};

/* Appends each of `seen` to `findings`, or an info copy of it. Returns how many are held back so.
 */
unsigned settling_apply(struct settling *settling, const GPtrArray *seen,
                        struct settling_round round, GPtrArray *findings);

/* Adds the time that an SM needs for a fabric of this size. 0 stays 0. */
int64_t settling_deadline_us(const struct snapshot *fabric, int64_t base_us);
