#include "output.h"

#include "report/findings_text.h"

#include <stdio.h>

enum exit_code output_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "fabwatch: %s\n", message);
    return EXIT_CANNOT_RUN;
}

void output_findings(const GPtrArray *findings)
{
    g_autofree char *text = findings_text(findings);
    fputs(text, stdout);
}

enum exit_code output_exit_code(const GPtrArray *findings)
{
    return findings_worst(findings) > SEVERITY_INFO ? EXIT_FINDINGS : EXIT_CLEAN;
}

struct writer output_json_begin(void)
{
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    return writer;
}

void output_json_end(struct writer *writer)
{
    writer_close_object(writer);
    puts(writer->out->str);
    g_string_free(writer->out, TRUE);
}
