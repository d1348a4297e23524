/* What top and job share: asking about a range of the history, and showing a link's use. */
#pragma once

#include "client.h"
#include "range.h"
#include "table.h"

/* `more` is two further pairs of name and value. */
json_t *usage_ask(struct client *client, const char *resource, const struct range_options *range,
                  int limit, const char *const more[4], GError **error);

void usage_print_range(struct client *client, const json_t *answer);

/* Says how many links could not be read, if any. */
void usage_print_incomplete(const json_t *answer);

/* One cell, which is "?" if the figure is unknown. */
void usage_add_figure(struct table *table, const json_t *item, const char *key, int decimals,
                      const char *unit);

#define USAGE_HEADINGS ">USE", ">PEAK", ">WAITING", ">ERRORS", ">FLAPS"

/* A cell for each of those. */
void usage_add_cells(struct table *table, const json_t *item);
