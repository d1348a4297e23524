/* The fabric as it was, and the parameters that name times. */
#pragma once

#include "api/query.h"
#include "store/history.h"

/* The stored topology of that time, under today's name map. */
struct snapshot *past_snapshot(const struct query *query, int64_t at_us, GError **error);

/*
 * A view with the nodes, links and fat tree of that time, but no counters, findings or alerts; or
 * the present view, for a time since its sweep. The tree is left out unless it is asked for.
 */
struct view *past_view(const struct query *query, int64_t at_us, bool with_tree, GError **error);

/*
 * With `at`, puts that time's view in the request, so that a resource need not know of the past.
 * Returns false if the request has been suspended or refused.
 */
bool past_enter(struct request *request, bool with_tree);

/*
 * From `from` and `to`; or from `last`, in seconds, which ends at `to`. By default the last hour.
 * Refuses the request, and returns false, if they are wrong.
 */
bool past_range(struct request *request, struct time_range *range);

/* Writes `from`, `to` and `simulated`. */
void past_write_range(struct writer *writer, const struct view *view, struct time_range range);
