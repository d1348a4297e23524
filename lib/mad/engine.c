#include "mad/engine.h"

#include <errno.h>

enum {
    SLOT_BITS = 8,
    TICK_MS = 10,
    MIN_FIRST_TIMEOUT_MS = 50,
    FIRST_TIMEOUT_ROUND_TRIPS = 16,
    /* The kernel reports expiry, but says nothing of a send that failed in other ways. */
    DEADLINE_GRACE_MS = 1000,
    PATIENCE_TIMEOUTS = 15,
    BUSY_PAUSE_MS = 10, /* doubles each time */
    MAX_BUSY_REPLIES = 5,
    MAX_REDIRECTS = 3,
    REPLIES_PER_WINDOW_STEP = 200,
    /*
     * A link pass has at least a quarter as many MADs as the counter pass beside it. With more than
     * this share, that would end no sooner than the link pass, and only make its SMPs queue.
     */
    COMPANION_WINDOWS = 4,
    MAX_REPLIES_AT_ONCE = 32,
};

_Static_assert(MAD_MAX_WINDOW <= 1 << SLOT_BITS, "a transaction id names its slot");

struct mad_device {
    GList turn;     /* its place in `line` */
    GQueue *line;   /* one of the engine's, or NULL while it has nothing that it may send */
    GQueue waiting; /* of struct job */
    struct mad_address home, address; /* they differ after a redirect */
    enum wire_class class;
    unsigned in_flight;
    int64_t replied_at_us, paused_until_us;
    bool silent;
    struct route route;
};

struct job {
    GList link;
    struct mad_request request;
    int64_t first_sent_at_us;
    uint8_t timeouts, busy_replies, redirects;
};

struct slot {
    struct job *job; /* NULL when free */
    uint32_t transaction;
    int64_t sent_at_us, deadline_us;
};

struct mad_engine {
    struct mad_transport *transport;
    enum mad_channel channel;
    struct mad_limits limits;
    struct mad_stats stats;
    GPtrArray *devices;
    GQueue fresh, retrying, paused; /* lines of devices, by what their next job is */

    struct slot slots[MAD_MAX_WINDOW];
    uint8_t free_slots[MAD_MAX_WINDOW];
    unsigned in_flight, retries_in_flight;
    uint32_t sequence;

    unsigned clean_replies;
    int64_t shrunk_at_us;
    double slowest_round_trip_us; /* decays; 0 before the first reply */

    /* The present run. */
    void *context;
    struct mad_engine *companion;
    int64_t now_us, replied_at_us, tick_at_us;
    bool ending, port_lost;
};

struct mad_engine *mad_engine_new(struct mad_transport *transport, enum mad_channel channel,
                                  const struct mad_limits *limits)
{
    struct mad_engine *engine = g_new0(struct mad_engine, 1);
    engine->transport = transport;
    engine->channel = channel;
    engine->devices = g_ptr_array_new_with_free_func(g_free);
    for (unsigned slot = 0; slot < MAD_MAX_WINDOW; slot++)
        engine->free_slots[slot] = slot;
    mad_engine_set_limits(engine, limits);
    return engine;
}

void mad_engine_free(struct mad_engine *engine)
{
    g_ptr_array_unref(engine->devices);
    g_free(engine);
}

void mad_engine_set_limits(struct mad_engine *engine, const struct mad_limits *limits)
{
    g_assert(limits->window >= 1 && limits->window <= MAD_MAX_WINDOW && limits->device_window >= 1);
    if (limits->window != engine->limits.window)
        engine->stats.window = limits->window;
    engine->limits = *limits;
}

struct mad_stats mad_engine_stats(const struct mad_engine *engine)
{
    return engine->stats;
}

int64_t mad_engine_now_us(const struct mad_engine *engine)
{
    return engine->now_us;
}

static struct mad_device *add_device(struct mad_engine *engine, enum wire_class class,
                                     struct mad_address address)
{
    struct mad_device *device = g_new0(struct mad_device, 1);
    device->turn.data = device;
    device->class = class;
    device->home = device->address = address;
    device->replied_at_us = INT64_MIN;
    device->paused_until_us = INT64_MIN;
    g_ptr_array_add(engine->devices, device);
    return device;
}

struct mad_device *mad_engine_device_on_route(struct mad_engine *engine, const struct route *route)
{
    struct mad_device *device =
        add_device(engine, WIRE_CLASS_SMP, (struct mad_address){.lid = MAD_PERMISSIVE_LID});
    device->route = *route;
    return device;
}

struct mad_device *mad_engine_device_at_lid(struct mad_engine *engine, uint16_t lid,
                                            uint8_t service_level)
{
    bool general = engine->channel == MAD_GSI;
    return add_device(
        engine, general ? WIRE_CLASS_PMA : WIRE_CLASS_SMP_BY_LID,
        (struct mad_address){.lid = lid, .qp = general, .service_level = service_level});
}

struct mad_device *mad_engine_agent_at_lid(struct mad_engine *engine, enum wire_class class,
                                           uint16_t lid, uint8_t service_level)
{
    struct mad_device *device = mad_engine_device_at_lid(engine, lid, service_level);
    device->class = class;
    return device;
}

void mad_engine_forget_devices(struct mad_engine *engine)
{
    g_assert(!engine->in_flight && !engine->fresh.length);
    g_ptr_array_set_size(engine->devices, 0);
}

const struct route *mad_device_route(const struct mad_device *device)
{
    return &device->route;
}

/* Puts the device in the line where it now belongs, keeping its place if it is there already. */
static void line_up(struct mad_engine *engine, struct mad_device *device)
{
    const struct job *next = g_queue_peek_head(&device->waiting);
    GQueue *line = next && next->timeouts ? &engine->retrying : &engine->fresh;
    if (!next || device->in_flight >= engine->limits.device_window)
        line = NULL;
    else if (device->paused_until_us > engine->now_us && !engine->ending)
        line = &engine->paused;
    if (line == device->line)
        return;
    if (device->line)
        g_queue_unlink(device->line, &device->turn);
    if (line)
        g_queue_push_tail_link(line, &device->turn);
    device->line = line;
}

static struct job *job_new(const struct mad_request *request)
{
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.link.data = job, .request = *request};
    return job;
}

void mad_engine_submit(struct mad_engine *engine, const struct mad_request *request)
{
    g_queue_push_tail_link(&request->device->waiting, &job_new(request)->link);
    line_up(engine, request->device);
}

static struct job *take_job(struct mad_device *device)
{
    struct job *next = g_queue_peek_head(&device->waiting);
    if (!next->request.further_ports)
        return g_queue_pop_head_link(&device->waiting)->data;
    struct job *first = job_new(&next->request);
    first->request.further_ports = 0;
    next->request.port_select++;
    next->request.further_ports--;
    return first;
}

static void fail(struct mad_engine *engine, struct job *job, enum mad_failure failure)
{
    job->request.handler->failure(engine->context, &job->request, failure);
    g_free(job);
}

static void requeue(struct job *job)
{
    /* Trouble beyond one port says nothing of the device, whose other work goes first. */
    if (job->request.exit_port)
        g_queue_push_tail_link(&job->request.device->waiting, &job->link);
    else
        g_queue_push_head_link(&job->request.device->waiting, &job->link);
}

static void shrink_window(struct mad_engine *engine, int64_t lost_request_sent_at_us)
{
    engine->clean_replies = 0;
    /* Losses from before the last cut were caused by the window that it ended. */
    if (lost_request_sent_at_us < engine->shrunk_at_us)
        return;
    unsigned floor = MIN(engine->limits.window, MAX(2, engine->limits.window / 4));
    engine->stats.window = MAX(floor, engine->stats.window / 2);
    engine->shrunk_at_us = engine->now_us;
}

static void on_no_answer(struct mad_engine *engine, struct job *job)
{
    struct mad_device *device = job->request.device;
    bool persistent = job->request.effort == MAD_WITH_RETRIES;
    device->address = device->home;
    /* A device that has been answering is alive, so this was probably an overflow. */
    if (!job->request.exit_port && device->replied_at_us != INT64_MIN)
        shrink_window(engine, job->first_sent_at_us);
    if (persistent && ++job->timeouts <= engine->limits.retries) {
        requeue(job);
        return;
    }
    if (persistent && !job->request.exit_port && device->replied_at_us < job->first_sent_at_us)
        device->silent = true;
    fail(engine, job, MAD_NO_ANSWER);
}

static void on_error_status(struct mad_engine *engine, struct job *job, unsigned status,
                            const uint8_t *payload)
{
    struct mad_device *device = job->request.device;
    struct mad_address elsewhere;
    if (status & WIRE_STATUS_BUSY) {
        engine->stats.busy++;
        shrink_window(engine, job->first_sent_at_us);
        if (job->busy_replies < MAX_BUSY_REPLIES) {
            device->paused_until_us =
                engine->now_us + (BUSY_PAUSE_MS * 1000L << job->busy_replies++);
            requeue(job);
            return;
        }
        /* Waiting as long again for each of its other requests would stall the sweep. */
        device->silent = !job->request.exit_port;
    } else if (status & WIRE_STATUS_REDIRECT &&
               (device->class == WIRE_CLASS_PMA || device->class == WIRE_CLASS_DEVICE_MANAGEMENT) &&
               job->redirects++ < MAX_REDIRECTS && wire_decode_redirect(payload, &elsewhere)) {
        engine->stats.redirects++;
        device->address = elsewhere;
        requeue(job);
        return;
    }
    engine->stats.refused++;
    fail(engine, job, status == WIRE_STATUS_UNSUPPORTED ? MAD_UNSUPPORTED : MAD_REFUSED);
}

static void note_reply(struct mad_engine *engine, const struct slot *slot)
{
    const struct job *job = slot->job;
    engine->replied_at_us = job->request.device->replied_at_us = engine->now_us;
    engine->slowest_round_trip_us =
        MAX(engine->slowest_round_trip_us * 0.999, MAX(engine->now_us - slot->sent_at_us, 1));
    if (job->timeouts) {
        shrink_window(engine, job->first_sent_at_us);
    } else if (++engine->clean_replies >= REPLIES_PER_WINDOW_STEP) {
        engine->clean_replies = 0;
        engine->stats.window = MIN(engine->stats.window + 1, engine->limits.window);
    }
}

static void on_reply(struct mad_engine *engine, const struct slot *slot,
                     const struct mad_packet *packet, const struct wire_header *header)
{
    struct job *job = slot->job;
    const uint8_t *payload = packet->bytes + WIRE_PAYLOAD_OFFSET;
    if (packet->length == MAD_BYTES && header->is_get_response) {
        note_reply(engine, slot);
        if (header->status) {
            on_error_status(engine, job, header->status, payload);
            return;
        }
        if (header->attribute == job->request.attribute &&
            job->request.handler->reply(engine->context, &job->request, payload)) {
            g_free(job);
            return;
        }
    }
    engine->stats.malformed++;
    on_no_answer(engine, job);
}

/* Ends the attempt in a slot. `packet` is NULL if our own deadline ended it. */
static void complete(struct mad_engine *engine, unsigned index, const struct mad_packet *packet,
                     const struct wire_header *header)
{
    struct slot slot = engine->slots[index];
    struct mad_device *device = slot.job->request.device;
    engine->slots[index].job = NULL;
    engine->free_slots[--engine->in_flight] = index;
    engine->retries_in_flight -= slot.job->timeouts > 0;
    device->in_flight--;
    if (packet && !packet->expired) {
        on_reply(engine, &slot, packet, header);
    } else {
        engine->stats.timeouts++;
        on_no_answer(engine, slot.job);
    }
    line_up(engine, device);
}

static void on_packet(struct mad_engine *engine, const struct mad_packet *packet)
{
    if (packet->length < MAD_HEADER_BYTES) {
        engine->stats.malformed++;
        return;
    }
    struct wire_header header = wire_decode_header(packet->bytes);
    bool is_smp = header.class == WIRE_CLASS_SMP || header.class == WIRE_CLASS_SMP_BY_LID;
    if (engine->companion && is_smp != (engine->channel == MAD_SMI))
        engine = engine->companion;
    unsigned index = header.transaction % MAD_MAX_WINDOW;
    const struct slot *slot = &engine->slots[index];
    if (slot->job && slot->transaction == header.transaction &&
        slot->job->request.device->class == header.class)
        complete(engine, index, packet, &header);
    else
        engine->stats.late++;
}

static int timeout_ms_for(const struct mad_engine *engine, const struct job *job)
{
    if (job->timeouts || job->request.effort == MAD_ONE_PATIENT_TRY || !engine->limits.retries ||
        engine->slowest_round_trip_us <= 0)
        return engine->limits.timeout_ms;
    double expected_ms = engine->slowest_round_trip_us * FIRST_TIMEOUT_ROUND_TRIPS / 1000;
    return MIN(MAX(expected_ms, MIN_FIRST_TIMEOUT_MS), engine->limits.timeout_ms);
}

static void transmit(struct mad_engine *engine, struct job *job)
{
    const struct mad_request *request = &job->request;
    struct mad_device *device = request->device;
    unsigned index = engine->free_slots[engine->in_flight];
    /* The kernel refuses an id that it still remembers, so every attempt has a new one. */
    uint32_t transaction = ++engine->sequence << SLOT_BITS | index;
    struct route route =
        request->exit_port ? wire_extend_route(&device->route, request->exit_port) : device->route;
    uint8_t mad[MAD_BYTES];
    wire_encode_get(&(struct wire_get){device->class, request->attribute, transaction,
                                       request->modifier, request->port_select,
                                       engine->limits.m_key, &route},
                    mad);
    if (!job->timeouts)
        job->first_sent_at_us = engine->now_us;

    int timeout_ms = timeout_ms_for(engine, job);
    int result = engine->transport->ops->send(engine->transport, engine->channel, &device->address,
                                              mad, timeout_ms);
    if (result < 0) {
        engine->port_lost |= result == -ENODEV;
        engine->ending |= engine->port_lost;
        on_no_answer(engine, job);
        return;
    }
    engine->slots[index] = (struct slot){job, transaction, engine->now_us,
                                         engine->now_us + (timeout_ms + DEADLINE_GRACE_MS) * 1000L};
    engine->in_flight++;
    device->in_flight++;
    engine->stats.sent++;
    engine->stats.retries += job->timeouts > 0;
    engine->retries_in_flight += job->timeouts > 0;
}

static GQueue *next_line(struct mad_engine *engine, unsigned window)
{
    if (engine->in_flight >= window && !engine->ending)
        return NULL;
    /* Some room stays free even with no fresh work, because any reply may bring some. */
    unsigned retry_share = MAX(1, engine->fresh.length ? window / 4 : window * 3 / 4);
    if (engine->retrying.length && (engine->retries_in_flight < retry_share || engine->ending))
        return &engine->retrying;
    return engine->fresh.length ? &engine->fresh : NULL;
}

static void fill_window(struct mad_engine *engine, unsigned ceiling)
{
    for (GQueue *line; (line = next_line(engine, MIN(engine->stats.window, ceiling)));) {
        struct mad_device *device = g_queue_pop_head_link(line)->data;
        struct job *job = take_job(device);
        const struct mad_handler *handler = job->request.handler;
        device->line = NULL;
        if (handler->wanted && !handler->wanted(engine->context, &job->request))
            fail(engine, job, MAD_NOT_SENT);
        else if (device->silent || engine->ending)
            fail(engine, job, device->silent || job->timeouts ? MAD_NO_ANSWER : MAD_NOT_SENT);
        else
            transmit(engine, job);
        line_up(engine, device);
    }
}

static bool is_idle(const struct mad_engine *engine)
{
    return !engine->in_flight && !engine->paused.length && !engine->fresh.length &&
           !engine->retrying.length;
}

static void tick(struct mad_engine *engine, struct mad_watcher watcher)
{
    /* A companion may wait long for work, which is no silence of the fabric's. */
    if (is_idle(engine))
        engine->replied_at_us = engine->now_us;
    int64_t patience_us = PATIENCE_TIMEOUTS * 1000L * engine->limits.timeout_ms;
    if (engine->now_us - engine->replied_at_us > patience_us ||
        (watcher.proceed && !watcher.proceed(watcher.data)))
        engine->ending = true;
    for (GList *turn = engine->paused.head, *next; turn; turn = next) {
        next = turn->next;
        line_up(engine, turn->data);
    }
    for (unsigned index = 0; index < MAD_MAX_WINDOW; index++)
        if (engine->slots[index].job &&
            (engine->port_lost || engine->slots[index].deadline_us <= engine->now_us))
            complete(engine, index, NULL, NULL);
}

void mad_engine_start(struct mad_engine *engine, void *context)
{
    engine->context = context;
    engine->ending = engine->port_lost = false;
    engine->now_us = engine->replied_at_us = engine->tick_at_us =
        mad_transport_now_us(engine->transport);
}

void mad_engine_accompany(struct mad_engine *engine, struct mad_engine *companion)
{
    g_assert(!companion || engine->transport->has_one_queue);
    engine->companion = companion;
}

static void advance(struct mad_engine *engine, unsigned window_ceiling, struct mad_watcher watcher)
{
    if (engine->now_us >= engine->tick_at_us || engine->port_lost) {
        tick(engine, watcher);
        engine->tick_at_us = engine->now_us + TICK_MS * 1000L;
    }
    fill_window(engine, window_ceiling);
}

/* The two share one port, and lose it together. */
static void share_loss(struct mad_engine *a, struct mad_engine *b)
{
    if (a->port_lost || b->port_lost)
        a->port_lost = a->ending = b->port_lost = b->ending = true;
}

/*
 * Waits for one reply, then takes those that have come with it: sending in bursts saves wake-ups.
 * The window of SMPs is too small to leave unfilled meanwhile.
 */
static void take_replies(struct mad_engine *engine, struct mad_engine *other)
{
    struct mad_transport *transport = engine->transport;
    unsigned smps_in_flight = engine->channel == MAD_SMI ? engine->in_flight : 0;
    for (unsigned taken = 0; taken < MAX_REPLIES_AT_ONCE; taken++) {
        struct mad_packet packet;
        int received =
            transport->ops->receive(transport, engine->channel, &packet, taken ? 0 : TICK_MS);
        engine->now_us = other->now_us = mad_transport_now_us(transport);
        if (received > 0)
            on_packet(engine, &packet);
        else if (received < 0)
            engine->port_lost = engine->ending = true;
        if (received <= 0 || !engine->in_flight || engine->in_flight < smps_in_flight)
            return;
    }
}

bool mad_engine_finish(struct mad_engine *engine, struct mad_watcher watcher)
{
    struct mad_engine *other = engine->companion ? engine->companion : engine;
    engine->now_us = other->now_us = mad_transport_now_us(engine->transport);
    for (;;) {
        advance(engine, MAD_MAX_WINDOW, watcher);
        share_loss(engine, other);
        if (other != engine)
            advance(other, COMPANION_WINDOWS * engine->limits.window, watcher);
        share_loss(engine, other);
        if (is_idle(engine))
            return !engine->port_lost;
        if (!engine->port_lost)
            take_replies(engine, other);
    }
}

bool mad_engine_ended_early(const struct mad_engine *engine)
{
    return engine->ending;
}

bool mad_engine_run(struct mad_engine *engine, void *context, struct mad_watcher watcher)
{
    mad_engine_start(engine, context);
    return mad_engine_finish(engine, watcher);
}
