/*
 * A response body that is made as it is sent, so that a 50 MB answer needs no 50 MB of memory and
 * shares its thread with other connections.
 */
#pragma once

#include <glib.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <stdint.h>

struct body_source {
    /* Appends a little more. Returns false with the last piece. */
    bool (*produce)(void *state, GString *out);
    GDestroyNotify free;
    void *state;
    uint64_t tag; /* differs whenever the bytes would; 0 if that is not known */
};

/* A GDestroyNotify for a GString. */
void body_free_text(void *text);

/* A source for text that is already whole. Takes it over. */
struct body_source body_from_text(GString *text);

/* Runs the source to its end, without freeing it, and returns a tag for what it gave. */
uint64_t body_digest(struct body_source source);

/* Takes over the source, and returns all that it gives. */
GString *body_collect(struct body_source source);

struct body;

/* Takes over the source. */
struct body *body_new(struct body_source source);
void body_free(struct body *body);

/* The source's, or else one for the text if it all came at once; or 0. */
uint64_t body_tag(const struct body *body);

/* Takes over the body. Compresses if `may_gzip` and it is not tiny. */
struct MHD_Response *body_response(struct body *body, bool may_gzip);
