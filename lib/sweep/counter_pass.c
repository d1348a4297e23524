#include "sweep/counter_pass.h"

#include "model/text.h"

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
    int64_t extended_tried_at_us; /* the last sweep's steady time; one may have two passes */
    unsigned pass;                /* the last that had a use for it */
    uint32_t errand;              /* in that pass, or NO_INDEX */
};

/* Adjacent ports of one agent. */
struct port_range {
    uint32_t first, end;
};

/* An agent's part in the present pass. */
struct errand {
    struct agent *agent;
    struct mad_device *device;
    struct port_range ports; /* all that it has; the first holds the LID */
    bool answered, went_unanswered, extended_answered;
    unsigned extended_timeouts;
};

struct counter_pass {
    struct mad_engine *engine;
    struct silences *silences;
    GHashTable *agents;
    unsigned number;
    int64_t given_up_at_us; /* the last sweep in which all fell silent; it is not tried again */

    /* The present pass. */
    const struct counter_plan *plan;
    struct snapshot *fabric;
    GArray *errands;
    uint8_t
        *lid_owners; /* as count_lid_owners() gives them; a LID that is being read has several */
    bool is_whole;
    unsigned new_refusals;
    uint32_t refusing_port;
};

struct counter_pass *counter_pass_new(struct mad_engine *engine, struct silences *silences)
{
    struct counter_pass *pass = g_new(struct counter_pass, 1);
    *pass = (struct counter_pass){engine, silences, port_key_table_new(g_free)};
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
    errand->extended_answered |= request->attribute == WIRE_PORT_COUNTERS_EXTENDED;
    /* One bad reply would stay in the totals for ever, so news is believed at the second asking. */
    if (!(request->tag & SECOND_OPINION) &&
        reading_is_surprised(&pass->fabric->readings[port_of(pass, request)], &sample)) {
        struct mad_request again = *request;
        again.tag |= SECOND_OPINION;
        mad_engine_submit(pass->engine, &again);
        return true;
    }
    int64_t now_us = mad_transport_now_us(pass->plan->clock);
    for (enum counter_group group = 0; group < COUNTER_GROUP_COUNT; group++)
        if (request->tag & 1 << group)
            reading_advance(&pass->fabric->readings[port_of(pass, request)], group, &sample,
                            now_us);
    return true;
}

static void give_up_extended(struct counter_pass *pass, struct errand *errand)
{
    struct agent *agent = errand->agent;
    agent->extended_refused = true;
    agent->refused_at_us = pass->fabric->steady_us;
    if (!agent->refusal_logged) {
        pass->new_refusals++;
        pass->refusing_port = errand->ports.first;
    }
    agent->refusal_logged = true;
}

static void on_no_counters(void *context, const struct mad_request *request,
                           enum mad_failure failure)
{
    struct counter_pass *pass = context;
    struct errand *errand = errand_of(pass, request);
    bool extended = request->attribute == WIRE_PORT_COUNTERS_EXTENDED;
    if (failure == MAD_NO_ANSWER) {
        errand->went_unanswered = true;
        errand->extended_timeouts += extended;
        return;
    }
    if (extended && failure == MAD_UNSUPPORTED && !errand->extended_answered)
        give_up_extended(pass, errand);
    if (extended && errand->agent->extended_refused) {
        struct mad_request narrow = *request;
        narrow.attribute = WIRE_PORT_COUNTERS;
        mad_engine_submit(pass->engine, &narrow);
    } else if (!extended && failure != MAD_NOT_SENT && !request->port_select) {
        /* Counters on a switch's own port are optional. */
        pass->fabric->readings[errand->ports.first].wanted = false;
    }
}

/* Readings are many and visited in no order, so each is fetched while its request is under way. */
static void prefetch_reading(const struct counter_pass *pass, const struct mad_request *request)
{
    enum { CACHE_LINE_BYTES = 64 };
    const char *reading = (const char *)&pass->fabric->readings[port_of(pass, request)];
    for (size_t offset = 0; offset < sizeof(struct reading); offset += CACHE_LINE_BYTES)
        __builtin_prefetch(reading + offset, 1);
}

static bool is_wanted(void *context, const struct mad_request *request)
{
    prefetch_reading(context, request);
    const struct errand *errand = errand_of(context, request);
    return request->attribute != WIRE_PORT_COUNTERS_EXTENDED ||
           (!errand->agent->extended_refused &&
            (errand->extended_answered || errand->extended_timeouts < MAX_EXTENDED_TIMEOUTS));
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
    for (uint32_t port = ports.first; port < ports.end; port++)
        if (is_still_to_read(&pass->fabric->readings[port]))
            mad_engine_submit(pass->engine,
                              &(struct mad_request){
                                  &handler, errand->device, index, .attribute = attribute,
                                  .tag = groups, .port_select = pass->fabric->ports[port].number});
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

static struct agent *agent_for(struct counter_pass *pass, struct port_key key)
{
    struct agent *agent = g_hash_table_lookup(pass->agents, &key);
    if (!agent) {
        agent = g_new0(struct agent, 1);
        agent->key = key;
        g_hash_table_insert(pass->agents, &agent->key, agent);
    }
    if (agent->pass != pass->number)
        agent->errand = NO_INDEX;
    agent->pass = pass->number;
    if (agent->extended_refused &&
        pass->fabric->steady_us - agent->refused_at_us > REFUSAL_MEMORY_US)
        agent->extended_refused = false;
    return agent;
}

static bool is_in_focus(const struct counter_pass *pass, const struct node *node,
                        const struct port *port)
{
    if (!pass->plan->focus ||
        g_hash_table_contains(pass->plan->focus, &(struct port_key){node->guid, port->number}))
        return true;
    if (port->peer == NO_INDEX)
        return false;
    struct port_key peer = snapshot_port_key(pass->fabric, port->peer);
    return g_hash_table_contains(pass->plan->focus, &peer);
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
        pass->lid_owners[addressed->lid] > 1 ||
        silences_hold(pass->silences, agent->key, addressed->lid) ||
        pass->given_up_at_us == pass->fabric->steady_us)
        return;
    pass->lid_owners[addressed->lid] = 2;
    struct errand errand = {
        agent, mad_engine_device_at_lid(pass->engine, addressed->lid, pass->plan->service_level),
        ports};
    errand.extended_answered =
        agent->extended_tried_at_us == pass->fabric->steady_us && !agent->extended_silent_sweeps;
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

void counter_pass_add_all(struct counter_pass *pass)
{
    const struct snapshot *fabric = pass->fabric;
    pass->is_whole = true;
    /* Switches first: they have the most to give, and a pass lasts as long as its slowest agent. */
    for (const struct node *node = fabric->nodes; node < fabric->nodes + fabric->node_count; node++)
        if (node->type == NODE_SWITCH)
            counter_pass_add_port(pass, node->first_port);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (snapshot_node_of(fabric, port)->type != NODE_SWITCH)
            counter_pass_add_port(pass, port);
}

/* For each LID, how many ports claim it: 0, 1, or 2 for several. */
static uint8_t *count_lid_owners(const struct snapshot *fabric)
{
    uint8_t *owners = g_malloc0(LID_MAX_UNICAST + 1);
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        const struct port *port = &fabric->ports[index];
        if (snapshot_addressed_port(fabric, index) == index &&
            holds_lid(snapshot_node_of(fabric, index), port))
            owners[port->lid] = owners[port->lid] ? 2 : 1;
    }
    return owners;
}

/* Whoever answered at such a LID may not be the agent, so what it can do is forgotten too. */
static bool find_doubtful_lids(struct counter_pass *pass)
{
    g_autofree uint8_t *owners = count_lid_owners(pass->fabric);
    bool any = false;
    for (unsigned i = 0; i < pass->errands->len; i++) {
        const struct errand *errand = &g_array_index(pass->errands, struct errand, i);
        const struct port *port = &pass->fabric->ports[errand->ports.first];
        if (!holds_lid(&pass->fabric->nodes[port->node], port) || owners[port->lid] > 1) {
            errand->agent->capabilities_known = false;
            any = true;
        }
    }
    return any;
}

/* Returns whether the agent has gone silent. */
static bool finish_errand(struct counter_pass *pass, struct errand *errand)
{
    struct agent *agent = errand->agent;
    bool is_second_pass = agent->extended_tried_at_us == pass->fabric->steady_us;
    if (errand->extended_answered || errand->extended_timeouts)
        agent->extended_tried_at_us = pass->fabric->steady_us;
    if (errand->extended_answered)
        agent->extended_silent_sweeps = 0;
    else if (errand->extended_timeouts && !is_second_pass &&
             ++agent->extended_silent_sweeps >= MAX_EXTENDED_SILENT_SWEEPS)
        give_up_extended(pass, errand);
    if (errand->answered || !errand->went_unanswered)
        return false;
    silences_add_lid(pass->silences, agent->key, pass->fabric->ports[errand->ports.first].lid,
                     pass->plan->service_level);
    return true;
}

static gboolean is_unused(void *key, void *agent, void *pass)
{
    return ((struct agent *)agent)->pass != ((struct counter_pass *)pass)->number;
}

void counter_pass_start(struct counter_pass *pass, struct snapshot *fabric,
                        const struct counter_plan *plan)
{
    pass->number++;
    pass->plan = plan;
    pass->fabric = fabric;
    pass->errands = g_array_new(FALSE, FALSE, sizeof(struct errand));
    pass->lid_owners = count_lid_owners(fabric);
    pass->is_whole = false;
    pass->new_refusals = 0;
    mad_engine_start(pass->engine, pass);
}

struct counter_outcome counter_pass_finish(struct counter_pass *pass, struct mad_watcher watcher)
{
    g_autoptr(GArray) errands = pass->errands;
    struct counter_outcome outcome = {!mad_engine_finish(pass->engine, watcher), errands->len};
    mad_engine_forget_devices(pass->engine);
    g_free(pass->lid_owners);
    if (mad_engine_ended_early(pass->engine))
        pass->given_up_at_us = pass->fabric->steady_us;
    outcome.read_a_doubtful_lid = find_doubtful_lids(pass);

    for (unsigned i = 0; i < errands->len && !outcome.port_lost; i++)
        outcome.agents_gone_silent +=
            finish_errand(pass, &g_array_index(errands, struct errand, i));
    if (pass->is_whole) {
        g_hash_table_foreach_remove(pass->agents, is_unused, pass);
        silences_prune(pass->silences);
    }
    if (pass->new_refusals)
        g_message("%u device%s, such as %s, will not give PortCountersExtended; reading the 32-bit "
                  "counters instead",
                  pass->new_refusals, text_plural(pass->new_refusals),
                  snapshot_node_of(pass->fabric, pass->refusing_port)->name);
    return outcome;
}
