/* Asks a running daemon. */
#pragma once

#include "options.h"

#include <jansson.h>

struct client;

/* Parses the command line, and makes a client for it. */
struct client *client_open(struct options *options, const struct command_syntax *syntax, int argc,
                           char **argv, GError **error);
void client_free(struct client *client);

typedef struct client Client;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/*
 * `resource` follows "/api/v1/". The query is pairs of name and value that end in NULL, or is NULL;
 * a pair whose value is NULL is left out. Each returns a new reference, or NULL with the daemon's
 * own words as the error.
 */
json_t *client_get(struct client *client, const char *resource, const char *const *query,
                   GError **error);

/* The items of every page, as one array. */
json_t *client_get_all(struct client *client, const char *resource, const char *const *query,
                       GError **error);

/* Sends the token, once the listener has proved that it is the daemon. `body` may be NULL. */
json_t *client_change(struct client *client, const char *method, const char *resource,
                      const json_t *body, GError **error);

enum { HTTP_UNAUTHORIZED = 401, HTTP_NOT_FOUND = 404, HTTP_UNAVAILABLE = 503 };

/* Of the last request; 0 if there was no answer. */
long client_status(const struct client *client);

/* "COLLECTION/NAME", with the name escaped. The caller frees it. */
char *client_resource(const char *collection, const char *name);

/* A member's text, made safe for a terminal; "" if it is not a string. Lasts as long as the client.
 */
const char *client_text(struct client *client, const json_t *object, const char *key);

/* A member's value; 0 if it is not a number. */
double client_number(const json_t *object, const char *key);

/* A port as "leaf1 port 3", or a node by its name. Lasts as long as the client. */
const char *client_place(struct client *client, const json_t *place);

/* The answer's unknown_hosts as a short host list, or NULL if it has none. The caller frees it. */
char *client_unknown_hosts(const json_t *answer);

/* Prints it, for --json. */
void client_print(const json_t *value);
