/*
 * The daemon's log: one line a message on standard error, through g_message() and g_warning(), from
 * any thread. Lines start with their priority for the journal, and with the time elsewhere.
 * Warnings and other lines are rate-limited apart, so that a storm of alerts cannot hide a warning.
 */
#pragma once

#include "model/event.h"

void log_start(void);

/* Logs the alerts that fired or resolved in one sweep; past a few, only their number. */
void log_alert_events(const char *fabric, const GArray *events);
