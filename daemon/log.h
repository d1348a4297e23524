/* The daemon's log: one line a message on standard error, through g_message() and g_warning(). */
#pragma once

#include "model/event.h"

void log_start(void);

/* Logs the alerts that fired or resolved in one sweep; past a few, only how many more there were.
 */
void log_alert_events(const char *fabric, const GArray *events);
