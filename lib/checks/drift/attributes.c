#include "checks/drift/attributes.h"

#include "checks/drift/sm_changes.h"

#include <string.h>

/* PortInfo's IsSM capability, on both kinds of fabric. */
enum { CAPABILITY_IS_SM = 0x2 };

enum spelling { DECIMAL, HEXADECIMAL, SWITCHED, WIDTHS, SPEEDS };

enum trait {
    OF_ADDRESS = 1, /* on a switch, only port 0 has it */
    SET_BY_SM = 2,  /* meaningless until the subnet manager has brought the port up */
};

struct attribute {
    const char *name;
    size_t offset, size;
    enum spelling spelling;
    unsigned traits;
    unsigned knowledge; /* its bit in a port's `known`; without one, zero means unknown */
};

#define NODE(member) offsetof(struct node, member), sizeof(((struct node *)0)->member)
#define PORT(member) offsetof(struct port, member), sizeof(((struct port *)0)->member)

static const struct attribute node_attributes[] = {
    {"vendor", NODE(vendor_id), HEXADECIMAL},
    {"device", NODE(device_id), HEXADECIMAL},
    {"revision", NODE(revision), HEXADECIMAL},
};

static const struct attribute port_attributes[] = {
    {"MTU", PORT(mtu_bytes), DECIMAL, SET_BY_SM},
    {"supported MTU", PORT(mtu_supported_bytes), DECIMAL},
    {"LMC", PORT(lmc), DECIMAL, OF_ADDRESS | SET_BY_SM, PORT_KNOWS_LMC},
    {"data VLs", PORT(data_vls), DECIMAL, SET_BY_SM},
    {"supported VLs", PORT(vls_supported), DECIMAL},
    {"enabled widths", PORT(widths_enabled), WIDTHS},
    {"supported widths", PORT(widths_supported), WIDTHS},
    {"enabled speeds", PORT(speeds_enabled), SPEEDS},
    {"supported speeds", PORT(speeds_supported), SPEEDS},
    {"capability mask", PORT(capabilities), HEXADECIMAL, OF_ADDRESS, PORT_KNOWS_CAPABILITIES},
    {"second capability mask", PORT(capabilities2), HEXADECIMAL, OF_ADDRESS},
    {"physical error limit", PORT(physical_error_limit), DECIMAL, SET_BY_SM,
     PORT_KNOWS_ERROR_LIMITS},
    {"overrun error limit", PORT(overrun_error_limit), DECIMAL, SET_BY_SM, PORT_KNOWS_ERROR_LIMITS},
    {"error actions", PORT(error_actions), HEXADECIMAL, SET_BY_SM, PORT_KNOWS_ERROR_ACTIONS},
    {"inbound P_Key enforcement", PORT(enforces_pkey_inbound), SWITCHED, SET_BY_SM,
     PORT_KNOWS_PKEY_ENFORCEMENT},
    {"outbound P_Key enforcement", PORT(enforces_pkey_outbound), SWITCHED, SET_BY_SM,
     PORT_KNOWS_PKEY_ENFORCEMENT},
};

static uint32_t value_of(const struct attribute *attribute, const void *owner)
{
    const void *field = (const char *)owner + attribute->offset;
    return attribute->size == sizeof(uint8_t)    ? *(const uint8_t *)field
           : attribute->size == sizeof(uint16_t) ? *(const uint16_t *)field
                                                 : *(const uint32_t *)field;
}

static bool port_knows(const struct snapshot *fabric, uint32_t index,
                       const struct attribute *attribute)
{
    const struct port *port = &fabric->ports[index];
    if ((attribute->traits & OF_ADDRESS && snapshot_addressed_port(fabric, index) != index) ||
        (attribute->traits & SET_BY_SM && port->state == PORT_INIT))
        return false;
    return attribute->knowledge ? port->known & attribute->knowledge : value_of(attribute, port);
}

static void spell_set(GString *text, enum spelling spelling, uint32_t set)
{
    for (int bit = -1; (bit = g_bit_nth_lsf(set, bit)) >= 0;) {
        if (spelling == WIDTHS)
            g_string_append_printf(text, "%dx", bit);
        else
            g_string_append(text, rate_speed_name(bit));
        if (set >> bit > 1)
            g_string_append_c(text, '/');
    }
}

static void spell(GString *text, enum spelling spelling, uint32_t value)
{
    if (spelling == WIDTHS || spelling == SPEEDS)
        spell_set(text, spelling, value);
    else if (spelling == SWITCHED)
        g_string_append(text, value ? "on" : "off");
    else
        g_string_append_printf(text, spelling == DECIMAL ? "%u" : "%#x", value);
}

static void list(GString *text, const struct attribute *attribute, uint32_t value)
{
    g_string_append_c(g_string_append(g_string_append(text, ", "), attribute->name), ' ');
    spell(text, attribute->spelling, value);
}

void attributes_list_node(GString *text, const struct node *node)
{
    for (size_t i = 0; i < G_N_ELEMENTS(node_attributes); i++)
        if (value_of(&node_attributes[i], node))
            list(text, &node_attributes[i], value_of(&node_attributes[i], node));
    if (node->io_unit) {
        g_autofree char *unit = io_unit_describe(node->io_unit);
        g_string_append_printf(text, ", I/O unit (%s)", unit);
    }
}

void attributes_list_port(GString *text, const struct snapshot *fabric, uint32_t port)
{
    for (size_t i = 0; i < G_N_ELEMENTS(port_attributes); i++)
        if (port_knows(fabric, port, &port_attributes[i]))
            list(text, &port_attributes[i], value_of(&port_attributes[i], &fabric->ports[port]));
}

static void compare(GString *text, const struct attribute *attribute, uint32_t was, uint32_t is)
{
    if (was == is)
        return;
    g_string_append_printf(text, "; %s went from ", attribute->name);
    spell(text, attribute->spelling, was);
    g_string_append(text, " to ");
    spell(text, attribute->spelling, is);
}

static void compare_node(GString *text, const struct side *before, uint32_t node)
{
    const struct node *was = &before->fabric->nodes[node];
    const struct node *is = &before->other->fabric->nodes[before->twin[node]];
    for (size_t i = 0; i < G_N_ELEMENTS(node_attributes); i++) {
        const struct attribute *attribute = &node_attributes[i];
        if (value_of(attribute, was) && value_of(attribute, is))
            compare(text, attribute, value_of(attribute, was), value_of(attribute, is));
    }
    if (was->io_unit_known && is->io_unit_known && !io_unit_equal(was->io_unit, is->io_unit)) {
        g_autofree char *old_unit = io_unit_describe(was->io_unit);
        g_autofree char *unit = io_unit_describe(is->io_unit);
        g_string_append_printf(text, "; I/O unit went from (%s) to (%s)", old_unit, unit);
    }
}

/* A port's settings follow its neighbour, so they are compared only while that is the same. */
static void compare_port(GString *text, const struct side *before, uint32_t port)
{
    const struct snapshot *old = before->fabric, *now = before->other->fabric;
    uint32_t twin = side_twin_port(before, port);
    if (twin == NO_INDEX || (old->ports[port].number && !side_keeps_link(before, port)))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(port_attributes); i++) {
        const struct attribute *attribute = &port_attributes[i];
        if (!port_knows(old, port, attribute) || !port_knows(now, twin, attribute))
            continue;
        uint32_t was = value_of(attribute, &old->ports[port]);
        uint32_t is = value_of(attribute, &now->ports[twin]);
        bool is_sm_change = attribute->knowledge == PORT_KNOWS_CAPABILITIES &&
                            (was ^ is) == CAPABILITY_IS_SM && sm_changes_are_known(before);
        if (!is_sm_change)
            compare(text, attribute, was, is);
    }
}

void attributes_compare_replacement(GString *text, const struct side *before, uint32_t node)
{
    const struct node *was = &before->fabric->nodes[node];
    compare_node(text, before, node);
    g_autoptr(GString) change = g_string_new(NULL);
    for (uint32_t port = was->first_port; port < node_end_port(was); port++) {
        compare_port(g_string_truncate(change, 0), before, port);
        if (!strstr(text->str, change->str))
            g_string_append(text, change->str);
    }
}

struct changes {
    GPtrArray *findings;
    GHashTable *by_text; /* each finding's message is the change alone until all are gathered */
    GString *text;
};

/* The finding for the change in `text`, which is emptied; NULL if there is none. */
static struct finding *take_change(struct changes *changes)
{
    if (!changes->text->len)
        return NULL;
    const char *change = changes->text->str + strlen("; ");
    struct finding *finding = g_hash_table_lookup(changes->by_text, change);
    if (!finding) {
        finding =
            findings_add(changes->findings, RULE_SETTING_CHANGED, SEVERITY_WARNING, "%s", change);
        finding->identifying_subjects = 1;
        g_hash_table_insert(changes->by_text, finding->message, finding);
    }
    g_string_truncate(changes->text, 0);
    return finding;
}

static void name_places(struct finding *finding, const struct snapshot *now)
{
    unsigned count = finding->subjects->len;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s on ", finding->message);
    for (unsigned i = 0; i < MIN(count, DRIFT_MAX_NAMED + 1); i++) {
        const struct subject *subject = &g_array_index(finding->subjects, struct subject, i);
        g_autofree char *name = subject->port == SUBJECT_WHOLE_NODE
                                    ? g_strdup(subject->name)
                                    : finding_port_text(now, finding_subject_port(now, subject));
        side_list_name(text, name, i, count);
    }
    g_free(finding->message);
    finding->message = g_string_free(text, FALSE);
}

void attributes_report(const struct side *before, GPtrArray *findings)
{
    const struct snapshot *now = before->other->fabric;
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) text = g_string_new(NULL);
    struct changes changes = {findings, by_text, text};
    unsigned first = findings->len;
    for (uint32_t index = 0; index < before->fabric->node_count; index++) {
        const struct node *node = &before->fabric->nodes[index];
        uint32_t twin = before->twin[index];
        if (twin == NO_INDEX || now->nodes[twin].guid != node->guid)
            continue;
        compare_node(text, before, index);
        struct finding *finding = take_change(&changes);
        if (finding)
            finding_add_node(finding, now, twin);
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            compare_port(text, before, port);
            if ((finding = take_change(&changes)))
                finding_add_port(finding, now, side_twin_port(before, port));
        }
    }
    for (unsigned i = first; i < findings->len; i++)
        name_places(findings->pdata[i], now);
}
