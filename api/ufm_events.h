/* Our events and alerts, as UFM's events and alarms. */
#pragma once

#include "api/request.h"

/* The id of the last event. Refuses the request if the database cannot be read. */
bool ufm_events_newest(struct request *request, int64_t *id);

/* Differs whenever the alarms do, but for their durations. */
uint64_t ufm_events_alarms_digest(const struct view *view);
