/*
 * Reads the topology file of ibnetdiscover, and ibdiagnet's dialect of it:
 *
 *     devid=0xd2f0
 *     Switch 41 "S-b8599f0300fc6de4"  # "leaf1" enhanced port 0 lid 13 lmc 0
 *     [23] "H-ec0d9a03007d7d0a"[1](ec0d9a03007d7d0a)  # "node1 HCA-1" lid 9 4xEDR
 *
 *     Ca 1 "H-ec0d9a03007d7d0a"  # "node1 HCA-1"
 *     [1](ec0d9a03007d7d0a) "S-b8599f0300fc6de4"[23]  # lid 9 lmc 0 "leaf1" lid 13 4xEDR
 *
 * Other lines are banners, prompts, warnings and headings. Skipping them is safe, because a line
 * that mattered leaves a link with one end. Descriptions are not escaped, so they run from the
 * first quote of a comment to its last.
 */
#include "formats/readers.h"
#include "formats/scan.h"
#include "formats/writers.h"

#include <string.h>

struct reader {
    struct draft *draft;
    uint32_t node;             /* to which port lines belong */
    struct node upcoming;      /* what the settings above the next node have said */
    uint64_t upcoming_port0;   /* likewise */
    unsigned upcoming_line;    /* of the last of those settings; 0 if there is none */
    uint64_t origin_node_guid; /* from the header */
    uint64_t origin_port_guid;
    unsigned origin_line;
};

/* What follows a port number: "[ext 6]", "(1/1/1)", "(GUID)", or a label and then a GUID. */
struct marks {
    const char *label;
    size_t label_length;
    uint64_t guid;
};

/* Takes `Switch 41 "`. */
static bool scan_node_start(const char **at, uint8_t *type, uint64_t *port_count)
{
    if (scan_text(at, "Switch"))
        *type = NODE_SWITCH;
    else if (scan_text(at, "Ca") || scan_text(at, "Hca"))
        *type = NODE_ADAPTER;
    else if (scan_text(at, "Rt"))
        *type = NODE_ROUTER;
    else
        return false;
    return scan_decimal(at, UINT64_MAX, port_count) && scan_text(at, "\"");
}

/* Takes `S-b8599f0300fc6de4"`. */
static bool scan_node_id(const char **at, uint64_t *guid, bool *is_switch)
{
    *is_switch = scan_text(at, "S-");
    return (*is_switch || scan_text(at, "H-") || scan_text(at, "R-")) &&
           scan_hex(at, UINT64_MAX, guid) && scan_text(at, "\"");
}

static bool scan_port_number(const char **at, uint64_t *number)
{
    return scan_text(at, "[") && scan_decimal(at, UINT64_MAX, number) && scan_text(at, "]");
}

static bool scan_marks(const char **at, bool is_switch, struct marks *marks)
{
    while (scan_text(at, "(") || scan_text(at, "[ext")) {
        const char *first = *at + strspn(*at, " "), *close = first + strcspn(first, ")]");
        if (!*close)
            return false;
        *at = close + 1;
        const char *next = *at;
        if (!is_switch && *close == ')' && !scan_text(&next, "("))
            return scan_hex(&first, UINT64_MAX, &marks->guid) && first == close;
        marks->label = first;
        marks->label_length = close - first;
    }
    return true;
}

static void scan_address(const char **at, struct port *port)
{
    uint64_t value;
    if (scan_text(at, "lid") && scan_decimal(at, UINT16_MAX, &value))
        port->lid = value;
    if (scan_text(at, "lmc") && scan_decimal(at, PORT_MAX_LMC, &value)) {
        port->lmc = value;
        port->known |= PORT_KNOWS_LMC;
    }
}

static bool read_node(struct reader *reader, const char *at, uint64_t port_count, GError **error)
{
    struct draft *draft = reader->draft;
    struct node *identity = &reader->upcoming;
    bool is_switch;
    if (!scan_node_id(&at, &identity->guid, &is_switch))
        return text_file_fail(draft->file, error,
                              "expected a node's GUID, as in \"S-0002c90300a00000\"; the line is "
                              "truncated or damaged");
    identity->port_count = MIN(port_count, UINT8_MAX);

    const char *description = "", *close = strrchr(at, '"');
    size_t length = 0;
    if (scan_text(&at, "#") && scan_text(&at, "\"") && close >= at) {
        description = at;
        length = close - at;
        at = close + 1;
    }
    identity->enhanced_port0 = scan_text(&at, "enhanced");
    reader->node = draft_add_node(draft, identity, description, length, error);
    if (reader->node == NO_INDEX)
        return false;

    if (identity->type == NODE_SWITCH) {
        struct snapshot *snapshot = draft->snapshot;
        struct port *management = &snapshot->ports[snapshot->nodes[reader->node].first_port];
        management->guid = reader->upcoming_port0;
        scan_text(&at, "base");
        scan_text(&at, "port 0");
        scan_address(&at, management);
    }
    reader->upcoming = (struct node){0};
    reader->upcoming_port0 = reader->upcoming_line = 0;
    return true;
}

/* Returns whether there is no comment, or one that reaches the end of a rate. */
static bool read_port_comment(const char *at, struct port *port)
{
    if (!scan_text(&at, "#"))
        return true;
    scan_address(&at, port);
    const char *close = strrchr(at, '"');
    if (close) {
        struct port far = {0};
        at = close + 1;
        scan_address(&at, &far);
    }
    return scan_rate(&at, &port->rate) && (port->rate.speed || *at || at[-1] == '?');
}

static bool read_port(struct reader *reader, const char *at, uint64_t number, GError **error)
{
    struct draft *draft = reader->draft;
    if (reader->node == NO_INDEX || reader->upcoming_line)
        return text_file_fail(draft->file, error, "a port with no Switch, Ca or Rt line above it");
    const struct node *node = &draft->snapshot->nodes[reader->node];

    struct marks marks = {0}, far_marks = {0};
    uint64_t far_guid, far_number;
    bool far_is_switch;
    if (!scan_marks(&at, node->type == NODE_SWITCH, &marks) || !scan_text(&at, "\"") ||
        !scan_node_id(&at, &far_guid, &far_is_switch) || !scan_port_number(&at, &far_number) ||
        !scan_marks(&at, far_is_switch, &far_marks) || !scan_is_done(at))
        return text_file_fail(draft->file, error,
                              "expected a link, as in [1] \"S-0002c90300a00000\"[5]; the line is "
                              "truncated or damaged");
    if (number > NODE_MAX_PORTS || far_number > NODE_MAX_PORTS)
        return text_file_fail(draft->file, error, "no port has a number above %d", NODE_MAX_PORTS);

    uint32_t index = draft_find_port(draft, (struct port_key){node->guid, number}, error);
    if (index == NO_INDEX ||
        !draft_claim_link(draft, index, (struct port_key){far_guid, far_number}, error))
        return false;
    struct port *port = &draft->snapshot->ports[index];
    port->guid = marks.guid;
    if (marks.label)
        port_set_label(port, marks.label, marks.label_length);
    if (!read_port_comment(at, port) && !draft->file->line_ended)
        return text_file_fail(draft->file, error, "the file is truncated within this line");
    return true;
}

static void read_setting(struct reader *reader, const char *at)
{
    uint64_t value;
    if (scan_text(&at, "vendid=") && scan_hex(&at, UINT32_MAX, &value))
        reader->upcoming.vendor_id = value;
    else if (scan_text(&at, "devid=") && scan_hex(&at, UINT16_MAX, &value))
        reader->upcoming.device_id = value;
    else if (scan_text(&at, "sysimgguid=") && scan_hex(&at, UINT64_MAX, &value))
        reader->upcoming.system_guid = value;
    else if (scan_text(&at, "switchguid=") && scan_hex(&at, UINT64_MAX, &value) &&
             scan_text(&at, "(") && scan_hex(&at, UINT64_MAX, &value))
        reader->upcoming_port0 = value;
    else
        return;
    reader->upcoming_line = reader->draft->file->line;
}

static bool read_line(struct reader *reader, const char *line, GError **error)
{
    const char *at = line;
    uint64_t number;
    /* A shell reports its jobs as "[1] 4242". */
    if (scan_port_number(&at, &number))
        return !strchr(at, '"') || read_port(reader, at, number, error);
    at = line;
    if (scan_node_start(&at, &reader->upcoming.type, &number))
        return read_node(reader, at, number, error);
    at = line;
    if (scan_text(&at, "# Initiated from node") &&
        scan_hex(&at, UINT64_MAX, &reader->origin_node_guid) && scan_text(&at, "port") &&
        scan_hex(&at, UINT64_MAX, &reader->origin_port_guid))
        reader->origin_line = reader->draft->file->line;
    else if (strcmp(line, SIMULATED_COMMENT) == 0)
        reader->draft->snapshot->simulated = true;
    else
        read_setting(reader, line);
    return true;
}

static void find_origin(const struct reader *reader)
{
    struct snapshot *snapshot = reader->draft->snapshot;
    uint32_t index = snapshot_recall_node(snapshot, reader->origin_node_guid);
    if (!reader->origin_line || index == NO_INDEX)
        return;
    const struct node *node = &snapshot->nodes[index];
    snapshot->local = (struct port_key){node->guid, node_lowest_port(node)};
    for (uint32_t port = node->first_port; port < node_end_port(node); port++)
        if (node->type != NODE_SWITCH && snapshot->ports[port].guid == reader->origin_port_guid)
            snapshot->local.number = snapshot->ports[port].number;
}

bool ibnetdiscover_recognise(const char *line)
{
    const char *at = line;
    uint8_t type;
    uint64_t port_count;
    return scan_node_start(&at, &type, &port_count) || scan_text(&line, "vendid=") ||
           scan_text(&line, "# Topology file: generated");
}

bool ibnetdiscover_read(struct draft *draft, GError **error)
{
    struct reader reader = {draft, .node = NO_INDEX};
    for (const char *line; (line = text_file_next_line(draft->file));)
        if (!read_line(&reader, line, error))
            return false;
    if (reader.upcoming_line)
        return text_file_fail_at(draft->file, reader.upcoming_line, error,
                                 "no Switch, Ca or Rt line follows; the file is truncated");
    find_origin(&reader);
    /* The origin is listed last, so one with no link is a whole dump, from a port that is down. */
    return draft->snapshot->local.guid || draft_require_links(draft, error);
}
