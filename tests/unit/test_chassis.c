/* Directors and faceplates. */
#include "cabling.h"
#include "model/chassis.h"
#include "model/finding.h"

#include <string.h>

static struct node *add_switch(struct snapshot *snapshot, const char *description, unsigned ports)
{
    uint32_t index = cabling_add_node(snapshot, NODE_SWITCH, description, ports);
    return &snapshot->nodes[index];
}

static void test_port_text(void)
{
    static const struct {
        const char *description;
        unsigned device_id, ports, port;
        const char *label, *text;
    } cases[] = {
        {"leaf", 0xd2f0, 41, 11, "", "leaf port 11"},
        {"leaf", 0xd2f2, 65, 11, "", "leaf port 11 (cage/port 6/1)"},
        {"leaf", 0xd2f2, 64, 64, "", "leaf port 64 (cage/port 32/2)"},
        {"leaf", 0xd2f2, 65, 65, "", "leaf port 65"},
        {"leaf", 0xd2f2, 65, 0, "", "leaf port 0"},
        {"leaf", 0xd2f2, 129, 11, "", "leaf port 11"},
        {"leaf", 0xd2f2, 129, 11, "1/3/2/1", "leaf port 11 (label 1/3/2/1)"},
        {"MF0;a:MQM8700/U1", 0, 41, 1, "", "MF0;a:MQM8700/U1 port 1"},
        {"MF0;a:MCS8500/L16/U2", 0, 41, 20, "",
         "MF0;a:MCS8500/L16/U2 port 20 (blade 16, port 2/20)"},
        {"MF0;a:MCS8500/L16/U2", 0, 41, 21, "",
         "MF0;a:MCS8500/L16/U2 port 21 (blade 16, internal)"},
        {"MF0;a:SX6536/S03/U1", 0, 36, 2, "",
         "MF0;a:SX6536/S03/U1 port 2 (spine module 3, internal)"},
        {"QLogic 12800 GUID=0x1 L112", 0, 36, 2, "",
         "QLogic 12800 GUID=0x1 L112 port 2 (blade 112)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Snapshot) snapshot = snapshot_new();
        struct node *node = add_switch(snapshot, cases[i].description, cases[i].ports);
        node->device_id = cases[i].device_id;
        uint32_t port = node_port(node, cases[i].port);
        port_set_label(&snapshot->ports[port], cases[i].label, strlen(cases[i].label));
        g_autofree char *text = finding_port_text(snapshot, port);
        g_assert_cmpstr(text, ==, cases[i].text);
    }
}

static void test_chips_are_grouped(void)
{
    g_autoptr(Snapshot) snapshot = snapshot_new();
    add_switch(snapshot, "MF0;a:MCS8500/L01/U1", 41)->system_guid = 0x100;
    add_switch(snapshot, "MF0;a:MCS8500/S01/U1", 41)->system_guid = 0x100;
    add_switch(snapshot, "MF0;a:MCS8500/L01/U1", 41)->system_guid = 0x200;
    add_switch(snapshot, "MF0;b:MCS8500/L01/U1", 41)->system_guid = 0x100;
    add_switch(snapshot, "MF0;a:MQM8700/U1", 41)->system_guid = 0x100;
    g_autoptr(GPtrArray) list = chassis_list(snapshot);
    g_assert_cmpuint(list->len, ==, 3);
    const struct chassis *first = list->pdata[0];
    g_assert_cmpstr(first->name, ==, "a");
    g_assert_cmpstr(first->model, ==, "MCS8500");
    g_assert_cmpuint(first->chips->len, ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/chassis/port-text", test_port_text);
    g_test_add_func("/chassis/chips-are-grouped", test_chips_are_grouped);
    return g_test_run();
}
