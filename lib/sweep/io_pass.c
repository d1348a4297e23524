#include "sweep/io_pass.h"

#include "mad/io_wire.h"

static const int64_t REPEAT_AFTER_US = G_TIME_SPAN_HOUR;
/* After the first pass, which asks all, so that an hourly round is spread over many sweeps. */
enum { MAX_NODES_A_PASS = 32 };
/* Any host can claim tens of thousands, which would hold up the sweep. */
enum { MAX_SERVICES_A_UNIT = 1024 };

struct io_pass {
    struct mad_engine *engine;
    GHashTable
        *asked_at_us; /* by the GUID of each node that advertises; NULL before the first pass */
};

/* One node's part in a pass. */
struct inquiry {
    uint32_t node;
    struct io_unit *unit;
    unsigned service_count;
    bool has_failed;
};

struct round {
    struct mad_engine *engine;
    GArray *inquiries;
};

struct io_pass *io_pass_new(struct mad_engine *engine)
{
    struct io_pass *pass = g_new(struct io_pass, 1);
    *pass = (struct io_pass){engine};
    return pass;
}

void io_pass_free(struct io_pass *pass)
{
    g_clear_pointer(&pass->asked_at_us, g_hash_table_unref);
    g_free(pass);
}

static struct inquiry *inquiry_of(const struct round *round, const struct mad_request *request)
{
    return &g_array_index(round->inquiries, struct inquiry, request->subject);
}

/* The tag is how many services the controller has. */
static void follow_up(const struct round *round, const struct mad_request *request,
                      enum io_attribute attribute, uint32_t modifier, unsigned service_count)
{
    struct mad_request next = *request;
    next.attribute = attribute;
    next.modifier = modifier;
    next.tag = service_count;
    next.effort = MAD_WITH_RETRIES;
    mad_engine_submit(round->engine, &next);
}

/* One range at a time, which keeps the services in order. */
static void ask_services(const struct round *round, const struct mad_request *request,
                         unsigned slot, unsigned first, unsigned count)
{
    if (first >= count)
        return;
    struct io_range range = {slot, first, MIN(first + IO_SERVICES_AT_A_TIME, count) - 1};
    follow_up(round, request, IO_SERVICE_ENTRIES, io_wire_encode_range(range), count);
}

static bool on_reply(void *round, const struct mad_request *request, const uint8_t *payload)
{
    struct inquiry *inquiry = inquiry_of(round, request);
    struct io_unit *unit = inquiry->unit;
    if (request->attribute == IO_UNIT_INFO) {
        unit->slot_count = io_wire_slot_count(payload);
        for (unsigned slot = 1; slot <= unit->slot_count; slot++)
            if (io_wire_slot_is_filled(payload, slot))
                follow_up(round, request, IO_CONTROLLER_PROFILE, slot, 0);
    } else if (request->attribute == IO_CONTROLLER_PROFILE) {
        unsigned count = io_wire_add_controller(payload, request->modifier, unit);
        inquiry->has_failed |= (inquiry->service_count += count) > MAX_SERVICES_A_UNIT;
        ask_services(round, request, request->modifier, 0, count);
    } else {
        struct io_range range = io_wire_decode_range(request->modifier);
        io_wire_add_services(payload, range, unit);
        ask_services(round, request, range.slot, range.last + 1, request->tag);
    }
    return true;
}

static void on_failure(void *round, const struct mad_request *request, enum mad_failure failure)
{
    inquiry_of(round, request)->has_failed = true;
}

static bool is_wanted(void *round, const struct mad_request *request)
{
    return !inquiry_of(round, request)->has_failed;
}

enum advertisement { ADVERTISEMENT_UNKNOWN, ADVERTISEMENT_NONE, ADVERTISEMENT_MADE };

/* Sets the LID at which the node can be asked, if there is one. */
static enum advertisement advertisement_of(const struct snapshot *fabric, const struct node *node,
                                           uint16_t *lid)
{
    enum advertisement found = ADVERTISEMENT_UNKNOWN;
    uint32_t end = node->type == NODE_SWITCH ? node->first_port + 1 : node_end_port(node);
    for (const struct port *port = &fabric->ports[node->first_port]; port < &fabric->ports[end];
         port++) {
        bool advertises = port->capabilities & WIRE_PORT_HAS_DEVICE_MANAGEMENT;
        if (port->known & PORT_KNOWS_CAPABILITIES)
            found = MAX(found, advertises ? ADVERTISEMENT_MADE : ADVERTISEMENT_NONE);
        if (advertises && port_has_lid(port) && (!port->number || port->state == PORT_ACTIVE) &&
            !node->silent && !node->excluded)
            *lid = port->lid;
    }
    return found;
}

static void start_inquiry(struct round *round, uint32_t node, uint16_t lid, uint8_t service_level)
{
    static const struct mad_handler handler = {on_reply, on_failure, is_wanted};
    struct mad_device *device =
        mad_engine_agent_at_lid(round->engine, WIRE_CLASS_DEVICE_MANAGEMENT, lid, service_level);
    /* Many ports advertise it and never answer, so the first query is not repeated. */
    mad_engine_submit(round->engine, &(struct mad_request){&handler, device, round->inquiries->len,
                                                           .attribute = IO_UNIT_INFO,
                                                           .effort = MAD_ONE_PATIENT_TRY});
    struct inquiry inquiry = {node, io_unit_new()};
    g_array_append_val(round->inquiries, inquiry);
}

static void start_inquiries(struct io_pass *pass, struct round *round, struct snapshot *fabric,
                            uint8_t service_level)
{
    g_autoptr(GHashTable) before = pass->asked_at_us;
    pass->asked_at_us = guid_table_new(g_free);
    for (uint32_t index = 0; index < fabric->node_count; index++) {
        struct node *node = &fabric->nodes[index];
        uint16_t lid = 0;
        enum advertisement advertisement = advertisement_of(fabric, node, &lid);
        if (advertisement == ADVERTISEMENT_NONE)
            node_set_io_unit(node, NULL);
        if (advertisement != ADVERTISEMENT_MADE)
            continue;
        node->io_unit_known = node->io_unit;
        const int64_t *asked_at_us =
            before ? g_hash_table_lookup(before, GUID_KEY(node->guid)) : NULL;
        bool is_due = !asked_at_us || fabric->steady_us - *asked_at_us >= REPEAT_AFTER_US;
        if (is_due && lid && (!before || round->inquiries->len < MAX_NODES_A_PASS)) {
            start_inquiry(round, index, lid, service_level);
            asked_at_us = &fabric->steady_us;
        }
        if (asked_at_us)
            g_hash_table_insert(pass->asked_at_us, GUID_KEY(node->guid),
                                g_memdup2(asked_at_us, sizeof *asked_at_us));
    }
}

void io_pass_run(struct io_pass *pass, struct snapshot *fabric, uint8_t service_level,
                 struct mad_watcher watcher)
{
    g_autoptr(GArray) inquiries = g_array_new(FALSE, FALSE, sizeof(struct inquiry));
    struct round round = {pass->engine, inquiries};
    start_inquiries(pass, &round, fabric, service_level);
    if (!inquiries->len)
        return;
    mad_engine_run(pass->engine, &round, watcher);
    mad_engine_forget_devices(pass->engine);
    for (unsigned i = 0; i < inquiries->len; i++) {
        const struct inquiry *inquiry = &g_array_index(inquiries, struct inquiry, i);
        if (inquiry->has_failed)
            io_unit_unref(inquiry->unit);
        else
            node_set_io_unit(&fabric->nodes[inquiry->node], inquiry->unit);
    }
}
