/* Our events and alerts, as UFM's events and alarms. */
#pragma once

#include "api/view.h"

/* Differs whenever the alarms do, but for their durations. */
uint64_t ufm_events_alarms_digest(const struct view *view);
