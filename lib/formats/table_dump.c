#include "formats/table_dump.h"

#include "formats/scan.h"
#include "formats/text_file.h"
#include "model/error.h"

#include <string.h>

struct reader {
    const struct snapshot *fabric;
    struct tables *tables;
    unsigned tables_seen, tables_kept;
    GHashTable *port_by_guid;
    bool owner_checked[TABLE_LID_COUNT];
    struct text_file *file;

    /* The table being read. */
    enum { OUTSIDE, IN_UNICAST, IN_MULTICAST } place;
    uint64_t guid;
    unsigned first_lid, last_lid, next_lid, entries;
    uint8_t exits[TABLE_LID_COUNT];
};

static void keep_table(struct reader *reader, unsigned end_lid)
{
    bool was_open = reader->place == IN_UNICAST;
    uint32_t node = snapshot_find_node(reader->fabric, reader->guid);
    reader->place = OUTSIDE;
    if (!was_open || node == NO_INDEX || reader->fabric->nodes[node].type != NODE_SWITCH ||
        end_lid == reader->first_lid)
        return;
    unsigned size = reader->next_lid - reader->first_lid;
    struct forwarding_table *table = forwarding_table_new(reader->first_lid, end_lid, size);
    memcpy(table->exits, reader->exits + reader->first_lid, size);
    tables_add(reader->tables, reader->guid, table, NULL);
    reader->tables_kept++;
}

/* The tools print the range in hexadecimal with "0x", and OpenSM in decimal. */
static bool scan_lid(const char **at, unsigned *lid)
{
    uint64_t value = 0;
    bool found = scan_text(at, "0x") ? scan_hex(at, UINT16_MAX, &value)
                                     : scan_decimal(at, UINT16_MAX, &value);
    *lid = MIN(value, LID_MAX_UNICAST);
    return found;
}

static bool read_heading(struct reader *reader, const char *at, GError **error)
{
    keep_table(reader, reader->next_lid);
    const char *guid = strcasestr(at, "guid");
    if (!scan_text(&at, "[") || !scan_lid(&at, &reader->first_lid) || !scan_text(&at, "-") ||
        !scan_lid(&at, &reader->last_lid) || reader->last_lid < reader->first_lid || !guid ||
        !scan_text(&guid, "guid") || !scan_guid(&guid, &reader->guid))
        return !reader->file->line_ended ||
               text_file_fail(reader->file, error,
                              "expected \"Unicast lids [FIRST-LAST] of switch ... guid 0x...\"");
    if (tables_find(reader->tables, reader->guid))
        return text_file_fail(reader->file, error,
                              "a second table for switch " GUID_FORMAT "; give only one dump",
                              reader->guid);
    reader->place = IN_UNICAST;
    reader->next_lid = reader->first_lid;
    reader->entries = 0;
    reader->tables_seen++;
    return true;
}

/* Against a topology from another time, sound tables would look broken. */
static bool check_owner(struct reader *reader, unsigned lid, const char *rest, GError **error)
{
    const char *at = reader->owner_checked[lid] ? NULL : strcasestr(rest, "portguid");
    uint64_t guid;
    if (!at || !scan_text(&at, "portguid") || !scan_guid(&at, &guid))
        return true;
    reader->owner_checked[lid] = true;
    const struct port *port = g_hash_table_lookup(reader->port_by_guid, GUID_KEY(guid));
    return !port || port_owns_lid(port, lid) ||
           text_file_fail(reader->file, error,
                          "%s has LID %u here, but %u in the topology; take both at the same time",
                          reader->fabric->nodes[port->node].name, lid, port->lid);
}

static bool read_entry(struct reader *reader, const char *at, GError **error)
{
    uint64_t lid, exit;
    /* A last line that is cut short may have lost a digit. */
    if (reader->place == IN_MULTICAST || !reader->file->line_ended)
        return true;
    if (reader->place == OUTSIDE)
        return text_file_fail(reader->file, error,
                              "a route with no \"Unicast lids\" line above it");
    if (!scan_hex(&at, UINT16_MAX, &lid) || !scan_decimal(&at, TABLE_NO_ROUTE, &exit) ||
        g_ascii_isalnum(*at))
        return text_file_fail(reader->file, error, "expected a LID and a port, as \"0x0012 003\"");
    if (lid < reader->next_lid || lid > reader->last_lid)
        return text_file_fail(reader->file, error,
                              "LID %#x is out of order, or outside its table's range",
                              (unsigned)lid);
    memset(reader->exits + reader->next_lid, TABLE_NO_ROUTE, lid - reader->next_lid);
    reader->exits[lid] = exit;
    reader->next_lid = lid + 1;
    reader->entries++;
    return check_owner(reader, lid, at, error);
}

static bool read_line(struct reader *reader, const char *at, GError **error)
{
    uint64_t count;
    if (scan_text(&at, "0x"))
        return read_entry(reader, at, error);
    if (scan_text(&at, "Unicast lids"))
        return read_heading(reader, at, error);
    if (scan_text(&at, "Multicast mlids")) {
        keep_table(reader, reader->next_lid);
        reader->place = IN_MULTICAST;
    } else if (scan_decimal(&at, UINT32_MAX, &count)) {
        bool counts_entries = scan_text(&at, "valid");
        if (reader->place != IN_UNICAST || !scan_text(&at, "lids dumped"))
            return true;
        if (counts_entries && count != reader->entries)
            return text_file_fail(reader->file, error,
                                  "the table that ends here has %u of its %" PRIu64 " routes",
                                  reader->entries, count);
        keep_table(reader, reader->last_lid + 1);
    }
    return true;
}

static bool read_file(struct reader *reader, const char *path, GError **error)
{
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, TEXT_FILE_LARGE_MIB, error))
        return false;
    reader->file = &file;
    for (const char *line; (line = text_file_next_line(&file));)
        if (!read_line(reader, line, error))
            return false;
    keep_table(reader, reader->next_lid);
    return true;
}

static bool read_directory(struct reader *reader, const char *path, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (*name != '.' && g_file_test(file, G_FILE_TEST_IS_REGULAR) &&
            !read_file(reader, file, error))
            return false;
    }
    return directory;
}

struct tables *table_dump_load(const char *path, const struct snapshot *fabric, GError **error)
{
    g_autoptr(Tables) tables = tables_new();
    g_autoptr(GHashTable) port_by_guid = guid_table_new(NULL);
    for (struct port *port = fabric->ports; port < fabric->ports + fabric->port_count; port++)
        if (port->guid && port_has_lid(port))
            g_hash_table_insert(port_by_guid, GUID_KEY(port->guid), port);
    g_autofree struct reader *reader = g_new0(struct reader, 1);
    reader->fabric = fabric;
    reader->tables = tables;
    reader->port_by_guid = port_by_guid;

    if (!(g_file_test(path, G_FILE_TEST_IS_DIR) ? read_directory : read_file)(reader, path, error))
        return NULL;
    if (reader->tables_kept)
        return g_steal_pointer(&tables);
    error_set(error, "%s: %s", path,
              reader->tables_seen
                  ? "no table here has routes for a switch of this fabric"
                  : "no forwarding table; expected the output of ibroute or dump_fts");
    return NULL;
}
