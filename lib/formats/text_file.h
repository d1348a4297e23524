/* A text file in memory, read line by line. Every reader of files starts here. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Limits, in MiB: for lists and settings, and for dumps of a whole fabric. */
enum { TEXT_FILE_SMALL_MIB = 64, TEXT_FILE_LARGE_MIB = 1024 };

struct text_file {
    const char *path; /* borrowed */
    char *text;       /* all of it; holds no NUL until lines are taken */
    char *next;       /* what is not yet read; at first, what follows any byte order mark */
    char *end;        /* the terminating NUL */
    unsigned line;    /* the number of the line last taken, from 1 */
    bool line_ended;  /* false if the file stops within that line */
};

/* Pipes work too, and UTF-16 with its mark. Refuses a file past the limit, or one that holds a NUL.
 */
bool text_file_read(struct text_file *file, const char *path, unsigned limit_mib, GError **error);
void text_file_clear(struct text_file *file);

typedef struct text_file TextFile; /* declare one as `g_auto(TextFile) file = {0}` */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TextFile, text_file_clear)

/*
 * The next line that is not blank, without the space around it; NULL at the end. The caller may
 * change it, and it lasts as long as the file.
 */
char *text_file_next_line(struct text_file *file);

/* Moves to a later place in the text, counting the lines on the way. */
void text_file_skip_to(struct text_file *file, const char *place);

/*
 * Sets "PATH:LINE: message", or "PATH: message" for line 0, and returns false. The message may
 * quote the file, since it is made safe for a terminal.
 */
bool text_file_fail_at(const struct text_file *file, unsigned line, GError **error,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);

/* The same for the line last taken. */
#define text_file_fail(file, error, ...) text_file_fail_at(file, (file)->line, error, __VA_ARGS__)
