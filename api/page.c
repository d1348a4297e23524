#include "api/page.h"

#include <string.h>

struct page {
    const struct page_list *list;
    struct page_filter filter;
    struct view *view;
    char *next_prefix;
    uint32_t item, end, last_written;
    uint64_t room;
    bool opened, any_written;
};

static enum MHD_Result append_parameter(void *path, enum MHD_ValueKind kind, const char *name,
                                        const char *value)
{
    if (strcmp(name, "after") != 0) {
        g_string_append_printf(path, "%s=", name);
        g_string_append_uri_escaped(path, value ? value : "", NULL, FALSE);
        g_string_append_c((GString *)path, '&');
    }
    return MHD_YES;
}

char *page_next_path(const struct request *request, const char *cursor)
{
    GString *path = g_string_new(request->path);
    g_string_append_c(path, '?');
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, append_parameter, path);
    g_string_append_printf(path, "after=%s", cursor);
    return g_string_free(path, FALSE);
}

static bool produce(void *state, GString *out)
{
    struct page *page = state;
    struct writer writer = {out, page->any_written};
    if (!page->opened) {
        writer_open_object(&writer, NULL);
        writer_open_array(&writer, "items");
        page->opened = true;
    }
    while (page->item < page->end && page->list->matches &&
           !page->list->matches(page->view, page->item, &page->filter))
        page->item++;
    if (page->item < page->end && page->room) {
        writer_new_line(&writer);
        page->list->write(&writer, page->view, page->item);
        page->last_written = page->item++;
        page->any_written = true;
        page->room--;
        return true;
    }
    g_autofree char *cursor =
        page->item < page->end ? page->list->cursor(page->view, page->last_written) : NULL;
    g_autofree char *next = cursor ? g_strconcat(page->next_prefix, cursor, NULL) : NULL;
    writer_close_array(&writer);
    writer_string(&writer, "next", next);
    writer_close_object(&writer);
    g_string_append_c(out, '\n');
    return false;
}

static void free_page(void *state)
{
    struct page *page = state;
    view_unref(page->view);
    g_free(page->filter.text);
    g_free(page->next_prefix);
    g_free(page);
}

void page_respond(struct request *request, const struct page_list *list,
                  const struct page_filter *filter, uint32_t first, uint32_t end)
{
    uint64_t limit = PAGE_DEFAULT_ITEMS;
    if (!request_integer(request, "limit", 1, PAGE_MAX_ITEMS, &limit))
        return;
    struct page *page = g_new(struct page, 1);
    *page = (struct page){
        list, *filter,      view_ref(request->view), page_next_path(request, ""), first,
        end,  .room = limit};
    page->filter.text = g_strdup(filter->text);
    request_respond(request, MHD_HTTP_OK, "application/json",
                    (struct body_source){produce, free_page, page});
}
