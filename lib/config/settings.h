/*
 * Reads a libconfuse file into a struct, by a table of settings. Every value is checked as it is
 * parsed, so that an error has its line. Parse on one thread only: libconfuse's lexer is global.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum setting_type {
    SETTING_TEXT,     /* char * */
    SETTING_PATH,     /* char *; relative to the file's folder */
    SETTING_LIST,     /* char **, ending in NULL */
    SETTING_INTEGER,  /* int or unsigned */
    SETTING_NUMBER,   /* double */
    SETTING_DURATION, /* int64_t microseconds, from seconds or as "5m"; the range is in seconds */
    SETTING_CHOICE,   /* int, an index into `choices` */
    SETTING_LIMIT,    /* int64_t; -1 for "off" */
    SETTING_CUSTOM,
};

/* A section that may be given many times. Each makes one item of a GPtrArray in the target. */
struct setting_repeat {
    const void *blank;
    size_t size;
    bool (*check)(const void *item, GError **error);
    GDestroyNotify free;
};

struct setting {
    const char *section; /* NULL at the top */
    const char *name;
    enum setting_type type;
    size_t offset;
    double minimum, maximum;
    /* For SETTING_CUSTOM. The error need not name the setting. */
    bool (*parse)(const char *text, void *field, GError **error);
    const char *const *choices; /* ends in NULL; an empty one cannot be chosen */
    /* In a repeated section, `offset` is within the item. */
    const struct setting_repeat *repeat;
    size_t list_offset;
};

/* Settings of one section must be adjacent in the table. */
bool settings_read_file(const GArray *settings, const char *path, void *target, GError **error);

/* Sets one that is not a list, as from a command-line option. */
bool settings_assign(const struct setting *setting, const char *text, void *target, GError **error);

/* Appends a blank item, making the list if it is NULL. */
void *settings_add_item(const struct setting_repeat *repeat, GPtrArray **list);

/* Frees the texts and lists in the target. */
void settings_clear(const GArray *settings, void *target);
