/* HTTP POSTs by libcurl, driven by a libevent loop. Use it on the loop's thread. */
#pragma once

#include <event2/event.h>
#include <glib.h>
#include <stdbool.h>

struct transfer_request {
    const char *url, *body;
    const char *header;  /* one more, or NULL */
    const char *ca_file; /* or NULL for the system's */
};

struct transfer_result {
    long status;         /* 0 if there was no answer */
    const char *failure; /* then, why; it never quotes the URL */
    long retry_after_seconds;
};

struct transfers;
struct transfer;

/* `done` is never called from within one of these functions. */
struct transfers *transfers_new(struct event_base *loop,
                                void (*done)(void *owner, const struct transfer_result *result));
void transfers_free(struct transfers *transfers);

/* Copies the request. TLS is verified and redirects are not followed. Valid until it is done. */
struct transfer *transfer_start(struct transfers *transfers, const struct transfer_request *request,
                                void *owner);
void transfer_cancel(struct transfer *transfer);
