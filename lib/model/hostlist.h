/* Slurm's host lists, such as "gpu[001-004,7],login1". */
#pragma once

#include <glib.h>

enum { HOSTLIST_MAX_HOSTS = 100000, HOSTLIST_MAX_NAME_BYTES = 255 };

/* The names, in order. Commas and spaces both separate them. NULL if the list is empty or wrong. */
GPtrArray *hostlist_expand(const char *list, GError **error);

/* The first `most` names, with commas, and then how many more there are. The caller frees it. */
char *hostlist_abridge(const GPtrArray *names, unsigned most);
