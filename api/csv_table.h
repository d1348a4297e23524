/*
 * Lists as CSV. A row is made from the item's JSON, so that the two cannot disagree. Ports are the
 * exception: there are too many to parse, so a test holds their rows to their JSON.
 */
#pragma once

#include "api/view.h"

#include <jansson.h>

#define CSV_TABLE_TYPE "text/csv; charset=utf-8"

/* Whether the list at this path can be given as CSV. */
bool csv_table_exists(const char *path);

/* Its columns, for the functions below. The caller drops the reference. */
GPtrArray *csv_table_columns(const char *path, const struct view *view);

void csv_table_append_heading(GString *out, const GPtrArray *columns);
void csv_table_append_row(GString *out, const GPtrArray *columns, const json_t *item);
void csv_table_append_port(GString *out, const struct view *view, uint32_t port);

/* Parses JSON that we wrote, in which a count may be past jansson's integers. */
json_t *csv_table_parse(const GString *json);
