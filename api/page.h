/* Lists, as {items, next}. `next` is the path of the following page, or null. */
#pragma once

#include "api/request.h"

enum { PAGE_DEFAULT_ITEMS = 1000, PAGE_MAX_ITEMS = 1000000 };

/* What a query narrows a list to. Each list reads the members that it has a use for. */
struct page_filter {
    int choice;   /* -1 for any */
    int severity; /* likewise */
    char *text;   /* NULL for any */
};

/* A list in the view, whose items are numbered. */
struct page_list {
    /* Optional. */
    bool (*matches)(const struct view *view, uint32_t item, const struct page_filter *filter);
    void (*write)(struct writer *writer, const struct view *view, uint32_t item);
    /* The value of `after` that resumes past this item. The caller frees it. */
    char *(*cursor)(const struct view *view, uint32_t item);
};

/* Streams the matching items from `first` up to `end`, as many as `limit` asks. Copies the filter.
 */
void page_respond(struct request *request, const struct page_list *list,
                  const struct page_filter *filter, uint32_t first, uint32_t end);

/* For a list that is not in the view: the request's own path, resuming after a cursor. */
char *page_next_path(const struct request *request, const char *cursor);
