/* The reader's connection to the manager. A call that hangs ends the process with SIGALRM. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct omgt_port;

/* Start with all but `arguments` zero. */
struct opa_session {
    char **arguments; /* by enum opa_argument */
    struct omgt_port *port;
    struct opa_tls *tls;
    unsigned reconnections;
};

enum opa_outcome {
    OPA_ANSWERED,
    OPA_REFUSED,     /* the manager said no */
    OPA_UNANSWERED,  /* so a reply may yet come, and pass for the next */
    OPA_OUT_OF_STEP, /* the reply was to another query */
};

typedef enum opa_outcome (*opa_query)(struct omgt_port *port, void *data);

int64_t opa_session_timeout_us(const struct opa_session *session);

/*
 * Connects if need be. A query that fails is tried once more, on a new connection. The error is set
 * unless the outcome is OPA_ANSWERED or OPA_REFUSED.
 */
enum opa_outcome opa_session_ask(struct opa_session *session, opa_query query, void *data,
                                 GError **error);

void opa_session_close(struct opa_session *session);
