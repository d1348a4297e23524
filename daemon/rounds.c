#include "daemon/rounds.h"

#include "checks/subnet/fold.h"
#include "checks/subnet/partitions.h"
#include "checks/subnet/settling.h"
#include "sweep/pkey_pass.h"
#include "sweep/table_pass.h"

#include <stdatomic.h>

/* After a round, the fabric is left in peace for this many times as long as its SMPs took. */
enum { URGENT_REST = 3, USUAL_REST = 30 };

/* Sums that change when something happens that the subnet manager must route for. */
struct signature {
    uint64_t trunks, hosts;
};

/* One round, from its first SMP until its analysis is taken. */
struct work {
    struct table_pass *table_pass; /* each pass is NULL once done, or if not wanted */
    struct pkey_pass *pkey_pass;
    GArray *pkeys;
    struct settling_round times;
    int64_t busy_us;
    struct round *round;

    struct snapshot *fabric; /* the newest when the reading ended */
    GThread *analyst;
    atomic_bool analysed;
};

struct rounds {
    struct sweeper *sweeper;
    struct mad_transport *clock;
    struct work *work; /* NULL between rounds */

    struct signature signature;
    int64_t changed_at_us;
    bool urgent, hosts_changed;
    int64_t began_us, ended_us, busy_us, pkeys_began_us; /* of the last round */

    /* The analyst's, while there is one. */
    struct tables *tables;
    struct settling *route_settling, *pkey_settling;
    GPtrArray *pkey_findings;
    bool routes_unconfirmed, pkeys_unconfirmed, routes_broken, pkeys_differ;
};

void round_free(struct round *round)
{
    if (round)
        route_view_clear(&round->view);
    g_free(round);
}

static void work_free(struct work *work)
{
    table_pass_free(work->table_pass);
    pkey_pass_free(work->pkey_pass);
    g_clear_pointer(&work->pkeys, g_array_unref);
    round_free(work->round);
    snapshot_unref(work->fabric);
    g_free(work);
}

struct rounds *rounds_new(struct sweeper *sweeper, struct mad_transport *clock)
{
    struct rounds *rounds = g_new(struct rounds, 1);
    *rounds = (struct rounds){sweeper, clock, .urgent = true, .route_settling = settling_new(),
                              .pkey_settling = settling_new()};
    return rounds;
}

void rounds_free(struct rounds *rounds)
{
    round_free(rounds_take(rounds, true));
    g_clear_pointer(&rounds->work, work_free);
    tables_unref(rounds->tables);
    settling_free(rounds->route_settling);
    settling_free(rounds->pkey_settling);
    g_clear_pointer(&rounds->pkey_findings, g_ptr_array_unref);
    g_free(rounds);
}

void rounds_abandon(struct rounds *rounds)
{
    if (rounds->work && !rounds->work->analyst)
        g_clear_pointer(&rounds->work, work_free);
    rounds->urgent = true;
}

/* ---- When ---- */

static uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t product = (a * UINT64_C(0x9e3779b97f4a7c15) ^ b) * UINT64_C(0xff51afd7ed558ccd);
    return product ^ product >> 32;
}

static struct signature sign(const struct snapshot *fabric)
{
    struct signature signature = {0};
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        if (!snapshot_link_forwards(fabric, index) ||
            snapshot_node_of(fabric, fabric->ports[index].peer)->type != NODE_SWITCH)
            continue;
        const struct port *port = &fabric->ports[index], *far = &fabric->ports[port->peer];
        const struct node *node = &fabric->nodes[port->node];
        uint64_t link = mix(mix(node->guid, port->number), mix(far->guid, far->number));
        if (node->type == NODE_SWITCH)
            signature.trunks += mix(mix(link, port->lid), node->silent);
        else
            signature.hosts += mix(link, port->lid);
    }
    for (uint32_t i = 0; i < fabric->manager_count; i++)
        if (fabric->managers[i].state == MANAGER_MASTER)
            signature.trunks += mix(fabric->managers[i].port.guid, MANAGER_MASTER);
    return signature;
}

static void note_changes(struct rounds *rounds, const struct snapshot *fabric)
{
    struct signature signature = sign(fabric);
    if (rounds->began_us && signature.trunks != rounds->signature.trunks) {
        rounds->urgent = true;
        rounds->changed_at_us = fabric->steady_us;
    }
    rounds->hosts_changed |= signature.hosts != rounds->signature.hosts;
    rounds->signature = signature;
}

static bool is_due(const struct rounds *rounds, const struct config *config, int64_t deadline_us,
                   int64_t now_us)
{
    int64_t rested_us = now_us - rounds->ended_us,
            converged_us = rounds->changed_at_us + deadline_us;
    if (!config->table_interval_us || rested_us < URGENT_REST * rounds->busy_us)
        return false;
    /* Routes that were sound, but not yet final, are read once more when they should be. */
    if (rounds->urgent || rounds->routes_unconfirmed ||
        (rounds->began_us < converged_us && converged_us <= now_us) ||
        rested_us >= config->table_interval_us)
        return true;
    bool needs_watching =
        rounds->routes_broken || rounds->pkeys_differ || rounds->pkeys_unconfirmed;
    return rested_us >= USUAL_REST * rounds->busy_us &&
           (rounds->hosts_changed || (needs_watching && rested_us >= deadline_us));
}

static bool are_pkeys_due(const struct rounds *rounds, const struct config *config, int64_t now_us)
{
    /* They are as many SMPs again, and must not hold up news of the routes. */
    return !rounds->pkey_findings ||
           (!rounds->urgent && (rounds->pkeys_unconfirmed || rounds->pkeys_differ ||
                                now_us - rounds->pkeys_began_us >= config->table_interval_us));
}

/* ---- The analysis ---- */

static void analyse_pkeys(struct rounds *rounds, const struct work *work)
{
    g_autoptr(GPtrArray) seen = findings_new();
    partitions_check(work->fabric, work->pkeys, seen);
    g_clear_pointer(&rounds->pkey_findings, g_ptr_array_unref);
    rounds->pkey_findings = findings_new();
    rounds->pkeys_unconfirmed =
        settling_apply(rounds->pkey_settling, seen, work->times, rounds->pkey_findings);
    rounds->pkeys_differ = findings_worst(seen) > SEVERITY_INFO;
}

static void *analyse(void *pointer)
{
    struct rounds *rounds = pointer;
    struct work *work = rounds->work;
    struct route_view *view = &work->round->view;
    view->routes =
        routes_analyse(work->fabric, view->tables, g_bytes_get_data(view->steady_lids, NULL));
    if (rounds->tables)
        work->round->changes = tables_compare(rounds->tables, view->tables);
    tables_unref(rounds->tables);
    rounds->tables = tables_ref(view->tables);

    g_autoptr(GPtrArray) settled = findings_new();
    rounds->routes_unconfirmed =
        settling_apply(rounds->route_settling, view->routes->findings, work->times, settled);
    rounds->routes_broken = view->routes->paths.broken;
    if (work->pkeys)
        analyse_pkeys(rounds, work);
    findings_extend(settled, rounds->pkey_findings);
    view->findings = findings_new();
    fold_findings(settled, view->findings);
    g_clear_pointer(&work->fabric, snapshot_unref);
    work->analysed = true;
    return NULL;
}

struct round *rounds_take(struct rounds *rounds, bool wait)
{
    struct work *work = rounds->work;
    if (!work || !work->analyst || !(wait || work->analysed))
        return NULL;
    g_clear_pointer(&work->analyst, g_thread_join);
    struct round *round = g_steal_pointer(&work->round);
    g_clear_pointer(&rounds->work, work_free);
    return round;
}

/* ---- The reading ---- */

static void begin(struct rounds *rounds, const struct snapshot *fabric, const struct config *config,
                  int64_t now_us)
{
    struct work *work = rounds->work = g_new0(struct work, 1);
    work->table_pass = table_pass_new(fabric, TABLE_PASS_ALL_LIDS, rounds->tables);
    if (are_pkeys_due(rounds, config, now_us)) {
        work->pkey_pass = pkey_pass_new(fabric);
        rounds->pkeys_began_us = now_us;
    }
    work->round = g_new0(struct round, 1);
    work->round->began_us = work->times.began_us = rounds->began_us = now_us;
    rounds->urgent = rounds->hosts_changed = false;
}

/* Keeps the LIDs that have been in use at every sweep of the round. */
static void narrow_steady_lids(struct route_view *view, const struct snapshot *fabric)
{
    g_autoptr(GBytes) before = view->steady_lids;
    const bool *were_steady = before ? g_bytes_get_data(before, NULL) : NULL;
    bool *steady = hop_lids_in_use(fabric);
    for (unsigned lid = 0; were_steady && lid < TABLE_LID_COUNT; lid++)
        steady[lid] &= were_steady[lid];
    view->steady_lids = g_bytes_new_take(steady, TABLE_LID_COUNT * sizeof *steady);
}

/* Returns whether all is read. */
static bool read_on(struct rounds *rounds, const struct snapshot *fabric,
                    struct mad_watcher watcher)
{
    struct work *work = rounds->work;
    struct route_view *view = &work->round->view;
    struct mad_engine *engine = sweeper_smp_engine(rounds->sweeper);
    if (work->table_pass) {
        if (!(view->tables = table_pass_run(work->table_pass, engine, fabric, watcher)))
            return false;
        g_clear_pointer(&work->table_pass, table_pass_free);
        view->read_at_us =
            fabric->taken_at_us + mad_transport_now_us(rounds->clock) - fabric->steady_us;
    }
    return !work->pkey_pass ||
           (work->pkeys = pkey_pass_run(work->pkey_pass, engine, fabric, watcher));
}

void rounds_work(struct rounds *rounds, const struct snapshot *fabric, const struct config *config,
                 struct mad_watcher watcher)
{
    if (!sweeper_smp_engine(rounds->sweeper))
        return;
    int64_t now_us = mad_transport_now_us(rounds->clock);
    int64_t deadline_us = settling_deadline_us(fabric, config->converge_time_us);
    note_changes(rounds, fabric);
    if (!rounds->work && is_due(rounds, config, deadline_us, now_us))
        begin(rounds, fabric, config, now_us);
    struct work *work = rounds->work;
    if (!work || work->analyst)
        return;

    narrow_steady_lids(&work->round->view, fabric);
    bool done = read_on(rounds, fabric, watcher);
    work->times.ended_us = mad_transport_now_us(rounds->clock);
    work->busy_us += work->times.ended_us - now_us;
    if (!done)
        return;
    rounds->ended_us = work->times.ended_us;
    rounds->busy_us = work->busy_us;
    work->times.deadline_us = deadline_us;
    work->fabric = snapshot_ref(fabric);
    work->analyst = g_thread_new("routes", analyse, rounds);
}
