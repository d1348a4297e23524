/* The unicast forwarding tables of a fabric's switches. Counted, and immutable once shared. */
#pragma once

#include "model/guid.h"
#include "model/port.h"

/* In place of a port's number. The first is the wire's own. */
enum { TABLE_NO_ROUTE = 255, TABLE_UNKNOWN = 256 };
enum { TABLE_LID_COUNT = LID_MAX_UNICAST + 1 };

struct forwarding_table {
    uint32_t first_lid, end_lid; /* nothing is known outside this range */
    uint32_t size;               /* LIDs in the range that come after these have no route */
    uint8_t exits[];             /* from first_lid */
};

/* Counted. Every LID of the range starts with no route. */
struct forwarding_table *forwarding_table_new(unsigned first_lid, unsigned end_lid, unsigned size);
void forwarding_table_unref(struct forwarding_table *table); /* accepts NULL */

/* The port by which a LID leaves, TABLE_NO_ROUTE or TABLE_UNKNOWN. NULL is a table not read. */
static inline unsigned forwarding_table_exit(const struct forwarding_table *table, unsigned lid)
{
    if (!table || lid < table->first_lid || lid >= table->end_lid)
        return TABLE_UNKNOWN;
    return lid - table->first_lid < table->size ? table->exits[lid - table->first_lid]
                                                : TABLE_NO_ROUTE;
}

struct tables;

struct tables *tables_new(void);
struct tables *tables_ref(const struct tables *tables);
void tables_unref(struct tables *tables); /* accepts NULL */

typedef struct tables Tables;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tables, tables_unref)

/* Takes over the table. If `earlier`, which may be NULL, has an equal one, the two share it. */
void tables_add(struct tables *tables, uint64_t switch_guid, struct forwarding_table *table,
                const struct tables *earlier);

/* Borrowed; NULL if the switch's table was not read. */
const struct forwarding_table *tables_find(const struct tables *tables, uint64_t switch_guid);

struct table_changes {
    uint64_t moved_routes; /* entries that name a port in both, but not the same one */
    unsigned switches;
};

struct table_changes tables_compare(const struct tables *before, const struct tables *now);
