/* One HTTP request, as a resource sees it. Resources run on the server's threads and send no MAD.
 */
#pragma once

#include "api/body.h"
#include "api/credentials.h"
#include "api/view.h"
#include "formats/json_writer.h"

enum { REQUEST_MAX_CAPTURES = 2 };

/* What stays the same while the server runs. */
struct site {
    const char *token_path, *token;
    const struct credentials *credentials;
    struct stream *stream;
    struct query_pool *queries;
};

struct header {
    const char *name, *value;
};

struct request {
    struct MHD_Connection *connection;
    const char *path;
    char *captures[REQUEST_MAX_CAPTURES]; /* the path's segments that the route left open */
    struct view *view;
    GPtrArray *views; /* every fabric's; `view` is the one asked for, or else the first */
    const struct site *site;
    enum MHD_Result outcome;
    bool is_change;
    struct header extra_header; /* set it before responding, to have it sent */
};

/*
 * A resource answers exactly once, with one of these. They see to gzip, ETags and CORS, and turn a
 * list of JSON into CSV if that is asked for.
 */
void request_respond(struct request *request, unsigned status, const char *content_type,
                     struct body_source body);
void request_respond_text(struct request *request, unsigned status, const char *text);

/* Takes over the writer's text. */
void request_respond_json(struct request *request, struct writer *writer);

/* A list that is already in the format asked for. `next` may be NULL. */
void request_respond_page(struct request *request, struct body_source body, const char *next);

/* Takes over a response that is sent as it is, but for our headers. Accepts NULL. */
void request_queue(struct request *request, unsigned status, const char *content_type,
                   struct MHD_Response *response);

/* RFC 9457 problem details. Returns false. */
bool request_refuse(struct request *request, unsigned status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

bool request_wants_csv(const struct request *request);
bool request_accepts_gzip(const struct request *request);
bool request_holds_tag(const struct request *request, const char *weak_etag);

/* The Origin header, if it is one of allowed_origins; else NULL. */
const char *request_allowed_origin(const struct request *request);

/* Each is NULL if the request does not have it. */
const char *request_header(const struct request *request, const char *name);
const char *request_parameter(const struct request *request, const char *name);

/*
 * Each of these leaves its output alone if the parameter is absent. If it is bad, they refuse the
 * request, naming it, and return false.
 */
bool request_integer(struct request *request, const char *name, uint64_t minimum, uint64_t maximum,
                     uint64_t *value);
bool request_choice(struct request *request, const char *name, const char *const *choices,
                    size_t count, int *index);
bool request_guid(struct request *request, const char *name, uint64_t *guid);
bool request_time(struct request *request, const char *name, int64_t *wall_us);

/* For a resource that spans fabrics: whether `fabric` is absent, or names this view's. */
bool request_covers(const struct request *request, const struct view *view);

/* Refuses the request unless the fabric can be seen now. */
bool request_sight(struct request *request);

/* These refuse the request if there is no such thing, and then return NULL or NO_INDEX. */
const struct snapshot *request_snapshot(struct request *request);
uint32_t request_node(struct request *request, const char *guid);
uint32_t request_captured_port(struct request *request);
