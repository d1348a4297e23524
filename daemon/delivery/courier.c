#include "daemon/delivery/courier.h"

#include "daemon/delivery/transfers.h"

#include <string.h>

enum { MAX_BACKOFF_SECONDS = 30, MAX_RETRY_AFTER_SECONDS = 600, MAX_REJECTIONS = 3 };

/* The least time between two messages that each service allows. */
static const int64_t gap_us[RECEIVER_TYPE_COUNT] = {
    [RECEIVER_SLACK] = G_TIME_SPAN_SECOND, [RECEIVER_PAGERDUTY] = G_TIME_SPAN_SECOND / 2};

/* The way to one receiver. */
struct lane {
    struct courier *courier;
    const struct receiver *receiver;
    struct outbox *outbox;
    struct event *timer;
    struct transfer *transfer;     /* NULL while idle */
    bool from_outbox;              /* else it is a heartbeat or a repeat */
    GPtrArray *repeats;            /* bodies still to send in this round of them */
    unsigned failures, rejections; /* in a row */
    int64_t not_before_us, repeat_at_us;
};

struct courier {
    struct courier_client client;
    struct event_base *loop;
    struct transfers *transfers;
    struct event *woken;
    struct config *config;
    GPtrArray *lanes;
};

static void transmit(struct lane *lane, const char *body)
{
    const struct receiver *receiver = lane->receiver;
    g_autofree char *header = NULL, *keyed = NULL;
    if (receiver->type == RECEIVER_PAGERDUTY) {
        struct writer writer = {g_string_new("{")};
        writer_string(&writer, "routing_key", receiver->secret);
        g_string_append_printf(writer.out, ",%s", body + 1);
        keyed = g_string_free(writer.out, FALSE);
        body = keyed;
    } else if (receiver->secret && receiver->type == RECEIVER_ALERTMANAGER) {
        header = g_strconcat("Authorization: Bearer ", receiver->secret, NULL);
    } else if (receiver->secret) {
        g_autofree char *digest =
            g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)receiver->secret,
                                      strlen(receiver->secret), body, -1);
        header = g_strconcat("X-Fabwatch-Signature: sha256=", digest, NULL);
    }
    lane->transfer = transfer_start(
        lane->courier->transfers,
        &(struct transfer_request){receiver->url, body, header, receiver->ca_file}, lane);
}

/* An Alertmanager forgets what is not repeated. A heartbeat's absence is its message. */
static void prepare_repeats(struct lane *lane)
{
    const struct courier_client *client = &lane->courier->client;
    if (lane->receiver->type == RECEIVER_HEARTBEAT) {
        if (client->is_well(client->data))
            g_ptr_array_add(lane->repeats, message_heartbeat(client->origin, g_get_real_time()));
        return;
    }
    g_autoptr(GPtrArray) firing = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, lane->outbox->told);
    for (void *told; g_hash_table_iter_next(&all, NULL, &told);)
        g_ptr_array_add(firing, ((struct told *)told)->alert);
    message_spell(&(struct message){firing}, RECEIVER_ALERTMANAGER, client->origin, lane->repeats);
}

static void wake_at(struct lane *lane, int64_t time_us)
{
    int64_t wait_us = MAX(time_us - g_get_monotonic_time(), 0) + 1000;
    evtimer_add(lane->timer,
                (&(struct timeval){wait_us / G_USEC_PER_SEC, wait_us % G_USEC_PER_SEC}));
}

static void advance(struct lane *lane)
{
    int64_t now_us = g_get_monotonic_time();
    bool repeats =
        lane->receiver->type == RECEIVER_HEARTBEAT || lane->receiver->type == RECEIVER_ALERTMANAGER;
    if (lane->transfer)
        return;
    if (now_us < lane->not_before_us) {
        wake_at(lane, lane->not_before_us);
        return;
    }
    const struct post *post = g_queue_peek_head(&lane->outbox->posts);
    lane->from_outbox = post;
    if (post) {
        /* What was to be repeated may now be out of date. */
        if (lane->repeats->len)
            lane->repeat_at_us = 0;
        g_ptr_array_set_size(lane->repeats, 0);
        transmit(lane, post->body);
        return;
    }
    if (repeats && !lane->repeats->len && now_us >= lane->repeat_at_us) {
        prepare_repeats(lane);
        if (lane->repeats->len)
            lane->repeat_at_us = now_us + lane->receiver->interval_us;
    }
    if (lane->repeats->len) {
        g_autofree char *body = g_ptr_array_steal_index(lane->repeats, 0);
        transmit(lane, body);
    } else if (repeats && lane->repeat_at_us > now_us) {
        wake_at(lane, lane->repeat_at_us);
    }
}

static void note_failure(struct lane *lane, const struct transfer_result *result, int64_t now_us)
{
    struct outbox *outbox = lane->outbox;
    g_free(outbox->failure);
    outbox->failure = result->failure ? g_strdup(result->failure)
                                      : g_strdup_printf("it answered %ld", result->status);
    outbox->failures++;
    if (!outbox->failing_since_us) {
        outbox->failing_since_us = now_us;
        g_warning("cannot deliver to receiver %s, and will keep trying: %s", outbox->receiver,
                  outbox->failure);
    }
    long seconds = MIN(1L << MIN(lane->failures, 5), MAX_BACKOFF_SECONDS);
    lane->failures++;
    lane->not_before_us =
        now_us +
        CLAMP(result->retry_after_seconds, seconds, MAX_RETRY_AFTER_SECONDS) * G_USEC_PER_SEC;
}

static void note_success(struct lane *lane, int64_t now_us)
{
    struct outbox *outbox = lane->outbox;
    if (outbox->failing_since_us)
        g_message("delivering to receiver %s again", outbox->receiver);
    g_clear_pointer(&outbox->failure, g_free);
    outbox->failing_since_us = 0;
    outbox->delivered++;
    lane->failures = 0;
    lane->not_before_us = now_us + gap_us[lane->receiver->type];
}

static void on_done(void *owner, const struct transfer_result *result)
{
    struct lane *lane = owner;
    const struct courier_client *client = &lane->courier->client;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(client->lock);
    bool accepted = result->status / 100 == 2;
    lane->transfer = NULL;
    if (accepted)
        note_success(lane, g_get_monotonic_time());
    else
        note_failure(lane, result, g_get_monotonic_time());

    /* A body that is itself refused would block the rest for ever. Other refusals can be mended. */
    bool is_rejection = result->status == 400 || result->status == 413 || result->status == 422;
    lane->rejections = is_rejection && lane->from_outbox && lane->outbox->posts.length > 1
                           ? lane->rejections + 1
                           : 0;
    struct store_batch *batch = NULL;
    if (lane->from_outbox && (accepted || lane->rejections >= MAX_REJECTIONS)) {
        batch = store_batch_new(g_get_real_time());
        outbox_pop(lane->outbox, batch);
        lane->outbox->shed += !accepted;
        lane->rejections = 0;
        if (!accepted)
            g_warning("shed a message that receiver %s keeps rejecting", lane->outbox->receiver);
    }
    client->progressed(client->data, batch);
    advance(lane);
}

static void on_timer(evutil_socket_t unused, short what, void *pointer)
{
    struct lane *lane = pointer;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(lane->courier->client.lock);
    advance(lane);
}

static void on_woken(evutil_socket_t unused, short what, void *pointer)
{
    struct courier *courier = pointer;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(courier->client.lock);
    for (unsigned i = 0; i < courier->lanes->len; i++)
        advance(courier->lanes->pdata[i]);
}

static void free_lane(void *pointer)
{
    struct lane *lane = pointer;
    g_clear_pointer(&lane->transfer, transfer_cancel);
    event_free(lane->timer);
    g_ptr_array_unref(lane->repeats);
    g_free(lane);
}

struct courier *courier_new(struct event_base *loop, const struct courier_client *client)
{
    struct courier *courier = g_new(struct courier, 1);
    *courier = (struct courier){*client, loop, transfers_new(loop, on_done),
                                event_new(loop, -1, 0, on_woken, courier),
                                .lanes = g_ptr_array_new_with_free_func(free_lane)};
    return courier;
}

void courier_free(struct courier *courier)
{
    if (!courier)
        return;
    g_ptr_array_unref(courier->lanes);
    transfers_free(courier->transfers);
    event_free(courier->woken);
    config_unref(courier->config);
    g_free(courier);
}

void courier_configure(struct courier *courier, const struct config *config)
{
    g_ptr_array_set_size(courier->lanes, 0);
    config_unref(courier->config);
    courier->config = config_ref(config);
    for (unsigned i = 0; config->receivers && i < config->receivers->len; i++) {
        const struct receiver *receiver = config->receivers->pdata[i];
        struct lane *lane = g_new(struct lane, 1);
        *lane = (struct lane){courier, receiver,
                              notifier_outbox(courier->client.notifier, receiver->name),
                              evtimer_new(courier->loop, on_timer, lane),
                              .repeats = g_ptr_array_new_with_free_func(g_free)};
        g_ptr_array_add(courier->lanes, lane);
    }
    courier_wake(courier);
}

void courier_wake(struct courier *courier)
{
    event_active(courier->woken, 0, 0);
}
