/*
 * Sweeps of a fabric whose manager gives the whole picture at once, as Omni-Path's does. A picture
 * is a sealed snapshot of the present alone; these functions add what a walk would remember.
 */
#pragma once

#include "model/snapshot.h"

/* An unsealed copy without readings, plus the nodes and links of `last` that have gone. */
struct snapshot *picture_topology(const struct snapshot *picture, const struct snapshot *last,
                                  int64_t wall_us);

/* Gives a sealed snapshot the readings of `last`, advanced to the picture's raw values. */
void picture_advance_readings(struct snapshot *fabric, const struct snapshot *picture,
                              const struct snapshot *last);
