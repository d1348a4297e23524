#include "sweep/manager_pass.h"

#include "sweep/paths.h"

struct manager_pass {
    struct mad_engine *smp_engine, *gsi_engine;
    GHashTable *silent;     /* port keys */
    uint16_t held_sa_lid;   /* of an SA that is left alone; 0 if none is */
    enum sa_state sa_state; /* as last found */
};

struct manager_pass *manager_pass_new(struct mad_engine *smp_engine, struct mad_engine *gsi_engine)
{
    struct manager_pass *pass = g_new(struct manager_pass, 1);
    *pass = (struct manager_pass){smp_engine, gsi_engine, port_key_table_new(g_free)};
    return pass;
}

void manager_pass_free(struct manager_pass *pass)
{
    g_hash_table_unref(pass->silent);
    g_free(pass);
}

void manager_pass_forget(struct manager_pass *pass)
{
    g_hash_table_remove_all(pass->silent);
    pass->held_sa_lid = 0;
}

/* ---- SMInfo ---- */

static bool on_sm_info(void *managers, const struct mad_request *request, const uint8_t *payload)
{
    return wire_decode_sm_info(payload, &((struct manager *)managers)[request->subject]);
}

static void ignore_failure(void *managers, const struct mad_request *request,
                           enum mad_failure failure)
{
}

/* Asks either those held to be silent, or the others, and then holds all whose state is unknown. */
static void ask_managers(struct manager_pass *pass, const struct snapshot *fabric,
                         struct manager *managers, bool the_silent, struct mad_watcher watcher)
{
    static const struct mad_handler handler = {on_sm_info, ignore_failure};
    g_autoptr(Paths) paths = paths_new(fabric);
    g_autofree bool *reachable = g_new(bool, fabric->manager_count);
    for (uint32_t i = 0; i < fabric->manager_count; i++) {
        struct route route;
        reachable[i] = paths_route(paths, snapshot_find_port(fabric, managers[i].port), &route);
        if (reachable[i] && g_hash_table_contains(pass->silent, &managers[i].port) == the_silent)
            mad_engine_submit(pass->smp_engine,
                              &(struct mad_request){
                                  &handler, mad_engine_device_on_route(pass->smp_engine, &route), i,
                                  .attribute = WIRE_SM_INFO,
                                  .effort = the_silent ? MAD_ONE_PATIENT_TRY : MAD_WITH_RETRIES});
    }
    mad_engine_run(pass->smp_engine, managers, watcher);
    mad_engine_forget_devices(pass->smp_engine);

    g_hash_table_remove_all(pass->silent);
    for (uint32_t i = 0; i < fabric->manager_count; i++)
        if (reachable[i] && managers[i].state == MANAGER_UNKNOWN)
            g_hash_table_add(pass->silent, g_memdup2(&managers[i].port, sizeof managers[i].port));
}

static void list_managers(struct snapshot *fabric)
{
    fabric->manager_count = 0;
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        const struct port *port = &fabric->ports[index];
        if (port->capabilities & WIRE_PORT_IS_SM && (!port->number || port->peer != NO_INDEX) &&
            snapshot_addressed_port(fabric, index) == index)
            snapshot_add_manager(fabric, (struct manager){snapshot_port_key(fabric, index)});
    }
}

/* ---- The subnet administrator ---- */

enum answer { ANSWER_NOT_ASKED, ANSWER_NONE, ANSWER_REFUSAL, ANSWER_GOOD };

static bool on_answer(void *answer, const struct mad_request *request, const uint8_t *payload)
{
    *(enum answer *)answer = ANSWER_GOOD;
    return true;
}

static void on_no_answer(void *answer, const struct mad_request *request, enum mad_failure failure)
{
    if (failure != MAD_NOT_SENT)
        *(enum answer *)answer = failure == MAD_NO_ANSWER ? ANSWER_NONE : ANSWER_REFUSAL;
}

static enum answer ask_class(struct mad_engine *engine, struct mad_device *device,
                             enum mad_effort effort, struct mad_watcher watcher)
{
    static const struct mad_handler handler = {on_answer, on_no_answer};
    enum answer answer = ANSWER_NOT_ASKED;
    mad_engine_submit(engine, &(struct mad_request){&handler, device, .effort = effort,
                                                    .attribute = WIRE_CLASS_PORT_INFO});
    mad_engine_run(engine, &answer, watcher);
    mad_engine_forget_devices(engine);
    return answer;
}

/*
 * Silence may be the fault of a route, or of our own port's P_Key. It is the SA's only if the
 * performance agent at the same address answers.
 */
static void ask_sa(struct manager_pass *pass, uint16_t lid, uint8_t service_level,
                   enum mad_effort effort, struct mad_watcher watcher)
{
    struct mad_engine *engine = pass->gsi_engine;
    enum answer sa =
        ask_class(engine, mad_engine_agent_at_lid(engine, WIRE_CLASS_SA, lid, service_level),
                  effort, watcher);
    enum answer agent =
        sa == ANSWER_NONE ? ask_class(engine, mad_engine_device_at_lid(engine, lid, service_level),
                                      effort, watcher)
                          : sa;
    if (agent == ANSWER_NOT_ASKED)
        return;
    pass->held_sa_lid = sa == ANSWER_GOOD ? 0 : lid;
    if (sa != ANSWER_NONE)
        pass->sa_state = SA_ANSWERING;
    else
        pass->sa_state = agent == ANSWER_NONE ? SA_UNKNOWN : SA_SILENT;
}

/* The LID of the master that our own port names; 0 if there is none, or we cannot send by LID. */
static uint16_t find_sa(const struct snapshot *fabric)
{
    uint32_t local = snapshot_find_port(fabric, fabric->local);
    const struct port *own = local == NO_INDEX ? NULL : &fabric->ports[local];
    if (!own || !port_has_lid(own) || (own->number && own->state != PORT_ACTIVE))
        return 0;
    for (uint32_t i = 0; i < fabric->manager_count; i++)
        if (fabric->managers[i].state == MANAGER_MASTER &&
            port_owns_lid(&fabric->ports[snapshot_find_port(fabric, fabric->managers[i].port)],
                          own->sm_lid))
            return own->sm_lid;
    return 0;
}

void manager_pass_run(struct manager_pass *pass, struct snapshot *fabric, uint8_t service_level,
                      struct mad_watcher watcher)
{
    list_managers(fabric);
    ask_managers(pass, fabric, fabric->managers, false, watcher);
    fabric->managers_read = true;

    uint16_t lid = find_sa(fabric);
    if (!lid || lid != pass->held_sa_lid) {
        pass->held_sa_lid = 0;
        pass->sa_state = SA_UNKNOWN;
    }
    if (lid && !pass->held_sa_lid)
        ask_sa(pass, lid, service_level, MAD_WITH_RETRIES, watcher);
    fabric->sa_state = pass->sa_state;
}

void manager_pass_probe(struct manager_pass *pass, const struct snapshot *fabric,
                        uint8_t service_level, struct mad_watcher watcher)
{
    if (g_hash_table_size(pass->silent)) {
        g_autofree struct manager *managers =
            g_memdup2(fabric->managers, fabric->manager_count * sizeof *managers);
        ask_managers(pass, fabric, managers, true, watcher);
    }
    if (pass->held_sa_lid)
        ask_sa(pass, pass->held_sa_lid, service_level, MAD_ONE_PATIENT_TRY, watcher);
}
