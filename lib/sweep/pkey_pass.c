#include "sweep/pkey_pass.h"

#include "sweep/errands.h"

/* Real tables have up to 128 slots. One that claims more than this is left unknown. */
enum { MAX_SLOTS = 1024 };

struct errand {
    struct link_pkeys *link;
    enum { ASK_ENFORCEMENT, ASK_SIZE, ASK_KEYS, DONE } stage;
    enum pkey_end end;
    unsigned slots, slots_read;
};

struct pkey_pass {
    GArray *links;
    struct errand *errands;
    GQueue waiting;
};

static bool is_active_on_a_switch(const struct snapshot *fabric, uint32_t port)
{
    return port != NO_INDEX && snapshot_is_host_port(fabric, port) &&
           fabric->ports[port].state == PORT_ACTIVE && fabric->ports[port].peer != NO_INDEX &&
           snapshot_node_of(fabric, fabric->ports[port].peer)->type == NODE_SWITCH;
}

struct pkey_pass *pkey_pass_new(const struct snapshot *fabric)
{
    struct pkey_pass *pass = g_new0(struct pkey_pass, 1);
    pass->links = link_pkeys_list_new();
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (is_active_on_a_switch(fabric, port))
            link_pkeys_list_add(pass->links, snapshot_port_key(fabric, port));
    pass->errands = g_new(struct errand, pass->links->len);
    for (unsigned i = 0; i < pass->links->len; i++) {
        pass->errands[i] = (struct errand){&g_array_index(pass->links, struct link_pkeys, i),
                                           .end = PKEY_AT_SWITCH};
        g_queue_push_tail(&pass->waiting, &pass->errands[i]);
    }
    return pass;
}

void pkey_pass_free(struct pkey_pass *pass)
{
    if (!pass)
        return;
    g_queue_clear(&pass->waiting);
    g_array_unref(pass->links);
    g_free(pass->errands);
    g_free(pass);
}

static bool next(void *pointer, const struct snapshot *fabric, struct errand_step *step)
{
    const struct errand *errand = pointer;
    uint32_t host = snapshot_find_port(fabric, errand->link->host);
    if (errand->stage == DONE || !is_active_on_a_switch(fabric, host))
        return false;
    bool at_switch = errand->end == PKEY_AT_SWITCH;
    uint32_t port = at_switch ? fabric->ports[host].peer : host;
    uint32_t number = at_switch ? fabric->ports[port].number : 0;
    if (errand->stage == ASK_ENFORCEMENT)
        *step = (struct errand_step){port, WIRE_PORT_INFO, number};
    else if (errand->stage == ASK_SIZE)
        *step = (struct errand_step){port, at_switch ? WIRE_SWITCH_INFO : WIRE_NODE_INFO};
    else
        *step = (struct errand_step){port, WIRE_PKEY_TABLE,
                                     number << 16 | errand->slots_read / WIRE_PKEYS_PER_BLOCK};
    return true;
}

/* The snapshot has this too, but may have read it minutes ago. */
static void take_enforcement(struct errand *errand, const uint8_t *payload)
{
    struct port port = {0};
    wire_decode_port_info(payload, NULL, &port);
    bool enforces = port.enforces_pkey_inbound || port.enforces_pkey_outbound;
    if (!enforces)
        errand->link->state = PKEYS_NOT_ENFORCED;
    errand->stage = enforces ? ASK_SIZE : DONE;
}

static void take_size(struct errand *errand, const uint8_t *payload)
{
    struct node_info info;
    if (errand->end == PKEY_AT_SWITCH)
        errand->slots = wire_decode_switch_info(payload).pkey_slots;
    else
        errand->slots =
            wire_decode_node_info(payload, &info) && info.guid == errand->link->host.guid
                ? info.pkey_slots
                : 0;
    if (!errand->slots && errand->end == PKEY_AT_SWITCH)
        errand->link->state = PKEYS_NOT_ENFORCED;
    errand->slots_read = 0;
    errand->stage = errand->slots && errand->slots <= MAX_SLOTS ? ASK_KEYS : DONE;
}

static void take_keys(struct errand *errand, const uint8_t *payload)
{
    for (unsigned i = 0; i < WIRE_PKEYS_PER_BLOCK && errand->slots_read < errand->slots; i++) {
        uint16_t key = wire_decode_pkey(payload, i);
        if (key & PKEY_BASE_MASK)
            g_array_append_val(errand->link->keys[errand->end], key);
        errand->slots_read++;
    }
    if (errand->slots_read < errand->slots)
        return;
    if (errand->end == PKEY_AT_HOST)
        errand->link->state = PKEYS_READ;
    errand->stage = errand->end == PKEY_AT_HOST ? DONE : ASK_SIZE;
    errand->end = PKEY_AT_HOST;
}

static void take(void *pointer, const struct snapshot *fabric, const uint8_t *payload)
{
    struct errand *errand = pointer;
    if (errand->stage == ASK_ENFORCEMENT)
        take_enforcement(errand, payload);
    else if (errand->stage == ASK_SIZE)
        take_size(errand, payload);
    else
        take_keys(errand, payload);
}

GArray *pkey_pass_run(struct pkey_pass *pass, struct mad_engine *smp_engine,
                      const struct snapshot *fabric, struct mad_watcher watcher)
{
    static const struct errand_ops ops = {next, take};
    errands_run(smp_engine, fabric, &ops, &pass->waiting, watcher);
    return pass->waiting.length ? NULL : g_array_ref(pass->links);
}
