/*
 * Work on the database, kept off the HTTP threads. A resource asks for a result; the first time,
 * its connection is suspended until a worker has made one, and then the resource is called again.
 */
#pragma once

#include "api/request.h"
#include "store/database.h"

/* What a worker is given. It is within a read transaction. */
struct query {
    struct database *database;
    struct view *view;
    const void *parameters;
};

/* Sets an error that refuses the request with this status. Returns NULL. */
void *query_refuse(GError **error, unsigned status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Returns the result, or NULL with an error. */
typedef void *query_runner(const struct query *query, GError **error);

/*
 * Returns the result, which is then the caller's; or NULL, if the request has been suspended or
 * refused. The parameters are copied, and may point at the values of request_parameter().
 */
void *query_ask(struct request *request, query_runner *run, GDestroyNotify free_result,
                const void *parameters, size_t size);

/* For a runner whose result is the GString of the whole response. */
void query_respond(struct request *request, const char *content_type, query_runner *run,
                   const void *parameters, size_t size);

/* For the server. */

struct query_pool *query_pool_new(void);

/* Ends every query and resumes its connection, as libmicrohttpd needs before it stops.
 * This and the next accept NULL. */
void query_pool_stop(struct query_pool *pool);
void query_pool_free(struct query_pool *pool);

/* Drops any result that a request which has ended did not collect. */
void query_pool_forget(struct query_pool *pool, struct MHD_Connection *connection);
