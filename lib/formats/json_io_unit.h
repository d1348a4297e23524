/* The JSON of an I/O unit, in snapshots and in the database. */
#pragma once

#include "model/io_unit.h"

#include <jansson.h>

/* "null" for NULL. The caller frees it. */
char *json_io_unit_format(const struct io_unit *unit);

/* NULL if the value is anything but what the above writes for a unit. */
struct io_unit *json_io_unit_parse(const json_t *value);
