/* Something that happened at a moment. Its body is a finding whose rule is the event's type. */
#pragma once

#include "model/finding.h"

struct fabric_event {
    int64_t at_us; /* wall time */
    struct finding *body;
};

/* An empty array of struct fabric_event, which owns their bodies. */
GArray *events_new(void);

/* Appends one event for each finding. */
void events_add(GArray *events, int64_t at_us, const GPtrArray *bodies);
