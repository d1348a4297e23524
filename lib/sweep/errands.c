#include "sweep/errands.h"

#include "sweep/paths.h"

/* Enough to fill the widest window, and few enough that each errand sees one moment. */
enum { MAX_UNDER_WAY = 128 };

struct run {
    struct mad_engine *engine;
    const struct snapshot *fabric;
    const struct errand_ops *ops;
    GQueue *errands;
    struct paths *paths;
    struct mad_device **devices; /* by addressed port */
    void *under_way[MAX_UNDER_WAY];
};

static void fill_slot(struct run *run, unsigned slot);

static bool on_reply(void *context, const struct mad_request *request, const uint8_t *payload)
{
    struct run *run = context;
    run->ops->take(run->under_way[request->subject], run->fabric, payload);
    g_queue_push_head(run->errands, run->under_way[request->subject]);
    fill_slot(run, request->subject);
    return true;
}

static void on_failure(void *context, const struct mad_request *request, enum mad_failure failure)
{
    struct run *run = context;
    if (failure == MAD_NOT_SENT)
        g_queue_push_head(run->errands, run->under_way[request->subject]);
    else
        fill_slot(run, request->subject);
}

/* NULL if no route leads there. */
static struct mad_device *find_device(struct run *run, const struct errand_step *step)
{
    struct mad_device **device = &run->devices[snapshot_addressed_port(run->fabric, step->port)];
    struct route route;
    if (!*device && paths_route(run->paths, step->port, &route))
        *device = mad_engine_device_on_route(run->engine, &route);
    if (*device && step->exit_port && mad_device_route(*device)->hops == WIRE_MAX_HOPS)
        return NULL;
    return *device;
}

static void fill_slot(struct run *run, unsigned slot)
{
    static const struct mad_handler handler = {on_reply, on_failure};
    while ((run->under_way[slot] = g_queue_pop_head(run->errands))) {
        struct errand_step step;
        struct mad_device *device = run->ops->next(run->under_way[slot], run->fabric, &step)
                                        ? find_device(run, &step)
                                        : NULL;
        if (device) {
            mad_engine_submit(run->engine,
                              &(struct mad_request){&handler, device, slot, step.modifier,
                                                    step.attribute, .exit_port = step.exit_port});
            return;
        }
    }
}

void errands_run(struct mad_engine *engine, const struct snapshot *fabric,
                 const struct errand_ops *ops, GQueue *errands, struct mad_watcher watcher)
{
    if (!errands->length)
        return;
    g_autoptr(Paths) paths = paths_new(fabric);
    g_autofree struct mad_device **devices = g_new0(struct mad_device *, fabric->port_count);
    struct run run = {engine, fabric, ops, errands, paths, devices};
    for (unsigned slot = 0; slot < MAX_UNDER_WAY; slot++)
        fill_slot(&run, slot);
    if (!mad_engine_run(engine, &run, watcher))
        g_queue_clear(errands);
    mad_engine_forget_devices(engine);
}
