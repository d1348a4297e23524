/*
 * Reads `ibnetdiscover -p`, which has a line for each port, linked or not:
 *
 *     SW 19  6 0x0002c90300b00000 4x QDR - CA 196 1 0x0002c90300c00011 ( 'leaf1' - 'node1 HCA-1' )
 *     SW 19  5 0x0002c90300b00000 4x SDR                                 'leaf1'
 *
 * It gives neither node GUIDs nor port counts. So a port's GUID stands for its node's, which makes
 * each port of an adapter a node, and a node has as many ports as its highest that is listed.
 */
#include "formats/readers.h"
#include "formats/scan.h"

#include <string.h>

struct end {
    uint64_t guid, lid, number;
    uint8_t type;
};

struct entry {
    struct end near, far; /* far.type is 0 if there is no link */
    struct rate rate;
    const char *description;
    size_t description_length;
    unsigned line;
};

static bool scan_end(const char **at, struct end *end)
{
    return scan_node_type(at, &end->type) && scan_decimal(at, UINT16_MAX, &end->lid) &&
           scan_decimal(at, NODE_MAX_PORTS, &end->number) && scan_text(at, "0x") &&
           scan_hex(at, UINT64_MAX, &end->guid);
}

static bool parse_entry(const char *at, struct entry *entry)
{
    if (!scan_end(&at, &entry->near) || !scan_rate(&at, &entry->rate))
        return false;
    bool is_linked = scan_text(&at, "-");
    if (is_linked && !(scan_end(&at, &entry->far) && scan_text(&at, "(")))
        return false;
    if (!scan_text(&at, "'") || !g_str_has_suffix(at, is_linked ? ")" : "'"))
        return false;
    const char *close = is_linked ? strstr(at, "' - '") : strrchr(at, '\'');
    if (!close)
        return false;
    entry->description = at;
    entry->description_length = close - at;
    return true;
}

static bool add_entry(struct draft *draft, const struct entry *entry, unsigned port_count,
                      GError **error)
{
    struct snapshot *snapshot = draft->snapshot;
    const struct end *near = &entry->near;
    const struct node identity = {.guid = near->guid, .type = near->type, .port_count = port_count};
    draft->file->line = entry->line;
    if (snapshot_recall_node(snapshot, near->guid) == NO_INDEX &&
        draft_add_node(draft, &identity, entry->description, entry->description_length, error) ==
            NO_INDEX)
        return false;
    uint32_t port = draft_find_port(draft, (struct port_key){near->guid, near->number}, error);
    if (port == NO_INDEX)
        return false;

    struct port *addressed = &snapshot->ports[snapshot_addressed_port(snapshot, port)];
    addressed->guid = near->guid;
    addressed->lid = near->lid;
    /* A port with no link shows a rate too, which means nothing. */
    if (!entry->far.type)
        return true;
    snapshot->ports[port].rate = entry->rate;
    return draft_claim_link(draft, port, (struct port_key){entry->far.guid, entry->far.number},
                            error);
}

bool port_report_recognise(const char *line)
{
    struct end end;
    return scan_end(&line, &end);
}

bool port_report_read(struct draft *draft, GError **error)
{
    struct text_file *file = draft->file;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    g_autoptr(GHashTable) port_counts = guid_table_new(NULL);
    for (const char *line; (line = text_file_next_line(file));) {
        if (!port_report_recognise(line))
            continue;
        struct entry entry = {.line = file->line};
        if (!parse_entry(line, &entry))
            return text_file_fail(file, error,
                                  "expected a rate, any far end and the names in quotes; the line "
                                  "is truncated or damaged");
        if (entries->len == SNAPSHOT_MAX_PORTS)
            return text_file_fail(file, error, "past the limit of %d ports", SNAPSHOT_MAX_PORTS);
        g_array_append_val(entries, entry);
        void *key = GUID_KEY(entry.near.guid);
        if (entry.near.number > GPOINTER_TO_UINT(g_hash_table_lookup(port_counts, key)))
            g_hash_table_insert(port_counts, key, GUINT_TO_POINTER(entry.near.number));
    }
    for (unsigned i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        void *port_count = g_hash_table_lookup(port_counts, GUID_KEY(entry->near.guid));
        if (!add_entry(draft, entry, GPOINTER_TO_UINT(port_count), error))
            return false;
    }
    return draft_require_links(draft, error);
}
