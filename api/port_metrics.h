/*
 * The series for each port, under the names that dashboards built for infiniband_exporter use. A
 * counter that could not be read is left out, so that it never looks like one that stood still.
 */
#pragma once

#include "api/view.h"

struct port_metrics;

/* Borrows the snapshot. */
struct port_metrics *port_metrics_new(const struct snapshot *snapshot, enum metrics_detail detail);
void port_metrics_free(struct port_metrics *metrics); /* accepts NULL */

/* Appends some more lines. Returns false when there are none left. */
bool port_metrics_produce(struct port_metrics *metrics, GString *out);

void metrics_append_heading(GString *out, const char *name, const char *type, const char *help);
