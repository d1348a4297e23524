#include "sweep/sweeper.h"

#include "formats/name_map.h"
#include "model/error.h"
#include "sweep/counter_pass.h"
#include "sweep/guid_recheck.h"
#include "sweep/io_pass.h"
#include "sweep/lid_check.h"
#include "sweep/manager_pass.h"
#include "sweep/picture.h"
#include "sweep/suspects.h"
#include "sweep/walk.h"

const struct sweep_settings sweep_default_settings = {
    .smp = {.window = 8, .device_window = 2, .timeout_ms = 200, .retries = 2},
    .pma = {.window = 64, .device_window = 2, .timeout_ms = 200, .retries = 2},
    .verify_period_us = 5 * G_TIME_SPAN_MINUTE,
    .forget_after_us = 30 * G_TIME_SPAN_DAY,
};

struct sweeper {
    struct mad_transport *transport;
    const struct sweep_settings *settings;
    struct mad_engine *engines[MAD_CHANNEL_COUNT];
    struct silences *silences[MAD_CHANNEL_COUNT];
    struct counter_pass *counter_pass;
    struct manager_pass *manager_pass;
    struct io_pass *io_pass;
    struct suspects *suspects;
    GHashTable *focus; /* port keys; empty for the whole fabric */

    struct snapshot *last;
    bool last_is_trusted;       /* false at the start, and after a failure */
    bool exclusions_are_marked; /* in `last`, by the present settings */
    bool links_are_due;
    int64_t links_read_at_us;
    double link_seconds, counter_seconds;

    /* In the present sweep. */
    bool links_were_read, early_pass_met_silence;
    struct walk_doubts doubts; /* kept for its second try */
};

struct sweeper *sweeper_new(struct mad_transport *transport, const struct sweep_settings *settings,
                            const struct snapshot *remembered)
{
    struct sweeper *sweeper = g_new0(struct sweeper, 1);
    sweeper->transport = transport;
    sweeper->settings = settings;
    sweeper->engines[MAD_SMI] = mad_engine_new(transport, MAD_SMI, &settings->smp);
    sweeper->engines[MAD_GSI] = mad_engine_new(transport, MAD_GSI, &settings->pma);
    for (enum mad_channel channel = 0; channel < MAD_CHANNEL_COUNT; channel++)
        sweeper->silences[channel] = silences_new(sweeper->engines[channel]);
    sweeper->counter_pass = counter_pass_new(sweeper->engines[MAD_GSI], sweeper->silences[MAD_GSI]);
    sweeper->manager_pass = manager_pass_new(sweeper->engines[MAD_SMI], sweeper->engines[MAD_GSI]);
    sweeper->io_pass = io_pass_new(sweeper->engines[MAD_GSI]);
    sweeper->focus = port_key_table_new(g_free);
    sweeper->last = remembered ? snapshot_ref(remembered) : snapshot_new();
    sweeper->suspects = suspects_new();
    return sweeper;
}

void sweeper_free(struct sweeper *sweeper)
{
    counter_pass_free(sweeper->counter_pass);
    manager_pass_free(sweeper->manager_pass);
    io_pass_free(sweeper->io_pass);
    for (enum mad_channel channel = 0; channel < MAD_CHANNEL_COUNT; channel++) {
        silences_free(sweeper->silences[channel]);
        mad_engine_free(sweeper->engines[channel]);
    }
    snapshot_unref(sweeper->last);
    suspects_free(sweeper->suspects);
    g_hash_table_unref(sweeper->focus);
    g_free(sweeper);
}

void sweeper_configure(struct sweeper *sweeper, const struct sweep_settings *settings)
{
    sweeper->settings = settings;
    sweeper->exclusions_are_marked = false;
    mad_engine_set_limits(sweeper->engines[MAD_SMI], &settings->smp);
    mad_engine_set_limits(sweeper->engines[MAD_GSI], &settings->pma);
}

void sweeper_forget_links(struct sweeper *sweeper, const GArray *ports)
{
    struct snapshot *amended = snapshot_copy_topology(sweeper->last);
    for (unsigned i = 0; i < ports->len; i++) {
        uint32_t port = snapshot_recall_port(amended, g_array_index(ports, struct port_key, i));
        if (port != NO_INDEX && amended->ports[port].lost_peer != NO_INDEX)
            amended->ports[port].lost_at_us = SNAPSHOT_LONG_AGO_US;
    }
    snapshot_seal(amended, SNAPSHOT_LONG_AGO_US + 1);
    snapshot_carry_readings(amended, sweeper->last);
    snapshot_unref(sweeper->last);
    sweeper->last = amended;
}

void sweeper_focus(struct sweeper *sweeper, struct port_key port)
{
    g_hash_table_add(sweeper->focus, g_memdup2(&port, sizeof port));
}

struct mad_engine *sweeper_smp_engine(struct sweeper *sweeper)
{
    return sweeper->transport->ops->fetch ? NULL : sweeper->engines[MAD_SMI];
}

struct sweep_stats sweeper_stats(const struct sweeper *sweeper)
{
    struct sweep_stats stats = {.link_seconds = sweeper->link_seconds,
                                .counter_seconds = sweeper->counter_seconds};
    for (enum mad_channel channel = 0; channel < MAD_CHANNEL_COUNT; channel++) {
        stats.mads[channel] = mad_engine_stats(sweeper->engines[channel]);
        stats.silent_devices += silences_count(sweeper->silences[channel]);
    }
    return stats;
}

static double seconds_since(const struct sweeper *sweeper, int64_t start_us)
{
    return (mad_transport_now_us(sweeper->transport) - start_us) / 1e6;
}

/* A name comes too late in the link pass to tell whether a new node is excluded. */
static void read_port_early(void *pointer, uint32_t port)
{
    struct sweeper *sweeper = pointer;
    char *const *exclude = sweeper->settings->exclude;
    if (!exclude || !*exclude ||
        (sweeper->exclusions_are_marked && port < sweeper->last->port_count))
        counter_pass_add_port(sweeper->counter_pass, port);
}

static bool read_links(struct sweeper *sweeper, struct snapshot *fabric, struct mad_watcher watcher,
                       GError **error)
{
    double share = (double)(fabric->steady_us - sweeper->links_read_at_us) /
                   sweeper->settings->verify_period_us;
    if (!sweeper->doubts.suspects)
        sweeper->doubts.suspects =
            suspects_take(sweeper->suspects, sweeper->last, sweeper->last_is_trusted ? share : 1);
    struct walk_plan plan = {
        .engine = sweeper->engines[MAD_SMI],
        .silences = sweeper->silences[MAD_SMI],
        .watcher = watcher,
        .port_name = sweeper->transport->name,
        .wall_us = fabric->taken_at_us,
        .doubts = &sweeper->doubts,
        .on_port_read = fabric->readings ? read_port_early : NULL,
        .data = sweeper,
    };
    if (!walk_fabric(fabric, &plan, error))
        return false;
    silences_prune(sweeper->silences[MAD_SMI]);
    sweeper->links_read_at_us = fabric->links_read_us = fabric->steady_us;
    sweeper->links_are_due = false;
    sweeper->link_seconds = seconds_since(sweeper, fabric->steady_us);
    return true;
}

static struct counter_plan plan_counters(const struct sweeper *sweeper)
{
    return (struct counter_plan){sweeper->settings->service_level,
                                 g_hash_table_size(sweeper->focus) ? sweeper->focus : NULL};
}

static bool never(void *unused)
{
    return false;
}

/* A switch whose ports are split becomes a new node, which keeps the old one's totals. */
static bool has_replaced_a_node(const struct snapshot *walked, const struct snapshot *last)
{
    for (uint32_t node = 0; node < last->known_node_count; node++)
        if (snapshot_recall_node(walked, last->nodes[node].guid) != node)
            return true;
    return false;
}

/* The two passes have windows of their own, so counters are read as the link pass finds LIDs. */
static bool read_links_and_counters(struct sweeper *sweeper, struct snapshot *fabric,
                                    struct mad_watcher watcher, GError **error)
{
    snapshot_carry_readings(fabric, sweeper->last);
    counter_pass_start(sweeper->counter_pass, fabric, plan_counters(sweeper));
    mad_engine_accompany(sweeper->engines[MAD_SMI], sweeper->engines[MAD_GSI]);
    bool seeing = read_links(sweeper, fabric, watcher, error);
    mad_engine_accompany(sweeper->engines[MAD_SMI], NULL);
    bool is_doubtful;
    struct counter_outcome outcome = counter_pass_end_early(
        sweeper->counter_pass, seeing ? watcher : (struct mad_watcher){never}, &is_doubtful);
    if (!seeing)
        return false;
    if (outcome.port_lost)
        return error_set(error, "%s vanished during a sweep", sweeper->transport->name);
    sweeper->early_pass_met_silence = outcome.agents_gone_silent;
    if (is_doubtful || has_replaced_a_node(fabric, sweeper->last))
        snapshot_carry_readings(fabric, sweeper->last);
    return true;
}

static bool is_excluded(const struct node *node, char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
        uint64_t guid;
        if (g_pattern_match_simple(*patterns, node->name) ||
            (guid_parse(*patterns, &guid) && guid == node->guid))
            return true;
    }
    return false;
}

static void stamp(const struct sweeper *sweeper, struct snapshot *fabric, int64_t wall_us)
{
    fabric->taken_at_us = wall_us;
    fabric->steady_us = mad_transport_now_us(sweeper->transport);
    fabric->simulated = sweeper->transport->simulated;
}

static void seal(const struct sweeper *sweeper, struct snapshot *fabric)
{
    const struct sweep_settings *settings = sweeper->settings;
    snapshot_seal_after(fabric, sweeper->last, settings->forget_after_us);
    name_map_apply(settings->names, fabric);
    for (uint32_t node = 0; node < fabric->node_count; node++)
        fabric->nodes[node].excluded = is_excluded(&fabric->nodes[node], settings->exclude);
}

static struct snapshot *fetch(struct sweeper *sweeper, unsigned parts, int64_t wall_us,
                              struct mad_watcher watcher, GError **error)
{
    int64_t start_us = mad_transport_now_us(sweeper->transport);
    g_autoptr(Snapshot) picture =
        sweeper->transport->ops->fetch(sweeper->transport, parts & SWEEP_COUNTERS, watcher, error);
    if (!picture)
        return NULL;
    struct snapshot *fabric = picture_topology(picture, sweeper->last, wall_us);
    stamp(sweeper, fabric, wall_us);
    fabric->links_read_us = fabric->steady_us;
    seal(sweeper, fabric);
    if (picture->readings)
        picture_advance_readings(fabric, picture, sweeper->last);
    *(picture->readings ? &sweeper->counter_seconds : &sweeper->link_seconds) =
        seconds_since(sweeper, start_us);
    return fabric;
}

/* A sealed snapshot. It has readings only if some could be read beside the links. */
static struct snapshot *make_topology(struct sweeper *sweeper, unsigned parts, int64_t wall_us,
                                      struct mad_watcher watcher, GError **error)
{
    bool with_links = parts & SWEEP_LINKS;
    bool together = parts & SWEEP_COUNTERS && sweeper->transport->has_one_queue;
    g_autoptr(Snapshot) fabric = snapshot_copy_topology(sweeper->last);
    stamp(sweeper, fabric, wall_us);
    fabric->kind = FABRIC_INFINIBAND; /* whatever an earlier run left in the database */
    sweeper->links_were_read = with_links;
    sweeper->early_pass_met_silence = false;
    if (with_links &&
        !(together ? read_links_and_counters : read_links)(sweeper, fabric, watcher, error))
        return NULL;
    seal(sweeper, fabric);
    if (with_links) {
        guid_recheck(sweeper->engines[MAD_SMI], sweeper->silences[MAD_SMI], fabric, watcher);
        manager_pass_run(sweeper->manager_pass, fabric, sweeper->settings->service_level, watcher);
        io_pass_run(sweeper->io_pass, fabric, sweeper->settings->service_level, watcher);
    }
    return g_steal_pointer(&fabric);
}

static void forget_restarted_agents(struct sweeper *sweeper, const struct snapshot *fabric)
{
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (fabric->readings[port].state[COUNTER_TRANSMIT_DATA] == COUNTER_RESET)
            counter_pass_forget_agent(sweeper->counter_pass, fabric, port);
}

enum reading_result { READINGS_GOOD, READINGS_NEED_LINKS, READINGS_PORT_LOST };

static enum reading_result read_counters(struct sweeper *sweeper, struct snapshot *fabric,
                                         struct mad_watcher watcher)
{
    int64_t start_us =
        fabric->readings ? fabric->steady_us : mad_transport_now_us(sweeper->transport);
    if (!fabric->readings)
        snapshot_carry_readings(fabric, sweeper->last);
    struct counter_outcome outcome =
        counter_pass_run(sweeper->counter_pass, fabric, plan_counters(sweeper), watcher);
    if (outcome.port_lost)
        return READINGS_PORT_LOST;
    enum lid_verdict lids =
        lid_check(sweeper->engines[MAD_SMI], fabric, sweeper->last,
                  outcome.agents_gone_silent || sweeper->early_pass_met_silence, watcher);
    sweeper->counter_seconds = seconds_since(sweeper, start_us);
    sweeper->links_are_due |= outcome.agents_gone_silent > 0;

    /* When most of the fabric stops answering at once, the fault is probably our own link. */
    bool in_doubt =
        lids == LIDS_UNCONFIRMED || outcome.agents_gone_silent > outcome.agents_asked / 2;
    if (lids == LIDS_MOVED || (in_doubt && !sweeper->links_were_read))
        return READINGS_NEED_LINKS;
    forget_restarted_agents(sweeper, fabric);
    suspects_note_retraining(sweeper->suspects, fabric, sweeper->last);
    return READINGS_GOOD;
}

/* A switch that dies during a link pass is seen with only some of its links down. */
static bool has_just_lost_a_trunk(const struct snapshot *fabric)
{
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t far = fabric->ports[port].lost_peer;
        if (far < fabric->port_count && fabric->ports[port].lost_at_us == fabric->taken_at_us &&
            snapshot_node_of(fabric, port)->type == NODE_SWITCH &&
            snapshot_node_of(fabric, far)->type == NODE_SWITCH)
            return true;
    }
    return false;
}

static struct snapshot *sweep(struct sweeper *sweeper, unsigned parts, int64_t wall_us,
                              struct mad_watcher watcher, GError **error)
{
    if (!sweeper->transport->ops->prepare(sweeper->transport, error))
        return NULL;
    if (sweeper->transport->ops->fetch)
        return fetch(sweeper, parts, wall_us, watcher, error);
    if (sweeper->links_are_due || !sweeper->last_is_trusted)
        parts |= SWEEP_LINKS;
    for (bool second_try = false;; second_try = true, parts |= SWEEP_LINKS) {
        g_autoptr(Snapshot) fabric = make_topology(sweeper, parts, wall_us, watcher, error);
        if (!fabric)
            return NULL;
        if (parts & SWEEP_LINKS && !second_try &&
            (sweeper->doubts.met_recabling || has_just_lost_a_trunk(fabric)))
            continue;
        enum reading_result result =
            parts & SWEEP_COUNTERS ? read_counters(sweeper, fabric, watcher) : READINGS_GOOD;
        if (result == READINGS_PORT_LOST) {
            error_set(error, "%s vanished during a sweep", sweeper->transport->name);
            return NULL;
        }
        if (watcher.proceed && !watcher.proceed(watcher.data)) {
            error_set(error, "the sweep was interrupted");
            return NULL;
        }
        if (result == READINGS_NEED_LINKS && !second_try)
            continue;
        if (result == READINGS_NEED_LINKS) {
            /* LIDs are still on the move. The next deltas will cover this sweep too. */
            snapshot_carry_readings(fabric, sweeper->last);
            sweeper->links_are_due = true;
        }
        return g_steal_pointer(&fabric);
    }
}

struct snapshot *sweeper_sweep(struct sweeper *sweeper, unsigned parts, int64_t wall_us,
                               struct mad_watcher watcher, GError **error)
{
    struct snapshot *fabric = sweep(sweeper, parts, wall_us, watcher, error);
    g_free(sweeper->doubts.suspects);
    sweeper->doubts = (struct walk_doubts){0};
    sweeper->last_is_trusted = fabric;
    if (fabric) {
        snapshot_unref(sweeper->last);
        sweeper->last = snapshot_ref(fabric);
        sweeper->exclusions_are_marked = true;
    } else {
        /* Silence while we were blind says nothing about the devices. */
        silences_clear(sweeper->silences[MAD_SMI]);
        silences_clear(sweeper->silences[MAD_GSI]);
        manager_pass_forget(sweeper->manager_pass);
    }
    return fabric;
}

void sweeper_probe_silent(struct sweeper *sweeper, struct mad_watcher watcher)
{
    if (sweeper->transport->ops->fetch)
        return;
    manager_pass_probe(sweeper->manager_pass, sweeper->last, sweeper->settings->service_level,
                       watcher);
    for (enum mad_channel channel = 0; channel < MAD_CHANNEL_COUNT; channel++) {
        int64_t now_us = mad_transport_now_us(sweeper->transport);
        unsigned answered = silences_probe(sweeper->silences[channel], now_us, watcher);
        sweeper->links_are_due |= answered && channel == MAD_SMI;
    }
}
