/* Lists, as {items, next}. `next` is the path of the following page, or null. */
#pragma once

#include "api/request.h"

enum { PAGE_DEFAULT_ITEMS = 1000, PAGE_MAX_ITEMS = 1000000 };

/* What a query narrows a list to. Each list reads the members that it has a use for. */
struct page_filter {
    int choice;    /* -1 for any */
    int severity;  /* likewise */
    char *text;    /* NULL for any */
    uint64_t guid; /* a node's; 0 for any */
};

/* A value of `sort`. */
struct page_order {
    const char *name;
    /*
     * Compared as a person would, so "gpu2" is before "gpu10" and whole numbers need no padding.
     * NULL for unknown, which is last either way. The caller frees it.
     */
    char *(*key)(const struct view *view, uint32_t item, const struct page_filter *filter);
};

/* A list in the view, whose items are numbered. */
struct page_list {
    /* Optional. */
    bool (*matches)(const struct view *view, uint32_t item, const struct page_filter *filter);
    void (*write)(struct writer *writer, const struct view *view, uint32_t item);
    /*
     * The value of `after` that resumes past this item. For sorting, anything without a '~' that
     * tells the item from the others in every sweep. The caller frees it.
     */
    char *(*cursor)(const struct view *view, uint32_t item);
    const struct page_order *orders; /* for sorting; ends in zeros */
    const char *default_sort;
    bool has_counters; /* and so is new with each sweep, which saves working out its ETag */
    /* Optional: a faster way to an item's line of CSV than through its JSON. */
    void (*append_row)(GString *out, const struct view *view, uint32_t item);
};

/* Streams the matching items from `first` up to `end`, as many as `limit` asks. */
void page_respond(struct request *request, const struct page_list *list,
                  const struct page_filter *filter, uint32_t first, uint32_t end);

/* The same in the order that `sort` asks, resuming from `after` however the list has changed. */
void page_respond_sorted(struct request *request, const struct page_list *list,
                         const struct page_filter *filter, uint32_t count);

/* For an `after` that makes no sense. Returns false. */
bool page_refuse_cursor(struct request *request);

/* For a list that is not in the view: the request's own path, resuming after a cursor. */
char *page_next_path(const struct request *request, const char *cursor);
