/* The token that every change needs, and other secrets kept in files. None is ever printed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The file's first line that is not blank. The caller frees it. */
char *token_read(const char *path, GError **error);

/* The same, unless it is short or any user can read it. `remedy` then ends the message. */
char *token_read_private(const char *path, const char *remedy, GError **error);

/* The same, after making a random one, readable by this user alone, if there is no file. */
char *token_read_or_make(const char *path, GError **error);

/* 64 random hexadecimal digits. The caller frees them. */
char *token_random(void);

/* Takes a time that says nothing of either. */
bool token_equal(const char *a, const char *b);

/* What only a holder of the token, listening at that URL, can answer. The caller frees it. */
char *token_proof(const char *token, const char *url, const char *challenge);
