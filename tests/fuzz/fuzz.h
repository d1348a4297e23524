/* What the fuzz targets share. */
#pragma once

#include "formats/draft.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds these bytes until the next call. */
const char *fuzz_file(const void *data, size_t size);

/* Runs one reader. Whatever it accepts must go through every writer, and read back the same. */
int fuzz_reader(bool (*read)(struct draft *draft, GError **error), const uint8_t *data,
                size_t size);

/* A reader either gives a result, or an error that is safe to print. Frees the error. */
void fuzz_check_outcome(const void *result, GError *error);

/* That it is safe to print on one line. */
void fuzz_check_text(const char *text);
