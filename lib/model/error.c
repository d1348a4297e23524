#include "model/error.h"

enum { ERROR_LASTING, ERROR_PASSING };

bool error_set(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("fabwatch"),
                                                ERROR_LASTING, format, arguments));
    va_end(arguments);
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
