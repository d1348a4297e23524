#include "api/page.h"

#include "api/csv_table.h"

#include <string.h>

struct page {
    const struct page_list *list;
    struct view *view;
    GArray *items; /* their numbers */
    unsigned written;
    char *next;
    GPtrArray *columns; /* NULL for JSON */
};

/* Where an item stands in a sorted list. A cursor is one of these, so it outlasts its item. */
struct place {
    char *key, *identity;
    unsigned ordinal; /* among those that are alike in both */
    uint32_t item;
};

static enum MHD_Result append_parameter(void *path, enum MHD_ValueKind kind, const char *name,
                                        const char *value)
{
    if (*name && strcmp(name, "after") != 0) {
        g_string_append_printf(path, "%s=", name);
        g_string_append_uri_escaped(path, value ? value : "", NULL, FALSE);
        g_string_append_c((GString *)path, '&');
    }
    return MHD_YES;
}

char *page_next_path(const struct request *request, const char *cursor)
{
    GString *path = g_string_new(NULL);
    g_string_append_uri_escaped(path, request->path, "/", FALSE);
    g_string_append_c(path, '?');
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, append_parameter, path);
    g_string_append(path, "after=");
    g_string_append_uri_escaped(path, cursor, ":", FALSE);
    return g_string_free(path, FALSE);
}

bool page_refuse_cursor(struct request *request)
{
    return request_refuse(request, MHD_HTTP_BAD_REQUEST,
                          "after must come from a page's next, not '%s'",
                          request_parameter(request, "after"));
}

static uint32_t take_item(struct page *page)
{
    return g_array_index(page->items, uint32_t, page->written++);
}

static bool produce_json(void *state, GString *out)
{
    struct page *page = state;
    struct writer writer = {out, page->written};
    if (!page->written) {
        writer_open_object(&writer, NULL);
        writer_open_array(&writer, "items");
    }
    if (page->written < page->items->len) {
        writer_new_line(&writer);
        page->list->write(&writer, page->view, take_item(page));
        return true;
    }
    writer_close_array(&writer);
    writer_string(&writer, "next", page->next);
    writer_close_object(&writer);
    g_string_append_c(out, '\n');
    return false;
}

static bool produce_csv(void *state, GString *out)
{
    struct page *page = state;
    if (!page->written)
        csv_table_append_heading(out, page->columns);
    if (page->written == page->items->len)
        return false;
    if (page->list->append_row) {
        page->list->append_row(out, page->view, take_item(page));
        return true;
    }
    g_autoptr(GString) json = g_string_new(NULL);
    page->list->write(&(struct writer){json}, page->view, take_item(page));
    json_auto_t *item = csv_table_parse(json);
    csv_table_append_row(out, page->columns, item);
    return true;
}

static void free_page(void *state)
{
    struct page *page = state;
    view_unref(page->view);
    g_array_unref(page->items);
    g_clear_pointer(&page->columns, g_ptr_array_unref);
    g_free(page->next);
    g_free(page);
}

static uint64_t tag_of(const struct page *page)
{
    const struct view *view = page->view;
    if (page->list->has_counters)
        return view->tag;
    struct page rehearsal = *page;
    return body_digest((struct body_source){produce_json, .state = &rehearsal});
}

/* Takes over the items. `cursor` resumes past them, and is NULL if there are no more. */
static void respond(struct request *request, const struct page_list *list, GArray *items,
                    const char *cursor)
{
    bool csv = request_wants_csv(request);
    struct page *page = g_new(struct page, 1);
    *page = (struct page){list, view_ref(request->view), items,
                          .next = cursor ? page_next_path(request, cursor) : NULL,
                          .columns = csv ? csv_table_columns(request->path, request->view) : NULL};
    request_respond_page(
        request,
        (struct body_source){csv ? produce_csv : produce_json, free_page, page, tag_of(page)},
        page->next);
}

static bool read_limit(struct request *request, uint64_t *limit)
{
    *limit = request_wants_csv(request) ? PAGE_MAX_ITEMS : PAGE_DEFAULT_ITEMS;
    return request_integer(request, "limit", 1, PAGE_MAX_ITEMS, limit);
}

void page_respond(struct request *request, const struct page_list *list,
                  const struct page_filter *filter, uint32_t first, uint32_t end)
{
    uint64_t limit;
    if (!read_limit(request, &limit))
        return;
    GArray *items = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *cursor = NULL;
    for (uint32_t item = first; item < end && !cursor; item++) {
        if (list->matches && !list->matches(request->view, item, filter))
            continue;
        if (items->len < limit)
            g_array_append_val(items, item);
        else
            cursor = list->cursor(request->view, g_array_index(items, uint32_t, limit - 1));
    }
    respond(request, list, items, cursor);
}

static const struct page_order *read_order(struct request *request, const struct page_list *list,
                                           bool *descending)
{
    const char *given = request_parameter(request, "sort");
    const char *name = given ? given : list->default_sort;
    *descending = *name == '-';
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct page_order *order = list->orders; order->name; order++) {
        if (strcmp(order->name, name + *descending) == 0)
            return order;
        g_string_append_printf(names, "%s, ", order->name);
    }
    request_refuse(request, MHD_HTTP_BAD_REQUEST,
                   "sort must be one of %swith '-' before it for the reverse; not '%s'", names->str,
                   name);
    return NULL;
}

static int compare_places(const void *left, const void *right, void *descending)
{
    const struct place *a = left, *b = right;
    if (!*a->key != !*b->key)
        return *a->key ? -1 : 1;
    int order = *(bool *)descending ? strverscmp(b->key, a->key) : strverscmp(a->key, b->key);
    if (!order)
        order = strverscmp(a->identity, b->identity);
    return order ? order : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static void clear_place(void *pointer)
{
    struct place *place = pointer;
    g_free(place->key);
    g_free(place->identity);
}

static GArray *list_places(const struct view *view, const struct page_list *list,
                           const struct page_filter *filter, uint32_t count,
                           const struct page_order *order)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_array_set_clear_func(places, clear_place);
    for (uint32_t item = 0; item < count; item++) {
        if (list->matches && !list->matches(view, item, filter))
            continue;
        char *key = order->key(view, item, filter);
        struct place place = {key ? key : g_strdup(""), list->cursor(view, item), .item = item};
        g_array_append_val(places, place);
    }
    return places;
}

static void sort_places(GArray *places, bool descending)
{
    g_array_sort_with_data(places, compare_places, &descending);
    for (unsigned i = 1; i < places->len; i++) {
        struct place *place = &g_array_index(places, struct place, i);
        if (strcmp(place->identity, place[-1].identity) == 0 &&
            strcmp(place->key, place[-1].key) == 0)
            place->ordinal = place[-1].ordinal + 1;
    }
}

void page_respond_sorted(struct request *request, const struct page_list *list,
                         const struct page_filter *filter, uint32_t count)
{
    const char *after = request_parameter(request, "after");
    g_auto(GStrv) parts = g_strsplit(after ? after : "", "~", 3);
    uint64_t limit, ordinal = 0;
    if (after && (g_strv_length(parts) != 3 ||
                  !g_ascii_string_to_unsigned(parts[0], 10, 0, UINT32_MAX, &ordinal, NULL))) {
        page_refuse_cursor(request);
        return;
    }
    bool descending;
    const struct page_order *order = read_order(request, list, &descending);
    if (!order || !read_limit(request, &limit))
        return;
    g_autoptr(GArray) places = list_places(request->view, list, filter, count, order);
    sort_places(places, descending);

    GArray *items = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *cursor = NULL;
    for (unsigned i = 0; i < places->len && !cursor; i++) {
        const struct place *place = &g_array_index(places, struct place, i), *last = place - 1;
        if (after &&
            compare_places(place, &(struct place){parts[2], parts[1], ordinal}, &descending) <= 0)
            continue;
        if (items->len < limit)
            g_array_append_val(items, place->item);
        else
            cursor = g_strdup_printf("%u~%s~%s", last->ordinal, last->identity, last->key);
    }
    respond(request, list, items, cursor);
}
