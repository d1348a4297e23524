/*
 * Keeps a window of Get requests in flight on one channel, without pressing any device.
 *
 * Requests queue by device, and devices take turns. A first attempt has a short deadline that
 * follows the replies seen so far; retries have the full one and only part of the window, so that
 * silent devices cannot hold up the others. The window shrinks when a device that is alive loses a
 * request or says BUSY. An engine belongs to the thread that owns its transport.
 */
#pragma once

#include "mad/wire.h"

enum { MAD_MAX_WINDOW = 256 };

struct mad_limits {
    unsigned window;        /* requests in flight, at most MAD_MAX_WINDOW */
    unsigned device_window; /* of which to one device */
    unsigned timeout_ms;
    unsigned retries;
    uint64_t m_key;
};

/* Running totals. */
struct mad_stats {
    uint64_t sent, timeouts, retries, busy, redirects, refused, malformed, late;
    unsigned window; /* at present */
};

enum mad_failure {
    MAD_NO_ANSWER,   /* no usable reply to any attempt, or the device has fallen silent */
    MAD_UNSUPPORTED, /* the device does not have the attribute */
    MAD_REFUSED,     /* any other error status, including BUSY for too long */
    MAD_NOT_SENT,    /* no longer wanted, or the run ended first */
};

enum mad_effort { MAD_WITH_RETRIES, MAD_ONE_QUICK_TRY, MAD_ONE_PATIENT_TRY };

struct mad_engine;
struct mad_device;
struct mad_request;

/* Exactly one reply is accepted, or one failure given, for each request. Both may submit more. */
struct mad_handler {
    /* Returns false if the payload is malformed, which counts as a failed attempt. */
    bool (*reply)(void *context, const struct mad_request *request, const uint8_t *payload);
    void (*failure)(void *context, const struct mad_request *request, enum mad_failure failure);
    /* Optional. Asked just before each attempt. */
    bool (*wanted)(void *context, const struct mad_request *request);
};

struct mad_request {
    const struct mad_handler *handler;
    struct mad_device *device;
    uint32_t subject; /* the caller's own, as is the tag */
    uint32_t modifier;
    uint16_t attribute;
    uint8_t tag;
    uint8_t port_select;
    uint8_t further_ports; /* it stands for so many more requests, of the ports that follow */
    /*
     * If not 0, the request goes one hop further, to whatever lies beyond this port. It still
     * counts against the device that it leaves through, since we do not know yet whom it reaches.
     */
    uint8_t exit_port;
    uint8_t effort; /* enum mad_effort */
};

struct mad_engine *mad_engine_new(struct mad_transport *transport, enum mad_channel channel,
                                  const struct mad_limits *limits);
void mad_engine_free(struct mad_engine *engine);
void mad_engine_set_limits(struct mad_engine *engine, const struct mad_limits *limits);
struct mad_stats mad_engine_stats(const struct mad_engine *engine);

/* For handlers: when the present reply came, on the transport's clock. */
int64_t mad_engine_now_us(const struct mad_engine *engine);

/* Devices last until mad_engine_forget_devices(), which needs an idle engine. */
struct mad_device *mad_engine_device_on_route(struct mad_engine *engine, const struct route *route);
struct mad_device *mad_engine_device_at_lid(struct mad_engine *engine, uint16_t lid,
                                            uint8_t service_level);
/* An agent other than the performance one, on the general services channel. */
struct mad_device *mad_engine_agent_at_lid(struct mad_engine *engine, enum wire_class class,
                                           uint16_t lid, uint8_t service_level);
void mad_engine_forget_devices(struct mad_engine *engine);
const struct route *mad_device_route(const struct mad_device *device);

/* Copies the request. */
void mad_engine_submit(struct mad_engine *engine, const struct mad_request *request);

/*
 * Runs until every request has its answer or its failure, and nothing is in flight. A run also ends
 * early when nothing at all has answered for a few seconds. Returns false if the port was lost.
 */
bool mad_engine_run(struct mad_engine *engine, void *context, struct mad_watcher watcher);
bool mad_engine_ended_early(const struct mad_engine *engine);

/* The same run in two halves, between which it goes on only as another engine's companion. */
void mad_engine_start(struct mad_engine *engine, void *context);
bool mad_engine_finish(struct mad_engine *engine, struct mad_watcher watcher);

/*
 * Has this engine's runs also drive a started engine of the other channel, until it is given NULL.
 * The transport must have one queue.
 */
void mad_engine_accompany(struct mad_engine *engine, struct mad_engine *companion);
