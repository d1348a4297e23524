/* The formats behind plan_load(), and what they share. */
#pragma once

#include "formats/text_file.h"
#include "model/plan.h"

/* From untrusted bytes, either of which may be NULL. */
struct plan_end plan_parse_end(struct plan *plan, const char *name, const char *port);

/* Adds a copy, whose source is the file's current line. */
bool plan_add_entry(struct plan *plan, const struct text_file *file, const struct plan_entry *entry,
                    GError **error);

/* Whether a row near the top names the columns of two ends. If not, the error says what is wrong.
 */
bool plan_csv_recognise(const struct text_file *file, GError **error);
bool plan_csv_read(struct plan *plan, struct text_file *file, GError **error);

bool plan_xml_recognise(const struct text_file *file);
bool plan_xml_read(struct plan *plan, struct text_file *file, GError **error);
