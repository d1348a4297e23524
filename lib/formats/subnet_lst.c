/*
 * Reads OpenSM's subnet.lst and ibdiagnet2.lst, which have a line for each end of each link. All
 * numbers are hexadecimal:
 *
 *     { SW Ports:24 SystemGUID:G NodeGUID:G PortGUID:G VenID:0002C9 DevID:C738 Rev:A1 {leaf1}
 *       LID:0002 PN:0A } { CA Ports:02 ... PN:01 } PHY=4x LOG=ACT SPD=14
 *
 * A node is taken from where it is the near end, since the far end's IDs can be wrong.
 */
#include "formats/readers.h"
#include "formats/scan.h"
#include "model/text.h"

#include <string.h>

struct end {
    struct node node;
    const char *description;
    size_t description_length;
    uint64_t port_guid, lid, number;
};

static bool scan_field(const char **at, const char *name, uint64_t maximum, uint64_t *value)
{
    return scan_text(at, name) && scan_hex(at, maximum, value);
}

static bool scan_start(const char **at, uint8_t *type)
{
    if (!scan_text(at, "{") || !scan_node_type(at, type))
        return false;
    scan_text(at, "-SM");
    return scan_text(at, "Ports:");
}

static bool scan_end(const char **at, struct end *end)
{
    struct node *node = &end->node;
    uint64_t port_count, vendor, device, revision;
    if (!scan_start(at, &node->type) || !scan_hex(at, UINT8_MAX, &port_count) ||
        !scan_field(at, "SystemGUID:", UINT64_MAX, &node->system_guid) ||
        !scan_field(at, "NodeGUID:", UINT64_MAX, &node->guid) ||
        !scan_field(at, "PortGUID:", UINT64_MAX, &end->port_guid) ||
        !scan_field(at, "VenID:", UINT32_MAX, &vendor) ||
        !scan_field(at, "DevID:", UINT32_MAX, &device) ||
        !scan_field(at, "Rev:", UINT32_MAX, &revision) || !scan_text(at, "{"))
        return false;
    node->port_count = port_count;
    node->vendor_id = vendor;
    /* Some releases print the device ID in the upper half of 32 bits. */
    node->device_id = device > UINT16_MAX ? device >> 16 : device;
    node->revision = revision;

    const char *close = strcasestr(*at, "} LID:");
    if (!close)
        return false;
    end->description = *at;
    end->description_length = close - *at;
    *at = close + 1;
    return scan_field(at, "LID:", UINT16_MAX, &end->lid) &&
           scan_field(at, "PN:", NODE_MAX_PORTS, &end->number) && scan_text(at, "}");
}

/* The place among `words` of the value after `key`, or 0 if it is absent or none of them. */
static int value_index(const char *text, const char *key, const char *const *words, size_t count)
{
    const char *at = strcasestr(text, key);
    if (!at)
        return 0;
    at += strlen(key);
    g_autofree char *word = g_strndup(at, strcspn(at, " \t"));
    int index = text_index(words, count, word);
    return MAX(index, 0);
}

static void read_link_settings(const char *text, struct port *port)
{
    static const char *const widths[] = {
        [1] = "1x", [2] = "2x", [4] = "4x", [8] = "8x", [12] = "12x"};
    static const char *const states[] = {[PORT_DOWN] = "DWN", "INI", "ARM", "ACT"};
    static const char *const speeds[] = {
        [SPEED_SDR] = "2.5", "5", "10", "FDR10", "14", "25", "50", "100", "200"};
    port->rate.lanes = value_index(text, "PHY=", widths, G_N_ELEMENTS(widths));
    port->rate.speed = value_index(text, "SPD=", speeds, G_N_ELEMENTS(speeds));
    port->state = value_index(text, "LOG=", states, G_N_ELEMENTS(states));
}

static bool read_line(struct draft *draft, const char *at, GError **error)
{
    struct snapshot *snapshot = draft->snapshot;
    struct end near = {0}, far = {0};
    if (!scan_end(&at, &near) || !scan_end(&at, &far) || !strcasestr(at, "LOG="))
        return text_file_fail(draft->file, error,
                              "expected two ends in braces, then PHY= and LOG=; the line is "
                              "truncated or damaged");
    if (snapshot_recall_node(snapshot, near.node.guid) == NO_INDEX &&
        draft_add_node(draft, &near.node, near.description, near.description_length, error) ==
            NO_INDEX)
        return false;
    uint32_t port = draft_find_port(draft, (struct port_key){near.node.guid, near.number}, error);
    if (port == NO_INDEX ||
        !draft_claim_link(draft, port, (struct port_key){far.node.guid, far.number}, error))
        return false;

    read_link_settings(at, &snapshot->ports[port]);
    struct port *addressed = &snapshot->ports[snapshot_addressed_port(snapshot, port)];
    addressed->guid = near.port_guid;
    addressed->lid = near.lid;
    return true;
}

bool subnet_lst_recognise(const char *line)
{
    uint8_t type;
    return scan_start(&line, &type);
}

bool subnet_lst_read(struct draft *draft, GError **error)
{
    for (const char *line; (line = text_file_next_line(draft->file));)
        if (subnet_lst_recognise(line) && !read_line(draft, line, error))
            return false;
    return draft_require_links(draft, error);
}
