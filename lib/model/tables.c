#include "model/tables.h"

#include <string.h>

struct tables {
    GHashTable *by_guid;
};

struct forwarding_table *forwarding_table_new(unsigned first_lid, unsigned end_lid, unsigned size)
{
    struct forwarding_table *table = g_atomic_rc_box_alloc(sizeof *table + size);
    *table = (struct forwarding_table){first_lid, end_lid, size};
    memset(table->exits, TABLE_NO_ROUTE, size);
    return table;
}

void forwarding_table_unref(struct forwarding_table *table)
{
    if (table)
        g_atomic_rc_box_release(table);
}

struct tables *tables_new(void)
{
    struct tables *tables = g_atomic_rc_box_new(struct tables);
    tables->by_guid = guid_table_new((GDestroyNotify)forwarding_table_unref);
    return tables;
}

struct tables *tables_ref(const struct tables *tables)
{
    return g_atomic_rc_box_acquire((struct tables *)tables);
}

static void clear(void *tables)
{
    g_hash_table_unref(((struct tables *)tables)->by_guid);
}

void tables_unref(struct tables *tables)
{
    if (tables)
        g_atomic_rc_box_release_full(tables, clear);
}

void tables_add(struct tables *tables, uint64_t switch_guid, struct forwarding_table *table,
                const struct tables *earlier)
{
    const struct forwarding_table *old = earlier ? tables_find(earlier, switch_guid) : NULL;
    if (old && old->size == table->size && memcmp(old, table, sizeof *old + old->size) == 0) {
        forwarding_table_unref(table);
        table = g_atomic_rc_box_acquire((struct forwarding_table *)old);
    }
    g_hash_table_insert(tables->by_guid, GUID_KEY(switch_guid), table);
}

const struct forwarding_table *tables_find(const struct tables *tables, uint64_t switch_guid)
{
    return g_hash_table_lookup(tables->by_guid, GUID_KEY(switch_guid));
}

static unsigned count_moved(const struct forwarding_table *old, const struct forwarding_table *now)
{
    unsigned moved = 0;
    for (unsigned i = 0; old != now && i < now->size; i++) {
        unsigned was = forwarding_table_exit(old, now->first_lid + i);
        moved += was < TABLE_NO_ROUTE && now->exits[i] != TABLE_NO_ROUTE && now->exits[i] != was;
    }
    return moved;
}

struct table_changes tables_compare(const struct tables *before, const struct tables *now)
{
    struct table_changes changes = {0};
    GHashTableIter all;
    g_hash_table_iter_init(&all, now->by_guid);
    for (void *guid, *table; g_hash_table_iter_next(&all, &guid, &table);) {
        unsigned moved = count_moved(g_hash_table_lookup(before->by_guid, guid), table);
        changes.moved_routes += moved;
        changes.switches += moved > 0;
    }
    return changes;
}
