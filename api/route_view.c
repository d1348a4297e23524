#include "api/route_view.h"

struct route_view route_view_copy(const struct route_view *view)
{
    if (!view->routes)
        return (struct route_view){0};
    return (struct route_view){tables_ref(view->tables), g_bytes_ref(view->steady_lids),
                               routes_ref(view->routes), g_ptr_array_ref(view->findings),
                               view->read_at_us};
}

void route_view_clear(struct route_view *view)
{
    g_clear_pointer(&view->tables, tables_unref);
    g_clear_pointer(&view->steady_lids, g_bytes_unref);
    g_clear_pointer(&view->routes, routes_unref);
    g_clear_pointer(&view->findings, g_ptr_array_unref);
}
