/* The dashboard's files, which the build compiles in from api/web. */
#pragma once

#include <stddef.h>

struct dashboard_bytes {
    const char *data;
    size_t size;
};

struct dashboard_file {
    const char *path, *content_type, *etag;
    struct dashboard_bytes plain, gzipped;
};

/* Ends in zeros. */
extern const struct dashboard_file dashboard_files[];
