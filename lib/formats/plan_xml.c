/* Omni-Path's topology XML: written by hand or by opaxlattopology, or `opareport -o topology`. */
#include "formats/plan_readers.h"
#include "formats/xml_file.h"

#include <math.h>
#include <string.h>

struct reader {
    struct plan *plan;
    const struct text_file *file;
    /* Of the present link. */
    struct plan_end ends[2];
    unsigned end_count;
    const char *label;
};

enum { END_NAME, END_NUMBER, END_NODE_GUID, END_PORT_GUID, END_TYPE, END_TYPE_CODE };
static const char *const end_fields[] = {"NodeDesc", "PortNum",      "NodeGUID", "PortGUID",
                                         "NodeType", "NodeType_Int", NULL};

static struct plan_end read_end(const struct reader *reader, struct xml_record *record)
{
    struct plan_end end =
        plan_parse_end(reader->plan, xml_text(record, END_NAME), xml_text(record, END_NUMBER));
    if (xml_has(record, END_NUMBER)) {
        end.number = (int)xml_number(record, END_NUMBER, NODE_MAX_PORTS);
        end.device = "";
    }
    end.node_guid = xml_number(record, END_NODE_GUID, UINT64_MAX);
    end.port_guid = xml_number(record, END_PORT_GUID, UINT64_MAX);
    const char *type = plan_keep_text(reader->plan, xml_text(record, END_TYPE));
    end.type = g_ascii_strcasecmp(type, "SW") == 0 ? NODE_SWITCH
               : g_ascii_strcasecmp(type, "FI") == 0
                   ? NODE_ADAPTER
                   : xml_number(record, END_TYPE_CODE, NODE_ROUTER);
    return end;
}

static bool take_port(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    if (reader->end_count == G_N_ELEMENTS(reader->ends))
        return text_file_fail(reader->file, error, "a <Link> cannot have more than two <Port>s");
    reader->ends[reader->end_count++] = read_end(reader, record);
    return true;
}

static const char *const cable_fields[] = {"CableLabel", "CableLength", "CableDetails", NULL};

static bool take_cable(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    g_autoptr(GString) label = g_string_new(NULL);
    for (unsigned field = 0; cable_fields[field]; field++)
        if (xml_has(record, field))
            g_string_append_printf(label, "%s%s", label->len ? ", " : "",
                                   plan_keep_text(reader->plan, xml_text(record, field)));
    reader->label = plan_keep_text(reader->plan, label->str);
    return true;
}

enum { LINK_RATE, LINK_RATE_CODE, LINK_MTU };
static const char *const link_fields[] = {"Rate", "Rate_Int", "MTU", NULL};

/* Rate_Int borrows InfiniBand's codes for the nearest rates. */
static const double gbps_by_code[] = {
    [7] = 37.5, [9] = 75, [11] = 12.5, [12] = 50, [15] = 25, [16] = 100};

static bool read_rate(const struct reader *reader, struct xml_record *record, double *gbps,
                      GError **error)
{
    if (!xml_has(record, LINK_RATE)) {
        uint64_t code = xml_number(record, LINK_RATE_CODE, UINT8_MAX);
        *gbps = code < G_N_ELEMENTS(gbps_by_code) ? gbps_by_code[code] : 0;
        return true;
    }
    const char *text = plan_keep_text(reader->plan, xml_text(record, LINK_RATE));
    char *unit;
    *gbps = g_ascii_strtod(text, &unit);
    return (*gbps > 0 && isfinite(*gbps) && g_ascii_strcasecmp(unit, "g") == 0) ||
           text_file_fail(reader->file, error, "the Rate is '%s', and not one such as 100g", text);
}

static bool take_link(void *context, struct xml_record *record, GError **error)
{
    struct reader *reader = context;
    while (reader->end_count < G_N_ELEMENTS(reader->ends))
        reader->ends[reader->end_count++] = plan_parse_end(reader->plan, NULL, NULL);
    bool is_reversed = plan_end_is_blank(&reader->ends[0]);
    struct plan_entry cable = {
        .ends = {reader->ends[is_reversed], reader->ends[!is_reversed]},
        .label = g_steal_pointer(&reader->label),
        .mtu_bytes = xml_number(record, LINK_MTU, UINT16_MAX),
        .pins_guids = true,
    };
    reader->end_count = 0;
    if (plan_end_is_blank(&cable.ends[0]))
        return text_file_fail(reader->file, error,
                              "this <Link> has no <Port> with a NodeDesc, NodeGUID or PortGUID");
    return read_rate(reader, record, &cable.gbps, error) &&
           plan_add_entry(reader->plan, reader->file, &cable, error);
}

static bool add_single(struct reader *reader, enum plan_subject subject, struct plan_end end,
                       GError **error)
{
    const struct plan_entry entry = {
        subject, {end, plan_parse_end(reader->plan, NULL, NULL)}, .pins_guids = true};
    if (plan_end_is_blank(&end))
        return text_file_fail(reader->file, error, "this entry has no NodeDesc and no GUID");
    return plan_add_entry(reader->plan, reader->file, &entry, error);
}

static bool take_node(struct reader *reader, struct xml_record *record, enum node_type type,
                      GError **error)
{
    struct plan_end end = read_end(reader, record);
    end.type = type;
    return add_single(reader, PLAN_NODE, end, error);
}

static bool take_adapter(void *reader, struct xml_record *record, GError **error)
{
    return take_node(reader, record, NODE_ADAPTER, error);
}

static bool take_switch(void *reader, struct xml_record *record, GError **error)
{
    return take_node(reader, record, NODE_SWITCH, error);
}

static bool take_manager(void *reader, struct xml_record *record, GError **error)
{
    return add_single(reader, PLAN_MANAGER, read_end(reader, record), error);
}

/* clang-format off */
static const struct xml_schema
    port = {"Port", take_port, end_fields},
    cable_record = {"Cable", take_cable, cable_fields},
    link_record = {"Link", take_link, link_fields, XML_RECORDS(&port, &cable_record)},
    links = {"LinkSummary", .records = XML_RECORDS(&link_record)},
    external_links = {"ExternalLinkSummary", .records = XML_RECORDS(&link_record)},
    adapter = {"Node", take_adapter, end_fields},
    adapters = {"FIs", .records = XML_RECORDS(&adapter)},
    switch_record = {"Node", take_switch, end_fields},
    switches = {"Switches", .records = XML_RECORDS(&switch_record)},
    sm = {"SM", take_manager, end_fields},
    sms = {"SMs", .records = XML_RECORDS(&sm)},
    nodes = {"Nodes", .records = XML_RECORDS(&adapters, &switches, &sms)},
    topology = {"Topology", .records = XML_RECORDS(&links, &external_links, &nodes)},
    report = {"Report", .records = XML_RECORDS(&links, &external_links, &nodes)};
/* clang-format on */

bool plan_xml_recognise(const struct text_file *file)
{
    return xml_file_has_root(file, XML_RECORDS(&topology, &report));
}

bool plan_xml_read(struct plan *plan, struct text_file *file, GError **error)
{
    struct reader reader = {plan, file};
    return xml_file_read(file, XML_RECORDS(&topology, &report), &reader, error);
}
