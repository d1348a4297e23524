/*
 * Which of a sweep's error deltas are news about a cable. A link logs errors of its own in going
 * down and coming up, and a reboot takes links down through no fault of theirs.
 */
#pragma once

#include "checks/health/error_window.h"

struct error_news;

struct error_news *error_news_new(void);
void error_news_free(struct error_news *news);

/*
 * Adds the news to the window, and moves that to `steady_us`. Returns what it added, as an array of
 * struct error_increase. `before` may be NULL. `also` has the COUNTER_BITs of other counters to
 * treat as errors.
 */
GArray *error_news_gather(struct error_news *news, const struct snapshot *before,
                          const struct snapshot *now, int64_t steady_us, uint64_t also,
                          struct error_window *window);
