/* What every command prints in the same way. */
#pragma once

#include "commands.h"
#include "formats/json_writer.h"

/* Prints the cause on standard error and returns EXIT_CANNOT_RUN. */
enum exit_code output_failure(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* One line a finding. */
void output_findings(const GPtrArray *findings);

/* EXIT_FINDINGS if any finding is above info. */
enum exit_code output_exit_code(const GPtrArray *findings);

/* Starts a JSON object; output_json_end() closes, prints and frees it. */
struct writer output_json_begin(void);
void output_json_end(struct writer *writer);
