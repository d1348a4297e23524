/* Failures that a person will read. The message names the cause and, where it can, the remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Sets *error and returns false, so that a caller can `return error_set(...)`. The message is made
 * safe to print, so it may quote what it refuses.
 */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Marks the error as one that may pass without anyone acting, as a port that is down may. */
void error_mark_passing(GError **error);
bool error_is_passing(const GError *error);
