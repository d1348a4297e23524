/*
 * The formats behind load_snapshot(). Each `recognise` says whether a line can only be of its
 * format; it is given the rest of the file, from the start of that line. Each `read` is then given
 * the whole file.
 */
#pragma once

#include "formats/draft.h"

bool ibnetdiscover_recognise(const char *line);
bool ibnetdiscover_read(struct draft *draft, GError **error);

bool port_report_recognise(const char *line);
bool port_report_read(struct draft *draft, GError **error);

bool subnet_lst_recognise(const char *line);
bool subnet_lst_read(struct draft *draft, GError **error);

/* Recognised by sections_recognise(). */
bool db_csv_read(struct draft *draft, GError **error);

bool opa_snapshot_recognise(const char *line);
bool opa_snapshot_read(struct draft *draft, GError **error);

bool json_snapshot_recognise(const char *line);
bool json_snapshot_read(struct draft *draft, GError **error);
