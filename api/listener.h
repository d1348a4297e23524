/* The listening socket, TLS, and the limits on connections. */
#pragma once

#include "api/request.h"

struct listener;

/* Takes the address, so that a clash shows at once, but accepts nothing until it is started. */
struct listener *listener_new(const struct config *config, GError **error);

/* Waits for the handlers to end. No connection may be suspended. Accepts NULL. */
void listener_free(struct listener *listener);

bool listener_start(struct listener *listener, MHD_AccessHandlerCallback on_request,
                    MHD_RequestCompletedCallback on_request_end, void *context, GError **error);

/* As "http://127.0.0.1:8315", with the port that was really given. */
const char *listener_url(const struct listener *listener);
const struct credentials *listener_credentials(const struct listener *listener);

/* The same, with the address that this request came to. The caller frees it. */
char *listener_request_url(const struct request *request);

/* Refuses a request whose connection was one too many. */
bool listener_check_room(struct request *request);
