#include "daemon/delivery/transfers.h"

#include <curl/curl.h>

enum { TIMEOUT_SECONDS = 15 };

struct transfers {
    struct event_base *loop;
    CURLM *multi;
    struct event *timer;
    void (*done)(void *owner, const struct transfer_result *result);
};

struct transfer {
    struct transfers *transfers;
    CURL *curl;
    struct curl_slist *headers;
    void *owner;
};

void transfer_cancel(struct transfer *transfer)
{
    curl_multi_remove_handle(transfer->transfers->multi, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    g_free(transfer);
}

static void finish(struct transfers *transfers, CURL *curl, CURLcode code)
{
    struct transfer *transfer = NULL;
    struct transfer_result result = {.failure = code == CURLE_OK ? NULL : curl_easy_strerror(code)};
    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl, CURLINFO_PRIVATE, &transfer);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
    if (code == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &result.status);
    result.retry_after_seconds = retry_after;
    void *owner = transfer->owner;
    transfer_cancel(transfer);
    transfers->done(owner, &result);
}

static void on_activity(evutil_socket_t socket, short what, void *pointer)
{
    struct transfers *transfers = pointer;
    int running, left;
    curl_multi_socket_action(transfers->multi, what & EV_TIMEOUT ? CURL_SOCKET_TIMEOUT : socket,
                             (what & EV_READ ? CURL_CSELECT_IN : 0) |
                                 (what & EV_WRITE ? CURL_CSELECT_OUT : 0),
                             &running);
    for (const CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &left));)
        if (message->msg == CURLMSG_DONE)
            finish(transfers, message->easy_handle, message->data.result);
}

static int watch_socket(CURL *curl, curl_socket_t socket, int what, void *pointer, void *watcher)
{
    struct transfers *transfers = pointer;
    if (watcher)
        event_free(watcher);
    if (what == CURL_POLL_REMOVE)
        return 0;
    short events = (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);
    watcher = event_new(transfers->loop, socket, events | EV_PERSIST, on_activity, transfers);
    curl_multi_assign(transfers->multi, socket, watcher);
    return event_add(watcher, NULL);
}

static int set_timer(CURLM *multi, long milliseconds, void *pointer)
{
    struct transfers *transfers = pointer;
    if (milliseconds < 0)
        return evtimer_del(transfers->timer);
    return evtimer_add(transfers->timer,
                       (&(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000}));
}

struct transfers *transfers_new(struct event_base *loop,
                                void (*done)(void *owner, const struct transfer_result *result))
{
    struct transfers *transfers = g_new(struct transfers, 1);
    *transfers = (struct transfers){loop, curl_multi_init(),
                                    evtimer_new(loop, on_activity, transfers), done};
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERDATA, transfers);
    return transfers;
}

void transfers_free(struct transfers *transfers)
{
    curl_multi_cleanup(transfers->multi);
    event_free(transfers->timer);
    g_free(transfers);
}

static size_t discard(char *bytes, size_t size, size_t count, void *unused)
{
    return size * count;
}

struct transfer *transfer_start(struct transfers *transfers, const struct transfer_request *request,
                                void *owner)
{
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer = (struct transfer){transfers, curl_easy_init(), NULL, owner};
    const char *headers[] = {"Content-Type: application/json", "Expect:", request->header};
    for (size_t i = 0; i < G_N_ELEMENTS(headers) && headers[i]; i++)
        transfer->headers = curl_slist_append(transfer->headers, headers[i]);

    CURL *curl = transfer->curl;
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, request->body);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "fabwatch/" FABWATCH_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    if (request->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, request->ca_file);
    curl_multi_add_handle(transfers->multi, curl);
    return transfer;
}
