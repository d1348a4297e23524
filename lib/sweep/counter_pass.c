#include "sweep/counter_pass.h"

#include "model/text.h"
#include "sweep/prefetch.h"

enum { ALL_GROUPS = (1 << COUNTER_GROUP_COUNT) - 1, TRAFFIC_GROUP = 1 << COUNTER_GROUP_TRAFFIC };
/* In a request's tag, beside its groups. */
enum { SECOND_OPINION = 1 << COUNTER_GROUP_COUNT };
/* An attribute that only ever times out is treated as refused: after so many requests, and sweeps.
 */
enum { MAX_EXTENDED_TIMEOUTS = 2, MAX_EXTENDED_SILENT_SWEEPS = 2 };
static const int64_t REFUSAL_MEMORY_US = G_TIME_SPAN_HOUR;

/* A performance agent: one for a switch, one for each port of any other node. */
struct agent {
    struct port_key key;
    uint32_t capabilities;
    bool capabilities_known;
    bool extended_refused, refusal_logged;
    int64_t refused_at_us;
    uint8_t extended_silent_sweeps;
    uint32_t errand; /* in the present phase, or NO_INDEX */

    /* Of the last sweep that had a use for it. */
    unsigned sweep;
    bool extended_answered;
    unsigned extended_timeouts;
};

/* Adjacent ports of one agent. */
struct port_range {
    uint32_t first, end;
};

/* An agent's part in the present phase. */
struct errand {
    struct agent *agent;
    struct mad_device *device;
    struct port_range ports; /* all that it has; the first holds the LID */
    bool answered, went_unanswered;
};

struct counter_pass {
    struct mad_engine *engine;
    struct silences *silences;
    GHashTable *agents;

    /* The present sweep, which is known by its snapshot's steady time. */
    unsigned sweep;
    int64_t sweep_at_us;
    bool given_up; /* all fell silent, so nothing more is tried */

    /* The present phase: the head start, or the rest. */
    struct counter_plan plan;
    struct snapshot *fabric;
    GArray *errands;
    bool *barred_lids; /* two ports hold them, or an errand has them already */
};

struct counter_pass *counter_pass_new(struct mad_engine *engine, struct silences *silences)
{
    struct counter_pass *pass = g_new(struct counter_pass, 1);
    *pass = (struct counter_pass){engine, silences, port_key_table_new(g_free),
                                  .sweep_at_us = INT64_MIN};
    return pass;
}

void counter_pass_free(struct counter_pass *pass)
{
    g_hash_table_unref(pass->agents);
    g_free(pass);
}

void counter_pass_forget_agent(struct counter_pass *pass, const struct snapshot *fabric,
                               uint32_t port)
{
    struct port_key key = snapshot_port_key(fabric, snapshot_addressed_port(fabric, port));
    struct agent *agent = g_hash_table_lookup(pass->agents, &key);
    if (agent)
        agent->capabilities_known = false;
}

static struct errand *errand_of(const struct counter_pass *pass, const struct mad_request *request)
{
    return &g_array_index(pass->errands, struct errand, request->subject);
}

static uint32_t port_of(const struct counter_pass *pass, const struct mad_request *request)
{
    struct port_range ports = errand_of(pass, request)->ports;
    /* Only a switch's agent has several, and they start at port 0. */
    return ports.end - ports.first > 1 ? ports.first + request->port_select : ports.first;
}

static bool on_counters(void *context, const struct mad_request *request, const uint8_t *payload)
{
    struct counter_pass *pass = context;
    struct errand *errand = errand_of(pass, request);
    struct sample sample;
    if (!wire_decode_counters(payload, request->attribute, errand->agent->capabilities,
                              request->port_select, &sample))
        return false;
    errand->answered = true;
    errand->agent->extended_answered |= request->attribute == WIRE_PORT_COUNTERS_EXTENDED;
    /* One bad reply would stay in the totals for ever, so news is believed at the second asking. */
    if (!(request->tag & SECOND_OPINION) &&
        reading_is_surprised(&pass->fabric->readings[port_of(pass, request)], &sample)) {
        struct mad_request again = *request;
        again.tag |= SECOND_OPINION;
        mad_engine_submit(pass->engine, &again);
        return true;
    }
    int64_t now_us = mad_engine_now_us(pass->engine);
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        if (request->tag & 1 << group)
            reading_advance(&pass->fabric->readings[port_of(pass, request)], group, &sample,
                            now_us);
    return true;
}

static void give_up_extended(const struct counter_pass *pass, struct agent *agent)
{
    agent->extended_refused = true;
    agent->refused_at_us = pass->fabric->steady_us;
}

static void on_no_counters(void *context, const struct mad_request *request,
                           enum mad_failure failure)
{
    struct counter_pass *pass = context;
    struct errand *errand = errand_of(pass, request);
    bool extended = request->attribute == WIRE_PORT_COUNTERS_EXTENDED;
    if (failure == MAD_NO_ANSWER) {
        errand->went_unanswered = true;
        errand->agent->extended_timeouts += extended;
        return;
    }
    if (extended && failure == MAD_UNSUPPORTED && !errand->agent->extended_answered)
        give_up_extended(pass, errand->agent);
    if (extended && errand->agent->extended_refused) {
        struct mad_request narrow = *request;
        narrow.attribute = WIRE_PORT_COUNTERS;
        mad_engine_submit(pass->engine, &narrow);
    } else if (!extended && failure != MAD_NOT_SENT && !request->port_select) {
        /* Counters on a switch's own port are optional. */
        pass->fabric->readings[errand->ports.first].wanted = false;
    }
}

static bool is_wanted(void *context, const struct mad_request *request)
{
    const struct counter_pass *pass = context;
    PREFETCH(&pass->fabric->readings[port_of(pass, request)]);
    const struct agent *agent = errand_of(pass, request)->agent;
    return request->attribute != WIRE_PORT_COUNTERS_EXTENDED ||
           (!agent->extended_refused &&
            (agent->extended_answered || agent->extended_timeouts < MAX_EXTENDED_TIMEOUTS));
}

static bool is_still_to_read(const struct reading *reading)
{
    return reading->wanted && !reading_is_fresh(reading) &&
           reading->state[COUNTER_TRANSMIT_DATA] == COUNTER_UNREACHABLE;
}

static void ask_ports(struct counter_pass *pass, unsigned index, struct port_range ports,
                      enum wire_attribute attribute, unsigned groups)
{
    static const struct mad_handler handler = {on_counters, on_no_counters, is_wanted};
    const struct errand *errand = &g_array_index(pass->errands, struct errand, index);
    for (uint32_t first = ports.first, end; first < ports.end; first = end + 1) {
        for (end = first; end < ports.end && is_still_to_read(&pass->fabric->readings[end]);)
            end++;
        if (end > first)
            mad_engine_submit(pass->engine,
                              &(struct mad_request){
                                  &handler, errand->device, index, .attribute = attribute,
                                  .tag = groups, .port_select = pass->fabric->ports[first].number,
                                  .further_ports = end - first - 1});
    }
}

static void ask_counters(struct counter_pass *pass, unsigned index, struct port_range ports)
{
    const struct agent *agent = g_array_index(pass->errands, struct errand, index).agent;
    unsigned wide_groups = 0;
    if (!agent->extended_refused &&
        agent->capabilities & (WIRE_PMA_EXTENDED | WIRE_PMA_EXTENDED_WITHOUT_CASTS))
        wide_groups = agent->capabilities & WIRE_PMA_EXTENDED_ERRORS ? ALL_GROUPS : TRAFFIC_GROUP;
    if (wide_groups != ALL_GROUPS)
        ask_ports(pass, index, ports, WIRE_PORT_COUNTERS, ALL_GROUPS & ~wide_groups);
    if (wide_groups)
        ask_ports(pass, index, ports, WIRE_PORT_COUNTERS_EXTENDED, wide_groups);
}

static void learn_capabilities(struct counter_pass *pass, const struct mad_request *request,
                               uint32_t capabilities)
{
    struct errand *errand = errand_of(pass, request);
    errand->answered = true;
    errand->agent->capabilities = capabilities;
    errand->agent->capabilities_known = true;
    ask_counters(pass, request->subject, errand->ports);
}

static bool on_capabilities(void *pass, const struct mad_request *request, const uint8_t *payload)
{
    learn_capabilities(pass, request, wire_decode_pma_capabilities(payload));
    return true;
}

static void on_no_capabilities(void *pass, const struct mad_request *request,
                               enum mad_failure failure)
{
    if (failure == MAD_UNSUPPORTED)
        learn_capabilities(pass, request, 0);
    else if (failure != MAD_NOT_SENT)
        errand_of(pass, request)->went_unanswered = true;
}

static void forget_extended_tries(struct agent *agent)
{
    agent->extended_answered = false;
    agent->extended_timeouts = 0;
}

static struct agent *agent_for(struct counter_pass *pass, struct port_key key)
{
    struct agent *agent = g_hash_table_lookup(pass->agents, &key);
    if (!agent) {
        agent = g_new(struct agent, 1);
        *agent = (struct agent){key, .errand = NO_INDEX};
        g_hash_table_insert(pass->agents, &agent->key, agent);
    }
    if (agent->sweep != pass->sweep)
        forget_extended_tries(agent);
    agent->sweep = pass->sweep;
    if (agent->extended_refused &&
        pass->fabric->steady_us - agent->refused_at_us > REFUSAL_MEMORY_US)
        agent->extended_refused = false;
    return agent;
}

static bool is_in_focus(const struct counter_pass *pass, const struct node *node,
                        const struct port *port)
{
    if (!pass->plan.focus ||
        g_hash_table_contains(pass->plan.focus, &(struct port_key){node->guid, port->number}))
        return true;
    if (port->peer == NO_INDEX)
        return false;
    struct port_key peer = snapshot_port_key(pass->fabric, port->peer);
    return g_hash_table_contains(pass->plan.focus, &peer);
}

/* A port whose link is lost is still read on a switch, so that its flaps are counted. */
static bool has_counters_to_read(const struct counter_pass *pass, const struct node *node,
                                 const struct port *port)
{
    if (node->excluded || !is_in_focus(pass, node, port))
        return false;
    if (!port->number)
        return node->enhanced_port0;
    return port->peer != NO_INDEX || port_is_up(port) ||
           (node->type == NODE_SWITCH && port->lost_peer != NO_INDEX);
}

/* Whether the last link pass saw the port able to take packets at its LID. */
static bool holds_lid(const struct node *node, const struct port *port)
{
    return !node->silent && !node->absent_at_us && port_has_lid(port) &&
           (!port->number || port->state >= PORT_ARMED);
}

static struct port_range ports_of_agent(const struct snapshot *fabric, uint32_t port)
{
    const struct node *node = snapshot_node_of(fabric, port);
    return node->type == NODE_SWITCH ? (struct port_range){node->first_port, node_end_port(node)}
                                     : (struct port_range){port, port + 1};
}

/* Does nothing if the agent cannot be asked. */
static void start_errand(struct counter_pass *pass, struct agent *agent, struct port_range ports)
{
    static const struct mad_handler handler = {on_capabilities, on_no_capabilities};
    const struct port *addressed = &pass->fabric->ports[ports.first];
    /* A LID that two ports hold may bring either one's counters. */
    if (!holds_lid(snapshot_node_of(pass->fabric, ports.first), addressed) ||
        pass->barred_lids[addressed->lid] ||
        silences_hold(pass->silences, agent->key, addressed->lid) || pass->given_up)
        return;
    pass->barred_lids[addressed->lid] = true;
    struct errand errand = {
        agent, mad_engine_device_at_lid(pass->engine, addressed->lid, pass->plan.service_level),
        ports};
    agent->errand = pass->errands->len;
    g_array_append_val(pass->errands, errand);
    if (!agent->capabilities_known)
        mad_engine_submit(pass->engine,
                          &(struct mad_request){&handler, errand.device, agent->errand,
                                                .attribute = WIRE_CLASS_PORT_INFO});
}

static void take_on(struct counter_pass *pass, struct port_range ports)
{
    struct snapshot *fabric = pass->fabric;
    const struct node *node = snapshot_node_of(fabric, ports.first);
    bool any = false, any_left = false;
    for (uint32_t port = ports.first; port < ports.end; port++) {
        any |= fabric->readings[port].wanted =
            has_counters_to_read(pass, node, &fabric->ports[port]);
        any_left |= is_still_to_read(&fabric->readings[port]);
    }
    if (!any)
        return;

    struct port_range all = ports_of_agent(fabric, ports.first);
    struct agent *agent = agent_for(pass, snapshot_port_key(fabric, all.first));
    if (any_left && agent->errand == NO_INDEX)
        start_errand(pass, agent, all);
    if (agent->errand != NO_INDEX && agent->capabilities_known)
        ask_counters(pass, agent->errand, ports);
}

void counter_pass_add_port(struct counter_pass *pass, uint32_t port)
{
    struct port_range all = ports_of_agent(pass->fabric, port);
    if (port == all.first)
        take_on(pass, all);
    else if (!pass->fabric->readings[port].wanted)
        take_on(pass, (struct port_range){port, port + 1});
}

static void add_all_ports(struct counter_pass *pass)
{
    const struct snapshot *fabric = pass->fabric;
    /* Switches first: they have the most to give, and a pass lasts as long as its slowest agent. */
    for (const struct node *node = fabric->nodes; node < fabric->nodes + fabric->node_count; node++)
        if (node->type == NODE_SWITCH)
            counter_pass_add_port(pass, node->first_port);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (snapshot_node_of(fabric, port)->type != NODE_SWITCH)
            counter_pass_add_port(pass, port);
}

/* For each LID, whether several ports hold it. */
static bool *find_shared_lids(const struct snapshot *fabric)
{
    g_autofree bool *held = g_new0(bool, LID_MAX_UNICAST + 1);
    bool *shared = g_new0(bool, LID_MAX_UNICAST + 1);
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        const struct port *port = &fabric->ports[index];
        if (snapshot_addressed_port(fabric, index) != index ||
            !holds_lid(snapshot_node_of(fabric, index), port))
            continue;
        shared[port->lid] = held[port->lid];
        held[port->lid] = true;
    }
    return shared;
}

void counter_pass_start(struct counter_pass *pass, struct snapshot *fabric,
                        struct counter_plan plan)
{
    if (pass->sweep_at_us != fabric->steady_us) {
        pass->sweep++;
        pass->sweep_at_us = fabric->steady_us;
        pass->given_up = false;
    }
    pass->plan = plan;
    pass->fabric = fabric;
    pass->errands = g_array_new(FALSE, FALSE, sizeof(struct errand));
    pass->barred_lids = find_shared_lids(fabric);
    mad_engine_start(pass->engine, pass);
}

/* The errands are left for the caller to free. */
static struct counter_outcome finish_phase(struct counter_pass *pass, struct mad_watcher watcher)
{
    struct counter_outcome outcome = {!mad_engine_finish(pass->engine, watcher),
                                      pass->errands->len};
    mad_engine_forget_devices(pass->engine);
    g_free(pass->barred_lids);
    pass->given_up |= mad_engine_ended_early(pass->engine);
    for (unsigned i = 0; i < pass->errands->len; i++) {
        const struct errand *errand = &g_array_index(pass->errands, struct errand, i);
        errand->agent->errand = NO_INDEX;
        if (outcome.port_lost || errand->answered || !errand->went_unanswered)
            continue;
        outcome.agents_gone_silent++;
        silences_add_lid(pass->silences, errand->agent->key,
                         pass->fabric->ports[errand->ports.first].lid, pass->plan.service_level);
    }
    return outcome;
}

struct counter_outcome counter_pass_end_early(struct counter_pass *pass, struct mad_watcher watcher,
                                              bool *is_doubtful)
{
    g_autoptr(GArray) errands = pass->errands;
    struct counter_outcome outcome = finish_phase(pass, watcher);
    g_autofree bool *shared = find_shared_lids(pass->fabric);
    *is_doubtful = false;
    for (unsigned i = 0; i < errands->len; i++) {
        const struct errand *errand = &g_array_index(errands, struct errand, i);
        const struct port *port = &pass->fabric->ports[errand->ports.first];
        if (holds_lid(&pass->fabric->nodes[port->node], port) && !shared[port->lid])
            continue;
        /* Whoever answered may not be the agent. */
        errand->agent->capabilities_known = false;
        forget_extended_tries(errand->agent);
        *is_doubtful = true;
    }
    return outcome;
}

static void count_extended_silence(const struct counter_pass *pass, struct agent *agent)
{
    if (agent->extended_answered)
        agent->extended_silent_sweeps = 0;
    else if (agent->extended_timeouts &&
             ++agent->extended_silent_sweeps >= MAX_EXTENDED_SILENT_SWEEPS)
        give_up_extended(pass, agent);
}

static void review_agents(struct counter_pass *pass)
{
    unsigned new_refusals = 0;
    uint32_t example = NO_INDEX;
    GHashTableIter agents;
    g_hash_table_iter_init(&agents, pass->agents);
    for (struct agent *agent; g_hash_table_iter_next(&agents, NULL, (void **)&agent);) {
        if (agent->sweep != pass->sweep) {
            g_hash_table_iter_remove(&agents);
            continue;
        }
        count_extended_silence(pass, agent);
        if (agent->extended_refused && !agent->refusal_logged) {
            agent->refusal_logged = true;
            new_refusals++;
            example = MIN(example, snapshot_recall_node(pass->fabric, agent->key.guid));
        }
    }
    if (example != NO_INDEX)
        g_message("%u device%s, such as %s, will not give PortCountersExtended; reading the 32-bit "
                  "counters instead",
                  new_refusals, text_plural(new_refusals), pass->fabric->nodes[example].name);
}

struct counter_outcome counter_pass_run(struct counter_pass *pass, struct snapshot *fabric,
                                        struct counter_plan plan, struct mad_watcher watcher)
{
    counter_pass_start(pass, fabric, plan);
    add_all_ports(pass);
    struct counter_outcome outcome = finish_phase(pass, watcher);
    g_array_unref(pass->errands);
    if (!outcome.port_lost) {
        review_agents(pass);
        silences_prune(pass->silences);
    }
    return outcome;
}
