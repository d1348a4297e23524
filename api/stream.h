/*
 * Server-sent events. The database is the backlog: a subscriber is only a place in it and a small
 * buffer, which one thread refills once it has been sent. So a slow client delays nobody.
 */
#pragma once

#include "api/view.h"

struct stream;

struct stream *stream_new(void);

/* Ends every subscription, and refuses more. Call it before the server stops. */
void stream_stop(struct stream *stream);

/* Call it after the server has stopped. */
void stream_free(struct stream *stream);

/* Tells that fabric's subscribers that there is something new to fetch. */
void stream_announce(struct stream *stream, const struct view *view);
