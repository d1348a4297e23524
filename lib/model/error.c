#include "model/error.h"

#include "model/text.h"

enum { ERROR_LASTING, ERROR_PASSING };

bool error_set(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = text_clean(raw, G_MAXSSIZE);
    g_propagate_error(
        error, g_error_new_literal(g_quark_from_static_string("fabwatch"), ERROR_LASTING, message));
    return false;
}

void error_mark_passing(GError **error)
{
    if (error)
        (*error)->code = ERROR_PASSING;
}

bool error_is_passing(const GError *error)
{
    return error->code == ERROR_PASSING;
}
