/*
 * A response body that is made as it is sent, so that a 50 MB answer needs no 50 MB of memory and
 * shares its thread with other connections.
 */
#pragma once

#include <glib.h>
#include <microhttpd.h>
#include <stdbool.h>

struct body_source {
    /* Appends a little more. Returns false with the last piece. */
    bool (*produce)(void *state, GString *out);
    GDestroyNotify free;
    void *state;
};

/* A source for text that is already whole. Takes it over. */
struct body_source body_from_text(GString *text);

/* Takes over the source. Compresses if `may_gzip` and the body is not tiny. */
struct MHD_Response *body_response(struct body_source source, bool may_gzip);
