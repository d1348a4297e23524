/* Limits for counters, from Omni-Path's opamon.conf or from ibqueryerrors' error_thresholds. */
#pragma once

#include "checks/health/counters.h"

/*
 * An opamon.conf replaces every limit, since what it leaves out is not checked. A file for
 * ibqueryerrors replaces those that it names. Fails if the file enables none.
 */
bool thresholds_file_read(struct thresholds *thresholds, const char *path, GError **error);
