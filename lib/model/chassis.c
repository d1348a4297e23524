#include "model/chassis.h"

#include <stdlib.h>

enum {
    CS8500_OUTSIDE_PORTS = 20, /* of each chip; the others lead to the spine modules */
    QUANTUM2_DEVICE_ID = 0xd2f2,
    QUANTUM2_PORTS = 64, /* two in each cage; a 65th leads to the SHARP node */
};

/* "MF0;ib1:MCS8500/L16/U2" and "QLogic 12800-180 GUID=0x00066a00e8001310 S201A". */
static const GRegex *slot_pattern(void)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(
            &pattern,
            g_regex_new(
                "^MF0;(?<name>.*):(?<model>\\w+)/(?<kind>[LS])(?<blade>\\d\\d?)/U(?<chip>\\d)"
                "|^(?<name>(?<model>.+) GUID=0x[[:xdigit:]]+) "
                "(?<kind>[LS])(?<blade>\\d{1,3})(?<chip>[AB]?) *$",
                G_REGEX_DUPNAMES, 0, NULL));
    return pattern;
}

struct chassis_slot *chassis_slot_of(const struct node *node)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (node->type != NODE_SWITCH || !g_regex_match(slot_pattern(), node->description, 0, &match))
        return NULL;
    g_autofree char *kind = g_match_info_fetch_named(match, "kind");
    g_autofree char *blade = g_match_info_fetch_named(match, "blade");
    g_autofree char *chip = g_match_info_fetch_named(match, "chip");
    struct chassis_slot *slot = g_new(struct chassis_slot, 1);
    *slot = (struct chassis_slot){
        .chassis = g_match_info_fetch_named(match, "name"),
        .model = g_match_info_fetch_named(match, "model"),
        .is_spine = *kind == 'S',
        .blade = strtoul(blade, NULL, 10),
        .chip = g_ascii_isdigit(*chip) ? g_ascii_digit_value(*chip) : 1 + (*chip == 'B'),
    };
    return slot;
}

void chassis_slot_free(struct chassis_slot *slot)
{
    if (!slot)
        return;
    g_free(slot->chassis);
    g_free(slot->model);
    g_free(slot);
}

static void free_chassis(void *pointer)
{
    struct chassis *chassis = pointer;
    g_free(chassis->name);
    g_free(chassis->model);
    g_array_unref(chassis->chips);
    g_free(chassis);
}

GPtrArray *chassis_list(const struct snapshot *snapshot)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(free_chassis);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t index = 0; index < snapshot->node_count; index++) {
        const struct node *node = &snapshot->nodes[index];
        g_autoptr(ChassisSlot) slot = chassis_slot_of(node);
        if (!slot)
            continue;
        /* Neither is enough alone: names repeat, and so do system image GUIDs. */
        uint64_t system = node->system_guid == node->guid ? 0 : node->system_guid;
        g_autofree char *key = g_strdup_printf(GUID_FORMAT "%s", system, slot->chassis);
        struct chassis *chassis = g_hash_table_lookup(by_key, key);
        if (!chassis) {
            chassis = g_new(struct chassis, 1);
            *chassis = (struct chassis){g_strdup(slot->chassis), g_strdup(slot->model),
                                        g_array_new(FALSE, FALSE, sizeof(uint64_t))};
            g_ptr_array_add(list, chassis);
            g_hash_table_insert(by_key, g_steal_pointer(&key), chassis);
        }
        g_array_append_val(chassis->chips, node->guid);
    }
    return list;
}

static char *blade_label(const struct chassis_slot *slot, unsigned number)
{
    if (slot->is_spine)
        return g_strdup_printf("spine module %u, internal", slot->blade);
    if (!g_str_has_suffix(slot->model, "CS8500"))
        return g_strdup_printf("blade %u", slot->blade);
    if (number > CS8500_OUTSIDE_PORTS)
        return g_strdup_printf("blade %u, internal", slot->blade);
    return g_strdup_printf("blade %u, port %u/%u", slot->blade, slot->chip, number);
}

bool chassis_has_twin_cages(const struct node *node)
{
    /* With more ports it has been split, and the numbering is another. */
    return node->type == NODE_SWITCH && node->device_id == QUANTUM2_DEVICE_ID &&
           node->port_count >= QUANTUM2_PORTS && node->port_count <= QUANTUM2_PORTS + 1;
}

/* NULL if its number says it all. */
static char *port_label(const struct snapshot *snapshot, uint32_t index)
{
    const struct port *port = &snapshot->ports[index];
    const struct node *node = snapshot_node_of(snapshot, index);
    if (*port->label)
        return g_strdup_printf("label %s", port->label);
    if (!port->number)
        return NULL;
    g_autoptr(ChassisSlot) slot = chassis_slot_of(node);
    if (slot)
        return blade_label(slot, port->number);
    if (chassis_has_twin_cages(node) && port->number <= QUANTUM2_PORTS)
        return g_strdup_printf("cage/port %u/%u", (port->number + 1) / 2, 2 - port->number % 2);
    return NULL;
}

char *chassis_port_text(const struct snapshot *snapshot, uint32_t port)
{
    unsigned number = snapshot->ports[port].number;
    g_autofree char *label = port_label(snapshot, port);
    return label ? g_strdup_printf("port %u (%s)", number, label)
                 : g_strdup_printf("port %u", number);
}
