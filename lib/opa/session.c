#include "opa/session.h"

#include "model/error.h"
#include "opa/protocol.h"
#include "opa/tls.h"

#include <errno.h>
#include <netdb.h>
#include <sys/select.h>
#include <sys/time.h>

enum { TRIES_IN_BAND = 4, MAX_RECONNECTIONS = 4 };
/* In band, the first query has others before it, which find the manager. */
enum { TIMEOUTS_UNTIL_HUNG = 3 };

static unsigned number(const struct opa_session *session, enum opa_argument argument)
{
    return g_ascii_strtoull(session->arguments[argument], NULL, 10);
}

int64_t opa_session_timeout_us(const struct opa_session *session)
{
    return number(session, OPA_TIMEOUT_MS) * G_TIME_SPAN_MILLISECOND;
}

static void wind_watchdog(const struct opa_session *session)
{
    int64_t limit_us = TIMEOUTS_UNTIL_HUNG * opa_session_timeout_us(session);
    struct itimerval timer = {.it_value = {limit_us / G_USEC_PER_SEC, limit_us % G_USEC_PER_SEC}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static bool open_in_band(struct opa_session *session, GError **error)
{
    struct omgt_port *port;
    OMGT_STATUS_T status =
        omgt_open_port(&port, session->arguments[OPA_ADAPTER], number(session, OPA_PORT), NULL);
    if (status != OMGT_STATUS_SUCCESS)
        return error_set(error,
                         "cannot open it (%s). This user needs read and write access to "
                         "/dev/infiniband/umad* and uverbs*",
                         omgt_status_totext(status));
    session->port = port;
    return true;
}

/* The library itself finds only a name's first IPv4 address. */
static bool connect_to_any(struct opa_session *session, GError **error)
{
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
    int result = getaddrinfo(session->arguments[OPA_HOST], NULL, &hints, &found);
    if (result)
        return error_set(error, "cannot look up its address: %s", gai_strerror(result));
    int cause = 0;
    for (const struct addrinfo *at = found; at && !session->port; at = at->ai_next) {
        char host[NI_MAXHOST] = "";
        getnameinfo(at->ai_addr, at->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
        struct omgt_oob_input input = {host, number(session, OPA_PORT)};
        struct omgt_port *port;
        if (omgt_oob_connect(&port, &input, NULL) == OMGT_STATUS_SUCCESS)
            session->port = port;
        cause = errno;
    }
    freeaddrinfo(found);
    return session->port ||
           error_set(error,
                     "cannot connect: %s. Check that opafm is running, with its Fabric Executive "
                     "turned on in opafm.xml",
                     g_strerror(cause));
}

/* The library does not tell, but a reader has no other connection. */
static int find_socket(void)
{
    for (int descriptor = STDERR_FILENO + 1; descriptor < FD_SETSIZE; descriptor++) {
        struct sockaddr peer = {0};
        socklen_t length = sizeof peer;
        if (getpeername(descriptor, &peer, &length) == 0 &&
            (peer.sa_family == AF_INET || peer.sa_family == AF_INET6))
            return descriptor;
    }
    return -1;
}

static bool start_tls(struct opa_session *session, GError **error)
{
    char **arguments = session->arguments;
    struct opa_tls_files files = {arguments[OPA_CA_FILE], arguments[OPA_CERTIFICATE],
                                  arguments[OPA_KEY]};
    int descriptor = find_socket();
    if (descriptor < 0)
        return error_set(error, "it closed the connection at once");
    return (session->tls = opa_tls_start(descriptor, &files, arguments[OPA_SERVER_NAME], error));
}

static bool open_session(struct opa_session *session, GError **error)
{
    wind_watchdog(session);
    if (!(*session->arguments[OPA_HOST] ? connect_to_any : open_in_band)(session, error))
        return false;
    if (*session->arguments[OPA_CA_FILE] && !start_tls(session, error)) {
        opa_session_close(session);
        return false;
    }
    /* Out of band nothing is resent, and these make one wait. */
    omgt_set_timeout(session->port, (number(session, OPA_TIMEOUT_MS) - 1) / TRIES_IN_BAND + 1);
    omgt_set_retry_count(session->port, TRIES_IN_BAND - 1);
    return true;
}

void opa_session_close(struct opa_session *session)
{
    g_clear_pointer(&session->tls, opa_tls_free);
    g_clear_pointer(&session->port, omgt_close_port);
}

static void explain(const struct opa_session *session, enum opa_outcome outcome, bool timed_out,
                    GError **error)
{
    if (outcome == OPA_OUT_OF_STEP)
        error_set(error, "the manager's replies do not match the queries");
    else if (timed_out)
        error_set(error, "the manager did not answer within %g s (opa_timeout)",
                  opa_session_timeout_us(session) / 1e6);
    else if (session->tls && opa_tls_alert(session->tls))
        error_set(error, "it ended the TLS session (%s); check opa_certificate",
                  opa_tls_alert(session->tls));
    else if (*session->arguments[OPA_ADAPTER])
        error_set(error, "the manager cannot be reached; check that opafm is running");
    else
        error_set(error, "it closed the connection; the manager may be restarting, or want %s",
                  session->tls ? "another opa_certificate" : "TLS");
}

enum opa_outcome opa_session_ask(struct opa_session *session, opa_query query, void *data,
                                 GError **error)
{
    for (bool is_last_try = false;; is_last_try = true) {
        if (!session->port && !open_session(session, error))
            return OPA_UNANSWERED;
        wind_watchdog(session);
        int64_t start_us = g_get_monotonic_time();
        enum opa_outcome outcome = query(session->port, data);
        /* After a timeout the library still shows the status of the last refusal. */
        bool timed_out = g_get_monotonic_time() - start_us >= opa_session_timeout_us(session) * 0.9;
        if (outcome == OPA_ANSWERED || (outcome == OPA_REFUSED && !timed_out))
            return outcome;
        bool gives_up = is_last_try || ++session->reconnections > MAX_RECONNECTIONS;
        if (gives_up)
            explain(session, outcome, timed_out, error);
        opa_session_close(session);
        if (gives_up)
            return OPA_UNANSWERED;
    }
}
