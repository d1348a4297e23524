/* The HTTP server, on its own threads. It shows the view last published for each fabric. */
#pragma once

#include "api/change.h"
#include "api/request.h"

struct server;

/* Takes the address, so that a clash shows at once, but answers nothing until it is started. */
struct server *server_new(const struct config *config, GError **error);
void server_free(struct server *server); /* accepts NULL */

/* A view must have been published. The site's token and its path are borrowed; we fill in the rest.
 */
bool server_start(struct server *server, struct site site, struct change_desk desk, GError **error);

/* Takes over the reference. Replaces the view of the fabric of that name, or adds a fabric. */
void server_publish(struct server *server, struct view *view);

/* As "http://127.0.0.1:8315", with the port that was really given. */
const char *server_url(const struct server *server);
