/*
 * The formats behind load_snapshot(). Each `recognise` says whether a line can only be of its
 * format; it is given the rest of the file, from the start of that line. Each `read` is then given
 * the whole file.
 */
#pragma once

#include "formats/draft.h"

bool ibnetdiscover_recognise(const char *line);
bool ibnetdiscover_read(struct draft *draft, GError **error);
