#include "sweep/walk.h"

#include "model/error.h"
#include "sweep/prefetch.h"
#include "sweep/presence.h"

/* A switch that ignores us from this many of its neighbours is not tried from the rest. */
enum { MAX_MISSES_PER_SWITCH = 3 };
/* After this many adapters fail a quick check, hosts are going down in bulk: ask their switches. */
enum { MAX_QUICK_CHECK_MISSES = 8 };

struct node_visit {
    struct mad_device *device; /* set when a switch, or our own node, is reached */
    bool answered;
    bool sought;   /* a probe is on its way to it */
    bool expanded; /* its port 0 is read, so its other ports can be */
    bool described;
    unsigned misses;
    const struct mad_device *missed_from;
};

struct port_visit {
    bool suspect;   /* its cable is to be checked in full */
    bool asked;     /* for its PortInfo */
    bool read;      /* and got it */
    bool vouched;   /* the far end shows no change, so this end has none */
    bool probed;    /* NodeInfo was sent through it */
    bool confirmed; /* NodeInfo has shown who is at the far end */
    bool new_link;
};

/* A probe that arrived at a port which we believe to have another peer. */
struct claim {
    uint32_t near, far;
    struct node_info info;
};

struct walk {
    const struct walk_plan *plan;
    struct snapshot *fabric;
    GArray *nodes, *ports; /* visits, parallel to the fabric's arrays */
    GArray *claims;
    uint32_t local; /* our own port */
    uint32_t ports_at_start;
    unsigned quick_check_misses;
};

static void ask_port(struct walk *walk, uint32_t port);
static void probe(struct walk *walk, uint32_t port);
static void expand(struct walk *walk, uint32_t node);

static struct port *port_at(const struct walk *walk, uint32_t port)
{
    return &walk->fabric->ports[port];
}

static struct node *owner_of(const struct walk *walk, uint32_t port)
{
    return &walk->fabric->nodes[port_at(walk, port)->node];
}

static struct port_visit *visit_of(const struct walk *walk, uint32_t port)
{
    return &g_array_index(walk->ports, struct port_visit, port);
}

static struct node_visit *owner_visit(const struct walk *walk, uint32_t port)
{
    return &g_array_index(walk->nodes, struct node_visit, port_at(walk, port)->node);
}

static bool is_on_switch(const struct walk *walk, uint32_t port)
{
    return owner_of(walk, port)->type == NODE_SWITCH;
}

static struct route route_through(const struct walk *walk, uint32_t port)
{
    return wire_extend_route(mad_device_route(owner_visit(walk, port)->device),
                             port_at(walk, port)->number);
}

static bool can_pass(const struct walk *walk, uint32_t port)
{
    if (mad_device_route(owner_visit(walk, port)->device)->hops >= WIRE_MAX_HOPS)
        return false;
    struct route route = route_through(walk, port);
    return !silences_hold_route(walk->plan->silences, snapshot_port_key(walk->fabric, port),
                                &route);
}

static struct mad_device *device_beyond(const struct walk *walk, uint32_t port)
{
    struct route route = route_through(walk, port);
    return mad_engine_device_on_route(walk->plan->engine, &route);
}

static void submit(struct walk *walk, struct mad_request request)
{
    mad_engine_submit(walk->plan->engine, &request);
}

/* Bad news is believed at the second asking. Returns false if this was it. */
static bool ask_again(struct walk *walk, const struct mad_request *request)
{
    struct mad_request again = *request;
    if (again.tag++)
        return false;
    submit(walk, again);
    return true;
}

static void ignore_failure(void *walk, const struct mad_request *request, enum mad_failure failure)
{
}

/* ---- Attributes that change nothing else ---- */

static bool on_detail(void *context, const struct mad_request *request, const uint8_t *payload)
{
    struct walk *walk = context;
    struct node *node = owner_of(walk, request->subject);
    if (request->attribute == WIRE_NODE_DESCRIPTION)
        node_set_description(node, (const char *)payload, WIRE_DESCRIPTION_BYTES);
    else if (request->attribute == WIRE_SWITCH_INFO)
        node->enhanced_port0 = wire_decode_switch_info(payload).enhanced_port0;
    else
        wire_decode_vendor_port_info(payload, port_at(walk, request->subject));
    return true;
}

static void ask_detail(struct walk *walk, struct mad_device *device, uint32_t port,
                       enum wire_attribute attribute)
{
    static const struct mad_handler handler = {on_detail, ignore_failure};
    bool per_port = attribute == WIRE_VENDOR_PORT_INFO;
    submit(walk, (struct mad_request){&handler, device, port, .attribute = attribute,
                                      .modifier = per_port ? port_at(walk, port)->number : 0,
                                      .effort = per_port ? MAD_ONE_PATIENT_TRY : MAD_WITH_RETRIES});
}

static void describe(struct walk *walk, struct mad_device *device, uint32_t port)
{
    if (owner_visit(walk, port)->described)
        return;
    owner_visit(walk, port)->described = true;
    ask_detail(walk, device, port, WIRE_NODE_DESCRIPTION);
    if (is_on_switch(walk, port))
        ask_detail(walk, device, port, WIRE_SWITCH_INFO);
}

/* ---- PortInfo ---- */

/* Reads a switch port now if its switch has been reached, and otherwise when it is. */
static void suspect(struct walk *walk, uint32_t port)
{
    struct port_visit *visit = visit_of(walk, port);
    visit->suspect = true;
    visit->vouched = false;
    if (visit->read && port_is_up(port_at(walk, port)) && owner_visit(walk, port)->expanded)
        probe(walk, port);
    else if (owner_visit(walk, port)->expanded)
        ask_port(walk, port);
}

static void cut(struct walk *walk, uint32_t port)
{
    uint32_t far = port_at(walk, port)->peer;
    if (far == NO_INDEX)
        return;
    /* A link that came and went within this pass was never seen up. */
    snapshot_lose_link(walk->fabric, port,
                       visit_of(walk, port)->new_link ? SNAPSHOT_LONG_AGO_US : walk->plan->wall_us);
    suspect(walk, far);
}

static void follow_up(struct walk *walk, uint32_t index, bool changed)
{
    const struct port *port = port_at(walk, index);
    struct port_visit *visit = visit_of(walk, index);
    if (changed && port->number)
        silences_remove(walk->plan->silences, snapshot_port_key(walk->fabric, index));
    if (!port->number) {
        expand(walk, port->node);
    } else if (!port_is_up(port)) {
        cut(walk, index);
    } else if (!is_on_switch(walk, index) && index != walk->local) {
        if (port->peer != NO_INDEX && changed)
            suspect(walk, port->peer);
        else if (port->peer != NO_INDEX)
            visit_of(walk, port->peer)->vouched = true;
    } else if (port->peer == NO_INDEX || changed || visit->suspect) {
        visit->suspect = true;
        probe(walk, index);
    } else {
        const struct node_visit *far = owner_visit(walk, port->peer);
        if (is_on_switch(walk, port->peer))
            visit_of(walk, port->peer)->vouched = true;
        if (!is_on_switch(walk, port->peer) || (!far->answered && !far->sought))
            probe(walk, index);
    }
}

static bool differs(const struct port *before, const struct port *after)
{
    return before->state != after->state || port_is_up(before) != port_is_up(after) ||
           before->rate.lanes != after->rate.lanes || before->rate.speed != after->rate.speed ||
           before->lid != after->lid;
}

/* PortInfo cannot show FDR10, so that is kept until the vendor's attribute says otherwise. */
static void keep_fdr10(const struct port *before, struct port *after)
{
    if (after->rate.speed != SPEED_QDR)
        return;
    after->speeds_enabled |= before->speeds_enabled & RATE_BIT(SPEED_FDR10);
    after->speeds_supported |= before->speeds_supported & RATE_BIT(SPEED_FDR10);
    if (before->rate.speed == SPEED_FDR10)
        after->rate.speed = SPEED_FDR10;
}

static bool on_port_info(void *context, const struct mad_request *request, const uint8_t *payload)
{
    struct walk *walk = context;
    uint32_t index = request->subject;
    struct port *port = port_at(walk, index), before = *port;
    bool external = port->number && is_on_switch(walk, index);
    const struct port *management = external ? port - port->number : NULL;
    if (!wire_decode_port_info(payload, management, port))
        return false;
    if (!external && port->number && port->capabilities & WIRE_PORT_HAS_EXTENDED_SPEEDS &&
        !(request->modifier & WIRE_KNOWS_EXTENDED_SPEEDS)) {
        struct mad_request again = *request;
        again.modifier |= WIRE_KNOWS_EXTENDED_SPEEDS;
        *port = before;
        submit(walk, again);
        return true;
    }

    keep_fdr10(&before, port);
    bool changed = differs(&before, port);
    if (changed && before.state == PORT_ACTIVE && request->effort != MAD_ONE_QUICK_TRY &&
        ask_again(walk, request)) {
        *port = before;
        return true;
    }
    bool looks_like_qdr = port->rate.speed == SPEED_QDR || port->rate.speed == SPEED_FDR10;
    if (port->number && looks_like_qdr && (changed || visit_of(walk, index)->suspect) &&
        wire_may_run_fdr10(owner_of(walk, index)))
        ask_detail(walk, request->device, index, WIRE_VENDOR_PORT_INFO);

    /* Whoever answered a quick check differently may be another adapter: its probe will tell. */
    if (changed && request->effort == MAD_ONE_QUICK_TRY && before.peer != NO_INDEX) {
        *port = before;
        visit_of(walk, index)->asked = false;
        suspect(walk, before.peer);
        return true;
    }
    visit_of(walk, index)->read = owner_visit(walk, index)->answered = true;
    follow_up(walk, index, changed);
    if (walk->plan->on_port_read &&
        visit_of(walk, snapshot_addressed_port(walk->fabric, index))->read)
        walk->plan->on_port_read(walk->plan->data, index);
    return true;
}

static void on_no_port_info(void *context, const struct mad_request *request,
                            enum mad_failure failure)
{
    struct walk *walk = context;
    uint32_t index = request->subject, far = port_at(walk, index)->peer;
    if (request->effort == MAD_ONE_QUICK_TRY) {
        walk->quick_check_misses++;
        visit_of(walk, index)->asked = false;
    }
    /* Without port 0 the other ports are still read, by the capabilities last known. */
    if (!port_at(walk, index)->number)
        expand(walk, port_at(walk, index)->node);
    else if (far != NO_INDEX)
        suspect(walk, far);
}

static bool is_port_info_wanted(void *context, const struct mad_request *request)
{
    const struct walk *walk = context;
    PREFETCH(port_at(walk, request->subject));
    return request->effort != MAD_ONE_QUICK_TRY ||
           walk->quick_check_misses < MAX_QUICK_CHECK_MISSES;
}

static bool has_extended_speeds(const struct walk *walk, uint32_t index)
{
    const struct port *port = port_at(walk, index);
    if (is_on_switch(walk, index))
        return port->number && (port - port->number)->capabilities & WIRE_PORT_HAS_EXTENDED_SPEEDS;
    return port->capabilities & WIRE_PORT_HAS_EXTENDED_SPEEDS ||
           (port->peer != NO_INDEX && port_at(walk, port->peer)->rate.speed >= SPEED_FDR);
}

static void ask_port_on(struct walk *walk, struct mad_device *device, uint32_t port,
                        enum mad_effort effort)
{
    static const struct mad_handler handler = {on_port_info, on_no_port_info, is_port_info_wanted};
    if (visit_of(walk, port)->asked)
        return;
    visit_of(walk, port)->asked = true;
    uint32_t announcement = has_extended_speeds(walk, port) ? WIRE_KNOWS_EXTENDED_SPEEDS : 0;
    submit(walk, (struct mad_request){&handler, device, port,
                                      .modifier = port_at(walk, port)->number | announcement,
                                      .attribute = WIRE_PORT_INFO, .effort = effort});
}

static void ask_port(struct walk *walk, uint32_t port)
{
    ask_port_on(walk, owner_visit(walk, port)->device, port, MAD_WITH_RETRIES);
}

static void expand(struct walk *walk, uint32_t node)
{
    uint32_t first = walk->fabric->nodes[node].first_port;
    owner_visit(walk, first)->expanded = true;
    for (uint32_t port = first + 1; port < node_end_port(&walk->fabric->nodes[node]); port++) {
        uint32_t far = port_at(walk, port)->peer;
        bool trusted = far != NO_INDEX && !visit_of(walk, port)->suspect;
        if (trusted && visit_of(walk, far)->asked)
            continue;
        if (trusted && !is_on_switch(walk, far) && can_pass(walk, port))
            ask_port_on(walk, device_beyond(walk, port), far, MAD_ONE_QUICK_TRY);
        else
            ask_port(walk, port);
    }
}

/* ---- NodeInfo ---- */

/* Returns the port at which the probe arrived, or NO_INDEX if the node cannot be taken in. */
static uint32_t take_in(struct walk *walk, const struct node_info *info)
{
    struct snapshot *fabric = walk->fabric;
    uint32_t index = snapshot_recall_node(fabric, info->guid);
    if (index != NO_INDEX && (fabric->nodes[index].type != info->type ||
                              fabric->nodes[index].port_count != info->port_count)) {
        /* Splitting a switch's ports changes their number. Twice in one pass, it is another node.
         */
        const struct node *old = &fabric->nodes[index];
        if (owner_visit(walk, old->first_port)->answered)
            return NO_INDEX;
        for (uint32_t port = old->first_port; port < node_end_port(old); port++)
            cut(walk, port);
        snapshot_drop_node(fabric, index);
        index = NO_INDEX;
    }
    if (index == NO_INDEX) {
        index = snapshot_add_node(fabric, info->guid, info->type, info->port_count);
        if (index == NO_INDEX)
            return NO_INDEX;
        g_array_set_size(walk->nodes, fabric->node_count);
        g_array_set_size(walk->ports, fabric->port_count);
        visit_of(walk, fabric->nodes[index].first_port)->suspect = true;
    }
    return node_port(&fabric->nodes[index], info->arrival_port);
}

static void record_identity(struct walk *walk, uint32_t port, const struct node_info *info)
{
    struct node *node = owner_of(walk, port);
    node->system_guid = info->system_guid;
    node->vendor_id = info->vendor_id;
    node->device_id = info->device_id;
    node->revision = info->revision;
    port_at(walk, node->type == NODE_SWITCH ? node->first_port : port)->guid = info->port_guid;
    owner_visit(walk, port)->answered = true;
}

static void enter_switch(struct walk *walk, uint32_t port, struct mad_device *device)
{
    const struct node *node = owner_of(walk, port);
    owner_visit(walk, port)->device = device;
    ask_port(walk, node->first_port);
    if (visit_of(walk, node->first_port)->suspect || node->absent_at_us || node->silent)
        describe(walk, device, node->first_port);
}

static void note_recabling(struct walk *walk, uint32_t port)
{
    if (port_at(walk, port)->peer == NO_INDEX)
        return;
    walk->plan->doubts->met_recabling = true;
    if (port < walk->ports_at_start)
        walk->plan->doubts->suspects[port] = true;
}

static void arrive(struct walk *walk, uint32_t near, uint32_t far, const struct node_info *info)
{
    if (port_at(walk, near)->peer != far) {
        note_recabling(walk, near);
        note_recabling(walk, far);
        cut(walk, near);
        cut(walk, far);
        snapshot_connect(walk->fabric, near, far);
        visit_of(walk, near)->new_link = visit_of(walk, far)->new_link = true;
        visit_of(walk, near)->suspect = true;
    }
    visit_of(walk, near)->confirmed = visit_of(walk, far)->confirmed = true;
    record_identity(walk, far, info);
    if (visit_of(walk, near)->suspect)
        suspect(walk, far);

    if (!is_on_switch(walk, far)) {
        struct mad_device *device = device_beyond(walk, near);
        ask_port_on(walk, device, far, MAD_WITH_RETRIES);
        describe(walk, device, far);
    } else if (!owner_visit(walk, far)->device) {
        enter_switch(walk, far, device_beyond(walk, near));
    }
}

static bool on_node_info(void *context, const struct mad_request *request, const uint8_t *payload)
{
    struct walk *walk = context;
    struct node_info info;
    if (!wire_decode_node_info(payload, &info) || !info.arrival_port)
        return false;
    uint32_t near = request->subject, known = port_at(walk, near)->peer;
    if (known != NO_INDEX && owner_of(walk, known)->guid != info.guid && ask_again(walk, request))
        return true;
    uint32_t far = take_in(walk, &info);
    /* A loopback plug leads a port to itself, which is no link. */
    if (far == NO_INDEX || far == near)
        return true;
    uint32_t rival = port_at(walk, far)->peer;
    if (rival != near && rival != NO_INDEX) {
        g_array_append_val(walk->claims, ((struct claim){near, far, info}));
        suspect(walk, rival);
    } else if (rival == near || !visit_of(walk, far)->read || port_is_up(port_at(walk, far))) {
        arrive(walk, near, far, &info);
    }
    return true;
}

static void note_miss(struct walk *walk, uint32_t near)
{
    uint32_t far = port_at(walk, near)->peer;
    if (far == NO_INDEX)
        return;
    struct node_visit *target = owner_visit(walk, far);
    target->misses += target->missed_from != owner_visit(walk, near)->device;
    target->missed_from = owner_visit(walk, near)->device;
}

static bool is_given_up(const struct walk *walk, uint32_t near)
{
    uint32_t far = port_at(walk, near)->peer;
    return far != NO_INDEX && !owner_visit(walk, far)->answered &&
           owner_visit(walk, far)->misses >= MAX_MISSES_PER_SWITCH;
}

static void on_no_node_info(void *context, const struct mad_request *request,
                            enum mad_failure failure)
{
    struct walk *walk = context;
    uint32_t near = request->subject;
    /* A cable that was spared for the misses on others is left to the silences too. */
    if (failure == MAD_NOT_SENT && !is_given_up(walk, near))
        return;
    note_miss(walk, near);
    if (near != walk->local) {
        struct route route = route_through(walk, near);
        silences_add_route(walk->plan->silences, snapshot_port_key(walk->fabric, near), &route);
    }
}

static bool is_probe_wanted(void *context, const struct mad_request *request)
{
    const struct walk *walk = context;
    return !visit_of(walk, request->subject)->confirmed && !is_given_up(walk, request->subject);
}

static void probe(struct walk *walk, uint32_t port)
{
    static const struct mad_handler handler = {on_node_info, on_no_node_info, is_probe_wanted};
    struct port_visit *visit = visit_of(walk, port);
    uint32_t far = port_at(walk, port)->peer;
    if (visit->probed || visit->confirmed)
        return;
    visit->probed = true;
    if (!can_pass(walk, port)) {
        note_miss(walk, port);
        return;
    }
    if (far != NO_INDEX)
        owner_visit(walk, far)->sought = true;
    submit(walk, (struct mad_request){&handler, owner_visit(walk, port)->device, port,
                                      .attribute = WIRE_NODE_INFO,
                                      .exit_port = port_at(walk, port)->number});
}

static bool on_own_node_info(void *context, const struct mad_request *request,
                             const uint8_t *payload)
{
    struct walk *walk = context;
    struct node_info info;
    if (!wire_decode_node_info(payload, &info))
        return false;
    if (info.type == NODE_SWITCH)
        info.arrival_port = 0;
    walk->local = take_in(walk, &info);
    if (walk->local == NO_INDEX)
        return true;
    record_identity(walk, walk->local, &info);
    if (info.type == NODE_SWITCH) {
        enter_switch(walk, walk->local, request->device);
    } else {
        owner_visit(walk, walk->local)->device = request->device;
        ask_port(walk, walk->local);
        describe(walk, request->device, walk->local);
    }
    return true;
}

/* ---- The pass ---- */

/* A rival that its own probe has confirmed means that two ports share a GUID: the first keeps it.
 */
static bool settle_claims(struct walk *walk)
{
    bool any = walk->claims->len;
    for (unsigned i = 0; i < walk->claims->len; i++) {
        const struct claim *claim = &g_array_index(walk->claims, struct claim, i);
        if (!visit_of(walk, claim->far)->confirmed)
            arrive(walk, claim->near, claim->far, &claim->info);
    }
    g_array_set_size(walk->claims, 0);
    return any;
}

/* Tries the other cables to each switch whose probe went unanswered, or found something else. */
static bool seek_unreached(struct walk *walk)
{
    bool any = false;
    for (uint32_t port = 0; port < walk->fabric->port_count; port++) {
        uint32_t far = port_at(walk, port)->peer;
        if (far != NO_INDEX && is_on_switch(walk, far) && !owner_visit(walk, far)->answered &&
            visit_of(walk, port)->read && !visit_of(walk, port)->probed &&
            owner_visit(walk, port)->expanded) {
            probe(walk, port);
            any = true;
        }
    }
    return any;
}

static bool check_sight(const struct walk *walk, GError **error)
{
    const char *name = walk->plan->port_name;
    if (walk->local == NO_INDEX || !visit_of(walk, walk->local)->read)
        return error_set(error,
                         "%s does not answer subnet management packets. QP0 may be blocked (a "
                         "virtual function, an SMP firewall, Secure Host), or the fabric may need "
                         "an M_Key (m_key_file)",
                         name);
    const struct port *port = port_at(walk, walk->local);
    if (is_on_switch(walk, walk->local))
        return true;
    if (!port_is_up(port))
        return error_set(error, "%s is down (%s): check its cable and its switch port", name,
                         physical_state_names[port->physical_state]);
    if (!visit_of(walk, walk->local)->confirmed)
        return error_set(error,
                         "the link of %s is up, but its switch does not answer. QP0 may be blocked "
                         "(an SMP firewall, Secure Host), or the fabric may need an M_Key "
                         "(m_key_file)",
                         name);
    return true;
}

static void conclude(struct walk *walk)
{
    struct snapshot *fabric = walk->fabric;
    fabric->local = snapshot_port_key(fabric, walk->local);
    for (uint32_t index = 0; index < fabric->port_count; index++) {
        struct port *port = port_at(walk, index);
        const struct node_visit *owner = owner_visit(walk, index);
        owner_of(walk, index)->silent = !owner->answered;
        if (visit_of(walk, index)->read || (visit_of(walk, index)->vouched && owner->answered))
            continue;
        bool far_end_down = port->lost_peer != NO_INDEX && visit_of(walk, port->lost_peer)->read &&
                            !port_is_up(port_at(walk, port->lost_peer));
        port->state = far_end_down ? PORT_DOWN : PORT_UNKNOWN;
        port->physical_state = PHYSICAL_UNKNOWN;
        if (port->peer == NO_INDEX)
            port->rate = (struct rate){0};
    }
    presence_settle(fabric, port_at(walk, walk->local)->node, walk->plan->wall_us);
}

/* Ends that disagree may have been read on either side of a change, so neither can vouch. */
static bool is_in_doubt(const struct port *near, const struct port *far)
{
    return near->state == PORT_UNKNOWN || near->state != far->state ||
           (near->state == PORT_ACTIVE &&
            (near->mtu_bytes != far->mtu_bytes || near->data_vls != far->data_vls));
}

bool walk_fabric(struct snapshot *fabric, const struct walk_plan *plan, GError **error)
{
    static const struct mad_handler own_handler = {on_own_node_info, ignore_failure};
    g_autoptr(GArray) nodes = g_array_new(FALSE, TRUE, sizeof(struct node_visit));
    g_autoptr(GArray) ports = g_array_new(FALSE, TRUE, sizeof(struct port_visit));
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim));
    struct walk walk = {plan, fabric, nodes, ports, claims, NO_INDEX, fabric->port_count};
    const bool *suspects = plan->doubts->suspects;
    g_array_set_size(nodes, fabric->node_count);
    g_array_set_size(ports, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t far = fabric->ports[port].peer;
        visit_of(&walk, port)->suspect =
            suspects[port] ||
            (far != NO_INDEX &&
             (suspects[far] || is_in_doubt(&fabric->ports[port], &fabric->ports[far])));
    }

    submit(&walk, (struct mad_request){&own_handler,
                                       mad_engine_device_on_route(plan->engine, &(struct route){0}),
                                       .attribute = WIRE_NODE_INFO});
    bool port_held = true;
    do
        port_held &= mad_engine_run(plan->engine, &walk, plan->watcher);
    while (port_held && (settle_claims(&walk) || seek_unreached(&walk)));
    mad_engine_forget_devices(plan->engine);

    if (!port_held)
        return error_set(error, "%s vanished during a sweep", plan->port_name);
    if (!check_sight(&walk, error))
        return false;
    conclude(&walk);
    return true;
}
