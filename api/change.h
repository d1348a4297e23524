/* A request that changes something. The server checks its token, and the daemon carries it out. */
#pragma once

#include "formats/json_writer.h"

#include <jansson.h>

enum { CHANGE_MAX_BODY_BYTES = 1 << 20 };

struct change {
    const char *subject; /* the path's open segment, or NULL */
    json_t *body;        /* an object; an empty one if none was sent */
    struct writer reply; /* for one JSON value */
    /* 200 on success and 400 on failure, unless the handler sets another. */
    unsigned status;
    const char *fabric; /* the name of the one to change */
};

struct change_route {
    const char *method, *pattern;
    const void *action; /* passed back to `apply` */
};

struct change_desk {
    const struct change_route *routes; /* ends in zeros */
    /* Called on one of the server's threads. */
    bool (*apply)(void *context, const void *action, struct change *change, GError **error);
    void *context;
};
