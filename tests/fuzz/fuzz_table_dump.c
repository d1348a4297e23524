#include "formats/table_dump.h"
#include "fuzz.h"

/* The seeds are tables of this fabric. */
static struct snapshot *make_fabric(void)
{
    struct snapshot *fabric = snapshot_new();
    for (unsigned guid = 1; guid <= 2; guid++) {
        uint32_t node = snapshot_add_node(fabric, guid, NODE_SWITCH, 4);
        fabric->ports[fabric->nodes[node].first_port].lid = guid;
    }
    snapshot_seal(fabric, 0);
    return fabric;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(Snapshot) fabric = make_fabric();
    g_autoptr(Tables) tables = table_dump_load(fuzz_file(data, size), fabric, &error);
    fuzz_check_outcome(tables, error);
    if (tables)
        g_assert(tables_find(tables, 1) || tables_find(tables, 2));
    return 0;
}
