#include "sweep/table_pass.h"

#include "sweep/errands.h"

#include <string.h>

struct errand {
    struct table_pass *pass;
    uint64_t guid;
    struct forwarding_table *table; /* from when its size is known until it is whole */
    unsigned filled;
    bool done;
};

struct table_pass {
    unsigned first_lid, end_lid;
    struct tables *tables, *earlier;
    GArray *errands;
    GQueue waiting;
};

static void clear_errand(void *errand)
{
    forwarding_table_unref(((struct errand *)errand)->table);
}

struct table_pass *table_pass_new(const struct snapshot *fabric, unsigned lid,
                                  const struct tables *earlier)
{
    struct table_pass *pass = g_new(struct table_pass, 1);
    unsigned first_lid = lid - lid % WIRE_LIDS_PER_BLOCK;
    *pass = (struct table_pass){
        .first_lid = first_lid,
        .end_lid = lid == TABLE_PASS_ALL_LIDS ? TABLE_LID_COUNT : first_lid + WIRE_LIDS_PER_BLOCK,
        .tables = tables_new(),
        .earlier = earlier ? tables_ref(earlier) : NULL,
        .errands = g_array_new(FALSE, FALSE, sizeof(struct errand)),
    };
    g_array_set_clear_func(pass->errands, clear_errand);
    for (uint32_t node = 0; node < fabric->node_count; node++)
        if (fabric->nodes[node].type == NODE_SWITCH)
            g_array_append_val(pass->errands, ((struct errand){pass, fabric->nodes[node].guid}));
    for (unsigned i = 0; i < pass->errands->len; i++)
        g_queue_push_tail(&pass->waiting, &g_array_index(pass->errands, struct errand, i));
    return pass;
}

void table_pass_free(struct table_pass *pass)
{
    if (!pass)
        return;
    g_queue_clear(&pass->waiting);
    g_array_unref(pass->errands);
    tables_unref(pass->tables);
    tables_unref(pass->earlier);
    g_free(pass);
}

static bool next(void *pointer, const struct snapshot *fabric, struct errand_step *step)
{
    const struct errand *errand = pointer;
    *step = (struct errand_step){snapshot_find_port(fabric, (struct port_key){errand->guid}),
                                 WIRE_SWITCH_INFO};
    if (errand->table) {
        step->attribute = WIRE_FORWARDING_TABLE;
        step->modifier = (errand->table->first_lid + errand->filled) / WIRE_LIDS_PER_BLOCK;
    }
    return !errand->done && step->port != NO_INDEX;
}

static void take(void *pointer, const struct snapshot *fabric, const uint8_t *payload)
{
    struct errand *errand = pointer;
    struct table_pass *pass = errand->pass;
    if (errand->table) {
        unsigned count = MIN(errand->table->size - errand->filled, WIRE_LIDS_PER_BLOCK);
        memcpy(errand->table->exits + errand->filled, payload, count);
        errand->filled += count;
    } else {
        struct switch_info info = wire_decode_switch_info(payload);
        /* The other kind, a random forwarding table, is one that we cannot read. */
        errand->done = !info.has_linear_table;
        if (errand->done)
            return;
        unsigned end_lid = CLAMP(info.table_size, pass->first_lid, pass->end_lid);
        errand->table =
            forwarding_table_new(pass->first_lid, pass->end_lid, end_lid - pass->first_lid);
    }
    errand->done = errand->filled == errand->table->size;
    if (errand->done)
        tables_add(pass->tables, errand->guid, g_steal_pointer(&errand->table), pass->earlier);
}

struct tables *table_pass_run(struct table_pass *pass, struct mad_engine *smp_engine,
                              const struct snapshot *fabric, struct mad_watcher watcher)
{
    static const struct errand_ops ops = {next, take};
    errands_run(smp_engine, fabric, &ops, &pass->waiting, watcher);
    return pass->waiting.length ? NULL : tables_ref(pass->tables);
}
