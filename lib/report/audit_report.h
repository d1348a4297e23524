/* The check of a cabling plan, and its work list: the same from the command line and the API. */
#pragma once

#include "checks/plan/audit.h"
#include "formats/json_writer.h"

/* The counts and "work_list", as members of an object that the caller has opened as "plan". */
void audit_json_members(struct writer *writer, const struct audit *audit);

/* The caller frees each of these. */

/* The counts, as one line. */
char *audit_text_summary(const struct audit *audit);

/* A line for each task; "" if there is nothing to do. */
char *audit_text_work_list(const struct audit *audit);

/* A header, and a row for each task. No cell can run as a formula. */
char *audit_csv_work_list(const struct audit *audit);
