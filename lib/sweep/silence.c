#include "sweep/silence.h"

enum { MAX_PAUSE_SECONDS = 30 };
/* The first two probes are retried, so that a run of lost packets is not taken for silence. */
enum { RETRIED_PAUSE_SECONDS = 2 };

struct silent_device {
    struct port_key key;
    struct route route; /* unless it has a LID */
    uint16_t lid;
    uint8_t service_level;
    bool asked_about;
    unsigned pause_seconds;
    int64_t due_at_us;
};

struct silences {
    struct mad_engine *engine;
    GHashTable *by_key;
};

struct probing {
    struct silences *silences;
    GPtrArray *due;
    int64_t now_us;
    unsigned answered;
};

struct silences *silences_new(struct mad_engine *engine)
{
    struct silences *silences = g_new(struct silences, 1);
    *silences = (struct silences){engine, port_key_table_new(g_free)};
    return silences;
}

void silences_free(struct silences *silences)
{
    g_hash_table_unref(silences->by_key);
    g_free(silences);
}

static void add(struct silences *silences, struct silent_device silence)
{
    silence.asked_about = true;
    silence.pause_seconds = 1;
    silence.due_at_us = INT64_MIN;
    struct silent_device *copy = g_memdup2(&silence, sizeof silence);
    g_hash_table_replace(silences->by_key, &copy->key, copy);
}

void silences_add_route(struct silences *silences, struct port_key key, const struct route *route)
{
    add(silences, (struct silent_device){key, *route});
}

void silences_add_lid(struct silences *silences, struct port_key key, uint16_t lid,
                      uint8_t service_level)
{
    add(silences, (struct silent_device){key, .lid = lid, .service_level = service_level});
}

void silences_remove(struct silences *silences, struct port_key key)
{
    g_hash_table_remove(silences->by_key, &key);
}

void silences_clear(struct silences *silences)
{
    g_hash_table_remove_all(silences->by_key);
}

bool silences_hold(struct silences *silences, struct port_key key, uint16_t lid)
{
    struct silent_device *silence = g_hash_table_lookup(silences->by_key, &key);
    if (silence && silence->lid == lid)
        return silence->asked_about = true;
    if (silence)
        silences_remove(silences, key);
    return false;
}

bool silences_hold_route(struct silences *silences, struct port_key key, const struct route *route)
{
    struct silent_device *silence = g_hash_table_lookup(silences->by_key, &key);
    if (!silence)
        return false;
    silence->route = *route;
    return silence->asked_about = true;
}

static gboolean is_unasked(void *key, void *value, void *unused)
{
    struct silent_device *silence = value;
    bool unasked = !silence->asked_about;
    silence->asked_about = false;
    return unasked;
}

void silences_prune(struct silences *silences)
{
    g_hash_table_foreach_remove(silences->by_key, is_unasked, NULL);
}

unsigned silences_count(const struct silences *silences)
{
    return g_hash_table_size(silences->by_key);
}

static bool on_reply(void *context, const struct mad_request *request, const uint8_t *payload)
{
    struct probing *probing = context;
    const struct silent_device *silence = probing->due->pdata[request->subject];
    probing->answered++;
    silences_remove(probing->silences, silence->key);
    return true;
}

static void on_failure(void *context, const struct mad_request *request, enum mad_failure failure)
{
    struct probing *probing = context;
    struct silent_device *silence = probing->due->pdata[request->subject];
    if (failure == MAD_UNSUPPORTED) {
        on_reply(context, request, NULL);
    } else if (failure != MAD_NOT_SENT) {
        silence->due_at_us = probing->now_us + silence->pause_seconds * (int64_t)G_USEC_PER_SEC;
        silence->pause_seconds = MIN(silence->pause_seconds * 2, MAX_PAUSE_SECONDS);
    }
}

static int compare_due_times(const void *left, const void *right)
{
    const struct silent_device *a = *(struct silent_device *const *)left,
                               *b = *(struct silent_device *const *)right;
    return (a->due_at_us > b->due_at_us) - (a->due_at_us < b->due_at_us);
}

unsigned silences_probe(struct silences *silences, int64_t now_us, struct mad_watcher watcher)
{
    static const struct mad_handler handler = {on_reply, on_failure};
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, silences->by_key);
    for (void *silence; g_hash_table_iter_next(&all, NULL, &silence);)
        if (((struct silent_device *)silence)->due_at_us <= now_us)
            g_ptr_array_add(due, silence);
    /* Longest waiting first, since time may run out. */
    g_ptr_array_sort(due, compare_due_times);

    struct mad_engine *engine = silences->engine;
    for (unsigned i = 0; i < due->len; i++) {
        const struct silent_device *silence = due->pdata[i];
        mad_engine_submit(
            engine,
            &(struct mad_request){
                &handler,
                silence->lid
                    ? mad_engine_device_at_lid(engine, silence->lid, silence->service_level)
                    : mad_engine_device_on_route(engine, &silence->route),
                .subject = i,
                .attribute = silence->lid ? WIRE_CLASS_PORT_INFO : WIRE_NODE_INFO,
                .effort = silence->pause_seconds <= RETRIED_PAUSE_SECONDS ? MAD_WITH_RETRIES
                                                                          : MAD_ONE_PATIENT_TRY,
            });
    }
    struct probing probing = {silences, due, now_us};
    mad_engine_run(engine, &probing, watcher);
    mad_engine_forget_devices(engine);
    return probing.answered;
}
